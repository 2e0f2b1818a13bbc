// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What calls and replies have in common in all versions of NFS. */

#include "nfs.h"

/* Of a WRITE's data, only the length stays in the message. */
void nfs_put_transfer(struct message *message, const struct nfs_call *call)
{
	if (call->operation == NFS_WRITE)
		put_u32(message, NFS_FILE_SYNC);
	put_u32(message, call->range.length);
}

/* The bytes must be in the chunk. Some servers count their padding there. */
void nfs_get_read(struct rpc_slot *slot, struct nfs_reply *reply)
{
	struct message *message = &slot->message;

	reply->eof = get_u32(message);
	reply->count = get_u32(message);
	expect(message, slot->written == reply->count ||
				slot->written == RNDUP((uint64_t)reply->count));
}

void nfs_get_write(struct message *message, struct nfs_reply *reply)
{
	reply->count = get_u32(message);
	expect(message, get_u32(message) == NFS_FILE_SYNC);
}

int nfs_send(struct nfs_queue *queue, unsigned int slot,
	     const struct nfs_file *file, const struct nfs_call *call)
{
	static const enum rpc_chunk_kind chunks[] = {
		[NFS_READ] = RPC_WRITE_CHUNK,
		[NFS_WRITE] = RPC_READ_CHUNK,
		[NFS_ACCESS] = RPC_NO_CHUNK,
	};

	queue->server->protocol->encode(queue, slot, file, call);
	return rpc_send(queue->rpc, slot,
			(struct rpc_chunk){ chunks[call->operation],
					    call->range });
}

int nfs_receive(struct nfs_queue *queue, unsigned int slot,
		const struct nfs_call *call, int64_t deadline,
		struct nfs_reply *reply)
{
	struct message *message = &queue->rpc->slots[slot].message;
	int err = rpc_wait(queue->rpc, slot, deadline);

	*reply = (struct nfs_reply){};
	err = err ?: queue->server->protocol->decode(queue, slot, call, reply);
	if (err)
		return err;
	expect(message, reply->count <= call->range.length);
	return rpc_check_reply(message);
}

int nfs_status_error(uint32_t status)
{
	static const struct {
		uint32_t status;
		int err;
		const char *text;
	} known[] = {
		{ 1, EPERM, "does not permit that" },
		{ 5, EIO, "had an I/O error" },
		{ 13, EACCES, "denies access to the file" },
		{ 22, EINVAL, "does not accept that range" },
		{ 27, EFBIG, "cannot have so large a file" },
		{ 28, ENOSPC, "has no space left" },
		{ 30, EROFS, "has the file read-only" },
		{ 69, EDQUOT, "says that the quota is exceeded" },
		{ 70, ESTALE, "no longer has or exports the file" },
		{ 10001, ESTALE, "does not know the file's handle" },
		{ 10008, EAGAIN, "is busy with the file" },
		{ 10012, EACCES, "has the file locked for another client" },
		{ 10013, EAGAIN, "is in its grace period after a restart" },
		{ 10014, ESTALE, "has let the file's handle expire" },
		{ 10016, EACCES, "does not accept sec=sys" },
	};

	if (!status)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (known[i].status == status)
			return dio_error(known[i].err, "the server %s",
					 known[i].text);
	return dio_error(EIO, "the server failed a call (NFS status %u)",
			 status);
}

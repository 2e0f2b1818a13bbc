// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* NFS version 3 (RFC 1813). */

#include "nfs.h"

/* In struct fattr3, around the file's ID, and the size of struct wcc_attr. */
#define BYTES_BEFORE_FILE_ID 52
#define BYTES_AFTER_FILE_ID 24
#define OLD_ATTRIBUTES_SIZE 24

static void nfs3_encode(struct nfs_queue *queue, unsigned int slot,
			const struct nfs_file *file,
			const struct nfs_call *call)
{
	static const uint32_t procedures[] = {
		[NFS_ACCESS] = 4,
		[NFS_READ] = 6,
		[NFS_WRITE] = 7,
	};
	struct message *message = rpc_begin(queue->rpc, slot, NFS_PROGRAM, 3,
					    procedures[call->operation],
					    &file->credential);

	put_counted(message, file->handle, file->handle_length);
	if (call->operation == NFS_ACCESS) {
		put_u32(message, call->access);
		return;
	}
	put_u64(message, call->offset);
	if (call->operation == NFS_WRITE)
		put_u32(message, call->range.length);
	nfs_put_transfer(message, call);
}

static void get_attributes(struct message *message, struct nfs_reply *reply)
{
	if (!get_u32(message))
		return;
	skip_bytes(message, BYTES_BEFORE_FILE_ID);
	reply->file_id = get_u64(message);
	skip_bytes(message, BYTES_AFTER_FILE_ID);
}

static int nfs3_decode(struct nfs_queue *queue, unsigned int slot,
		       const struct nfs_call *call, struct nfs_reply *reply)
{
	struct message *message = &queue->rpc->slots[slot].message;

	reply->status = get_u32(message);
	if (reply->status)
		return 0;
	if (call->operation == NFS_WRITE && get_u32(message))
		skip_bytes(message, OLD_ATTRIBUTES_SIZE);
	get_attributes(message, reply);
	if (call->operation == NFS_ACCESS) {
		reply->access = get_u32(message);
	} else if (call->operation == NFS_WRITE) {
		nfs_get_write(message, reply);
	} else {
		uint32_t count = get_u32(message);

		nfs_get_read(&queue->rpc->slots[slot], reply);
		expect(message, reply->count == count);
	}
	return 0;
}

const struct nfs_protocol nfs3 = { nfs3_encode, nfs3_decode };

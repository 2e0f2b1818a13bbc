// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * NFS version 4.1 (RFC 8881). For these operations, 4.2 is the same.
 *
 * Reads and writes carry the anonymous stateid, which needs no OPEN. The server
 * checks each one's permission, and first recalls any delegation in its way,
 * the kernel's on this host included.
 */

#include <string.h>
#include <sys/random.h>

#include "nfs.h"

#define COMPOUND 1

enum {
	OP_ACCESS = 3,
	OP_GETATTR = 9,
	OP_PUTFH = 22,
	OP_READ = 25,
	OP_WRITE = 38,
	OP_EXCHANGE_ID = 42,
	OP_CREATE_SESSION = 43,
	OP_DESTROY_SESSION = 44,
	OP_SEQUENCE = 53,
	OP_DESTROY_CLIENTID = 57,
};

#define ATTRIBUTE_FILE_ID (1U << 20)
#define USE_NON_PNFS 0x10000
#define VERIFIER_SIZE 8
#define STATE_ID_SIZE 16
#define SEQUENCE_RESULT_SIZE (NFS_SESSION_ID_SIZE + 5 * sizeof(uint32_t))
#define MOST_OPERATIONS 4 /* SEQUENCE, PUTFH, ACCESS and GETATTR */

static struct message *begin_compound(struct nfs_queue *queue,
				      unsigned int slot,
				      const struct rpc_credential *credential,
				      uint32_t operations)
{
	struct message *message = rpc_begin(queue->rpc, slot, NFS_PROGRAM, 4,
					    COMPOUND, credential);

	put_u32(message, 0); /* no tag */
	put_u32(message, queue->server->endpoint.minor_version);
	put_u32(message, operations);
	return message;
}

static void put_sequence(struct message *message, struct nfs_queue *queue,
			 unsigned int slot)
{
	put_u32(message, OP_SEQUENCE);
	put_fixed(message, queue->session.id, sizeof(queue->session.id));
	put_u32(message, ++queue->session.sequence[slot]);
	put_u32(message, slot);
	/* Always the last slot, so that the server takes none of them back. */
	put_u32(message, queue->slots - 1);
	put_u32(message, false); /* the reply need not be cached */
}

static void nfs4_encode(struct nfs_queue *queue, unsigned int slot,
			const struct nfs_file *file,
			const struct nfs_call *call)
{
	static const char anonymous[STATE_ID_SIZE];
	bool is_access = call->operation == NFS_ACCESS;
	struct message *message = begin_compound(queue, slot, &file->credential,
						 is_access ? 4 : 3);

	put_sequence(message, queue, slot);
	put_u32(message, OP_PUTFH);
	put_counted(message, file->handle, file->handle_length);
	if (is_access) {
		put_u32(message, OP_ACCESS);
		put_u32(message, call->access);
		put_u32(message, OP_GETATTR);
		put_u32(message, 1); /* words in the bitmap */
		put_u32(message, ATTRIBUTE_FILE_ID);
		return;
	}
	put_u32(message, call->operation == NFS_READ ? OP_READ : OP_WRITE);
	put_fixed(message, anonymous, sizeof(anonymous));
	put_u64(message, call->offset);
	nfs_put_transfer(message, call);
}

/* Returns the status of the last operation. @count is how many were run. */
static uint32_t get_compound(struct message *message, uint32_t *count)
{
	uint32_t status = get_u32(message);

	skip_bytes(message, get_u32(message)); /* the tag */
	*count = get_u32(message);
	return status;
}

static void expect_success(struct message *message, uint32_t operation)
{
	expect(message, get_u32(message) == operation);
	expect(message, get_u32(message) == 0);
}

static void get_access(struct message *message, struct nfs_reply *reply)
{
	expect_success(message, OP_ACCESS);
	get_u32(message); /* the rights that the server can judge */
	reply->access = get_u32(message);
	expect_success(message, OP_GETATTR);
	skip_bytes(message, (uint64_t)get_u32(message) * sizeof(uint32_t));
	expect(message, get_u32(message) == sizeof(reply->file_id));
	reply->file_id = get_u64(message);
}

static int nfs4_decode(struct nfs_queue *queue, unsigned int slot,
		       const struct nfs_call *call, struct nfs_reply *reply)
{
	struct message *message = &queue->rpc->slots[slot].message;
	uint32_t count;

	reply->status = get_compound(message, &count);
	/* SEQUENCE failed, as it does after the lease has run out. */
	if (reply->status && count <= 1)
		return dio_error(ECONNRESET,
				 "the server ended the session (NFS status %u)",
				 reply->status);
	if (reply->status)
		return 0;
	expect_success(message, OP_SEQUENCE);
	skip_bytes(message, SEQUENCE_RESULT_SIZE);
	expect_success(message, OP_PUTFH);
	if (call->operation == NFS_ACCESS) {
		get_access(message, reply);
	} else if (call->operation == NFS_READ) {
		expect_success(message, OP_READ);
		nfs_get_read(&queue->rpc->slots[slot], reply);
	} else {
		expect_success(message, OP_WRITE);
		nfs_get_write(message, reply);
	}
	return 0;
}

const struct nfs_protocol nfs4 = { nfs4_encode, nfs4_decode };

/* An operation on the session itself is alone in its call, in slot 0. */
static struct message *begin_alone(struct nfs_queue *queue, uint32_t operation)
{
	struct message *message =
		begin_compound(queue, 0, &queue->session.credential, 1);

	put_u32(message, operation);
	return message;
}

/* The message that begin_alone() returned is then at the results. */
static int run_alone(struct nfs_queue *queue, uint32_t operation,
		     int64_t deadline)
{
	struct message *message = &queue->rpc->slots[0].message;
	int err = rpc_send(queue->rpc, 0, (struct rpc_chunk){});
	uint32_t count;

	err = err ?: rpc_wait(queue->rpc, 0, deadline);
	err = err ?: nfs_status_error(get_compound(message, &count));
	if (!err)
		expect_success(message, operation);
	return err ?: rpc_check_reply(message);
}

/* Each connection is a new client to the server, with a random name. */
static int exchange_id(struct nfs_queue *queue, int64_t deadline,
		       uint32_t *sequence)
{
	struct message *message = begin_alone(queue, OP_EXCHANGE_ID);
	struct {
		char prefix[12];
		char random[16];
	} name = { .prefix = "sroce-dio" };
	int err;

	if (getrandom(name.random, sizeof(name.random), 0) < 0)
		return dio_cannot(errno, "choose a client's name");
	put_fixed(message, name.random, VERIFIER_SIZE);
	put_counted(message, &name, sizeof(name));
	put_u32(message, USE_NON_PNFS);
	put_u32(message, 0); /* no state protection */
	put_u32(message, 0); /* no implementation ID */
	err = run_alone(queue, OP_EXCHANGE_ID, deadline);
	if (err)
		return err;
	queue->session.client_id = get_u64(message);
	*sequence = get_u32(message);
	return rpc_check_reply(message);
}

static void put_channel(struct message *message, uint32_t size, uint32_t slots)
{
	put_u32(message, 0); /* header padding */
	put_u32(message, size); /* of a call */
	put_u32(message, size); /* of a reply */
	put_u32(message, INLINE_THRESHOLD); /* of a cached reply */
	put_u32(message, MOST_OPERATIONS);
	put_u32(message, slots);
	put_u32(message, 0); /* no limit on RDMA READs */
}

int nfs4_create_session(struct nfs_queue *queue,
			const struct rpc_credential *credential,
			int64_t deadline)
{
	struct nfs_session *session = &queue->session;
	uint32_t sequence = 0, slots;
	struct message *message;
	int err;

	*session = (struct nfs_session){ .credential = *credential };
	err = exchange_id(queue, deadline, &sequence);
	if (err)
		return err;
	message = begin_alone(queue, OP_CREATE_SESSION);
	put_u64(message, session->client_id);
	put_u32(message, sequence);
	put_u32(message, 0); /* no flags */
	put_channel(message, NFS_MAX_PAYLOAD + INLINE_THRESHOLD, RPC_SLOTS);
	/* No callback is ever wanted, but its channel must be described. */
	put_channel(message, 4 * INLINE_THRESHOLD, 1);
	put_u32(message, 0); /* its program */
	put_u32(message, 1); /* its kinds of security */
	put_u32(message, AUTH_NONE);
	err = run_alone(queue, OP_CREATE_SESSION, deadline);
	if (err)
		return err;
	get_fixed(message, session->id, sizeof(session->id));
	/* The sequence, the flags, and the channel's fields before its slots */
	skip_bytes(message, 7 * sizeof(uint32_t));
	slots = get_u32(message);
	expect(message, slots);
	queue->slots = MIN(slots, RPC_SLOTS);
	queue->has_session = true;
	return rpc_check_reply(message);
}

/* This only saves the server from waiting for the lease to run out. */
void nfs4_destroy_session(struct nfs_queue *queue, int64_t deadline)
{
	struct nfs_session *session = &queue->session;

	put_fixed(begin_alone(queue, OP_DESTROY_SESSION), session->id,
		  sizeof(session->id));
	if (run_alone(queue, OP_DESTROY_SESSION, deadline))
		return;
	put_u64(begin_alone(queue, OP_DESTROY_CLIENTID), session->client_id);
	run_alone(queue, OP_DESTROY_CLIENTID, deadline);
}

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A client of RPC over RDMA, version 1 (RFC 8166), for one thread at a time.
 * Calls and replies travel in SENDs. A call may also name a chunk of memory,
 * which the server reads or writes by RDMA.
 *
 * After any error, the connection is only good for rpc_destroy().
 */
#ifndef DIO_RPC_H
#define DIO_RPC_H

#include "lib/fabric.h"
#include "message.h"

/* The most calls in flight. */
#define RPC_SLOTS 8

/* AUTH_SYS, encoded. */
struct rpc_credential {
	char bytes[MAX_AUTH_BYTES];
	uint32_t length;
};

enum rpc_chunk_kind {
	RPC_NO_CHUNK,
	RPC_READ_CHUNK, /* the server reads it, as the call's last field */
	RPC_WRITE_CHUNK, /* the server writes a result into it */
};

struct rpc_chunk {
	enum rpc_chunk_kind kind;
	struct ibv_sge range; /* with an rkey */
};

struct rpc_slot {
	uint32_t xid;
	struct rpc_chunk chunk;
	bool awaits_send, awaits_reply;
	uint32_t written; /* into the Write chunk, as the reply says */
	struct message message; /* the call, and then the reply */
	char bytes[INLINE_THRESHOLD];
};

struct rpc {
	struct fabric fabric;
	struct rdma_cm_id *id;
	uint32_t next_xid;
	uint32_t credits; /* the calls in flight that the server allows */
	struct rpc_slot slots[RPC_SLOTS];

	struct ibv_mr *mr; /* the server has no key to these */
	struct {
		char calls[RPC_SLOTS][INLINE_THRESHOLD];
		char replies[RPC_SLOTS][INLINE_THRESHOLD];
	} wire;
};

/* The effective user and groups of the calling thread. */
int rpc_get_credential(struct rpc_credential *credential);

int rpc_connect(const struct route *route, uint32_t timeout_ms,
		struct rpc **connected);
/* After this, the server can reach no chunk. */
void rpc_destroy(struct rpc *rpc);

/* Returns the call, for the caller to append its arguments. */
struct message *rpc_begin(struct rpc *rpc, unsigned int slot, uint32_t program,
			  uint32_t version, uint32_t procedure,
			  const struct rpc_credential *credential);
int rpc_send(struct rpc *rpc, unsigned int slot, struct rpc_chunk chunk);
/* Leaves the slot's message at the procedure's results. */
int rpc_wait(struct rpc *rpc, unsigned int slot, int64_t deadline);

/* Fails if the message could not be decoded. */
int rpc_check_reply(const struct message *reply);

#endif

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sends calls over RDMA, and matches the replies to them. */

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "lib/util.h"
#include "rpc.h"

#define RPCRDMA_VERSION 1
#define RDMA_MSG 0

/* A work request's ID is the index of its buffer, and this for a receive. */
#define IS_RECEIVE 0x100

static int encode_credential(struct rpc_credential *credential, gid_t *groups,
			     int count)
{
	/* A server that needs more groups looks them up (--manage-gids). */
	struct authunix_parms user = { .aup_machname = "sroce-dio",
				       .aup_uid = geteuid(),
				       .aup_gid = getegid(),
				       .aup_len = MIN(count, NGRPS),
				       .aup_gids = groups };
	XDR xdr;

	xdrmem_create(&xdr, credential->bytes, sizeof(credential->bytes),
		      XDR_ENCODE);
	if (!xdr_authunix_parms(&xdr, &user))
		return dio_cannot(EINVAL, "encode the user's groups");
	credential->length = xdr_getpos(&xdr);
	return 0;
}

int rpc_get_credential(struct rpc_credential *credential)
{
	int count = getgroups(0, NULL);
	gid_t *groups = calloc(count + 1, sizeof(*groups));
	int err;

	count = groups ? getgroups(count + 1, groups) : -1;
	err = count < 0 ? dio_cannot(errno, "list the user's groups") :
			  encode_credential(credential, groups, count);
	free(groups);
	return err;
}

static int expect_reply(struct rpc *rpc, unsigned int index)
{
	return post_receive(rpc->id->qp, IS_RECEIVE | index,
			    local_range(rpc->mr,
					(uintptr_t)rpc->wire.replies[index],
					INLINE_THRESHOLD));
}

static int set_up(struct rpc *rpc, const struct route *route,
		  uint32_t timeout_ms)
{
	int err;

	/* The server's reply cache must not take a call for an earlier one. */
	if (getrandom(&rpc->next_xid, sizeof(rpc->next_xid), 0) < 0)
		return dio_cannot(errno, "choose an XID");
	rpc->credits = 1;
	rpc->mr = ibv_reg_mr(route->pd, &rpc->wire, sizeof(rpc->wire),
			     IBV_ACCESS_LOCAL_WRITE);
	if (!rpc->mr)
		return dio_cannot(errno, "register memory for calls");
	err = fabric_open(&rpc->fabric, route, timeout_ms, 2 * RPC_SLOTS);
	err = err ?: fabric_create_qp(&rpc->fabric, RPC_SLOTS, &rpc->id);
	for (unsigned int i = 0; !err && i < RPC_SLOTS; i++)
		err = expect_reply(rpc, i);
	return err ?: fabric_connect(&rpc->fabric, rpc->id, NULL, 0);
}

int rpc_connect(const struct route *route, uint32_t timeout_ms,
		struct rpc **connected)
{
	struct rpc *rpc = calloc(1, sizeof(*rpc));
	int err;

	if (!rpc)
		return dio_cannot(ENOMEM, "connect");
	err = set_up(rpc, route, timeout_ms);
	if (err)
		rpc_destroy(rpc);
	else
		*connected = rpc;
	return err;
}

void rpc_destroy(struct rpc *rpc)
{
	fabric_destroy_qp(&rpc->id);
	fabric_close(&rpc->fabric);
	if (rpc->mr)
		ibv_dereg_mr(rpc->mr);
	free(rpc);
}

struct message *rpc_begin(struct rpc *rpc, unsigned int slot, uint32_t program,
			  uint32_t version, uint32_t procedure,
			  const struct rpc_credential *credential)
{
	struct rpc_slot *call = &rpc->slots[slot];
	struct rpc_msg header = {
		.rm_xid = rpc->next_xid++,
		.rm_direction = CALL,
		.rm_call = { .cb_rpcvers = RPC_MSG_VERSION,
			     .cb_prog = program,
			     .cb_vers = version,
			     .cb_proc = procedure,
			     .cb_cred = { AUTH_SYS, (char *)credential->bytes,
					  credential->length } },
	};

	call->xid = header.rm_xid;
	message_start(&call->message, call->bytes, sizeof(call->bytes),
		      XDR_ENCODE);
	expect(&call->message, xdr_callmsg(&call->message.xdr, &header));
	return &call->message;
}

static void put_segment(struct message *header, struct ibv_sge range)
{
	put_u32(header, range.lkey);
	put_u32(header, range.length);
	put_u64(header, range.addr);
}

/* In each list, true comes before an entry and false ends it. */
static void put_chunk_lists(struct message *header, struct rpc_chunk chunk,
			    uint32_t call_length)
{
	if (chunk.kind == RPC_READ_CHUNK) {
		put_u32(header, true);
		put_u32(header, call_length); /* where its bytes belong */
		put_segment(header, chunk.range);
	}
	put_u32(header, false);
	if (chunk.kind == RPC_WRITE_CHUNK) {
		put_u32(header, true);
		put_u32(header, 1); /* segments */
		put_segment(header, chunk.range);
	}
	put_u32(header, false);
	put_u32(header, false); /* no Reply chunk */
}

int rpc_send(struct rpc *rpc, unsigned int slot, struct rpc_chunk chunk)
{
	struct rpc_slot *call = &rpc->slots[slot];
	uint32_t length = xdr_getpos(&call->message.xdr);
	char *bytes = rpc->wire.calls[slot];
	struct message whole;

	message_start(&whole, bytes, INLINE_THRESHOLD, XDR_ENCODE);
	put_u32(&whole, call->xid);
	put_u32(&whole, RPCRDMA_VERSION);
	put_u32(&whole, RPC_SLOTS); /* credits */
	put_u32(&whole, RDMA_MSG);
	put_chunk_lists(&whole, chunk, length);
	put_fixed(&whole, call->bytes, length);
	if (whole.malformed || call->message.malformed)
		return dio_cannot(EMSGSIZE, "encode a call");
	call->chunk = chunk;
	call->awaits_send = true;
	call->awaits_reply = true;
	return post_send(rpc->id->qp, slot,
			 local_range(rpc->mr, (uintptr_t)bytes,
				     xdr_getpos(&whole.xdr)));
}

int rpc_check_reply(const struct message *reply)
{
	if (reply->malformed)
		return dio_error(EPROTO, "the server sent a malformed reply");
	return 0;
}

/* Returns how many bytes the server has written into the call's chunk. */
static uint32_t get_chunk_lists(struct message *reply, struct rpc_chunk chunk)
{
	uint32_t written = 0;

	expect(reply, !get_u32(reply)); /* no Read list */
	if (get_u32(reply)) {
		uint32_t segments = get_u32(reply);

		expect(reply, chunk.kind == RPC_WRITE_CHUNK && segments <= 1);
		if (segments) {
			expect(reply, get_u32(reply) == chunk.range.lkey);
			written = get_u32(reply);
			expect(reply, get_u64(reply) == chunk.range.addr);
		}
		expect(reply, !get_u32(reply));
	}
	expect(reply, !get_u32(reply)); /* no Reply chunk */
	return written;
}

static struct rpc_slot *find_call(struct rpc *rpc, char *reply, size_t length)
{
	struct message header;
	uint32_t xid;

	message_start(&header, reply, length, XDR_DECODE);
	xid = get_u32(&header);
	for (unsigned int i = 0; !header.malformed && i < RPC_SLOTS; i++)
		if (rpc->slots[i].awaits_reply && rpc->slots[i].xid == xid)
			return &rpc->slots[i];
	return NULL;
}

static int take_reply(struct rpc *rpc, unsigned int index, size_t length)
{
	struct rpc_slot *call =
		find_call(rpc, rpc->wire.replies[index], length);
	struct message *reply;
	uint32_t credits;

	if (!call)
		return dio_error(
			EPROTO,
			"the server answered a call that is not in flight");
	call->awaits_reply = false;
	reply = &call->message;
	memcpy(call->bytes, rpc->wire.replies[index], length);
	message_start(reply, call->bytes, length, XDR_DECODE);
	get_u32(reply); /* the XID */
	expect(reply, get_u32(reply) == RPCRDMA_VERSION);
	credits = get_u32(reply);
	rpc->credits = MAX(credits, 1);
	if (get_u32(reply) != RDMA_MSG)
		return dio_error(EPROTO, "the server refused a call's chunks");
	call->written = get_chunk_lists(reply, call->chunk);
	return rpc_check_reply(reply) ?: expect_reply(rpc, index);
}

static bool_t leave_results(XDR *xdr __attribute__((unused)), ...)
{
	return TRUE;
}

static int get_rpc_header(struct rpc_slot *call)
{
	char verifier[MAX_AUTH_BYTES];
	struct rpc_msg header = {};
	struct rpc_err error;
	int err;

	header.acpted_rply.ar_verf.oa_base = verifier;
	header.acpted_rply.ar_results.proc = leave_results;
	expect(&call->message, xdr_replymsg(&call->message.xdr, &header) &&
				       header.rm_xid == call->xid);
	err = rpc_check_reply(&call->message);
	if (err)
		return err;
	_seterr_reply(&header, &error);
	if (error.re_status == RPC_SUCCESS)
		return 0;
	return dio_error(error.re_status == RPC_AUTHERROR ? EACCES : EPROTO,
			 "the server rejected a call (%s)",
			 clnt_sperrno(error.re_status));
}

int rpc_wait(struct rpc *rpc, unsigned int slot, int64_t deadline)
{
	struct rpc_slot *call = &rpc->slots[slot];

	while (call->awaits_send || call->awaits_reply) {
		struct ibv_wc wc;
		int err = fabric_next(&rpc->fabric, deadline, &wc);

		if (err)
			return err;
		if (!(wc.wr_id & IS_RECEIVE))
			rpc->slots[wc.wr_id].awaits_send = false;
		else if (wc.opcode != IBV_WC_RECV)
			err = dio_error(EPROTO, "the server sent no reply");
		else
			err = take_reply(rpc, wc.wr_id & ~IS_RECEIVE,
					 wc.byte_len);
		if (err)
			return err;
	}
	return get_rpc_header(call);
}

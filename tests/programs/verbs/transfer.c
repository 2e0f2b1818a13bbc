// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Builds a work request and its receive, posts them, checks their completions,
 * and applies to the model of memory what they should have done.
 */

#include "harness.h"

const enum ibv_wr_opcode rc_opcodes[RC_OPCODE_COUNT] = {
	IBV_WR_SEND,	   IBV_WR_SEND_WITH_IMM,
	IBV_WR_RDMA_WRITE, IBV_WR_RDMA_WRITE_WITH_IMM,
	IBV_WR_RDMA_READ,
};

static const struct {
	const char *name;
	enum ibv_wc_opcode completion;
	bool immediate;
} operations[] = {
	[IBV_WR_SEND] = { "SEND", IBV_WC_SEND, false },
	[IBV_WR_SEND_WITH_IMM] = { "SEND+imm", IBV_WC_SEND, true },
	[IBV_WR_RDMA_WRITE] = { "WRITE", IBV_WC_RDMA_WRITE, false },
	[IBV_WR_RDMA_WRITE_WITH_IMM] = { "WRITE+imm", IBV_WC_RDMA_WRITE, true },
	[IBV_WR_RDMA_READ] = { "READ", IBV_WC_RDMA_READ, false },
	[IBV_WR_SEND_WITH_INV] = { "SEND+inv", IBV_WC_SEND, false },
	[IBV_WR_ATOMIC_CMP_AND_SWP] = { "CmpSwap", IBV_WC_COMP_SWAP, false },
	[IBV_WR_ATOMIC_FETCH_AND_ADD] = { "FetchAdd", IBV_WC_FETCH_ADD, false },
	[IBV_WR_ATOMIC_WRITE] = { "ATOMIC WRITE", IBV_WC_ATOMIC_WRITE, false },
};

static bool fetches(const struct transfer *t)
{
	return t->send.opcode == IBV_WR_ATOMIC_CMP_AND_SWP ||
	       t->send.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
}

bool transfer_is_send(const struct transfer *t)
{
	return operations[t->send.opcode].completion == IBV_WC_SEND;
}

bool transfer_takes_recv(const struct transfer *t)
{
	return transfer_is_send(t) || operations[t->send.opcode].immediate;
}

static __u32 grh_bytes(void)
{
	return setup.type == IBV_QPT_UD ? GRH_BYTES : 0;
}

static void describe(const struct transfer *t)
{
	snprintf(activity, sizeof(activity), "%s of %u bytes at MTU %u",
		 operations[t->send.opcode].name, t->length,
		 mtu_bytes(setup.mtu));
}

/* Signalled, with one piece on each side. */
void transfer_init(struct transfer *t, enum ibv_wr_opcode opcode, __u32 length)
{
	t->length = length;
	t->send = (struct ibv_send_wr){
		.sg_list = t->local,
		.num_sge = 1,
		.opcode = opcode,
		.send_flags = IBV_SEND_SIGNALED,
		.imm_data = random_below(UINT32_MAX),
	};
	t->recv = (struct ibv_recv_wr){ .sg_list = t->remote };
	random_fill(&t->send.wr_id, sizeof(t->send.wr_id));
	t->recv.wr_id = ~t->send.wr_id;
	describe(t);

	t->local[0] = memory_take(&client, length);
	if (transfer_is_send(t)) {
		/* Room to spare must stay untouched, even by padding. */
		length += grh_bytes() + random_below(2) * 8;
		t->remote[0] = memory_take(&server, length);
		t->recv.num_sge = 1;
	} else if (fetches(t) || opcode == IBV_WR_ATOMIC_WRITE) {
		t->remote[0].addr =
			(memory_take(&server, length + 7).addr + 7) & ~7ULL;
		t->remote[0].length = length;
		t->remote[0].lkey = server.memory.mr->rkey;
		random_fill(&t->compare_add, sizeof(t->compare_add));
		random_fill(&t->swap, sizeof(t->swap));
	} else {
		t->remote[0] = memory_take(&server, length);
		t->remote[0].lkey = server.memory.mr->rkey;
	}
	if (setup.type == IBV_QPT_UD) {
		t->send.wr.ud.ah = client.ah;
		t->send.wr.ud.remote_qpn = server.qp->qp_num;
		t->send.wr.ud.remote_qkey = QKEY;
	}
	if (setup.type == IBV_QPT_XRC_SEND)
		t->send.qp_type.xrc.remote_srqn = xrc_srq_number(server.srq);
}

/* Puts remote[0] into the work request. */
void transfer_address(struct transfer *t)
{
	if (fetches(t)) {
		t->send.wr.atomic.remote_addr = t->remote[0].addr;
		t->send.wr.atomic.rkey = t->remote[0].lkey;
		t->send.wr.atomic.compare_add = t->compare_add;
		t->send.wr.atomic.swap = t->swap;
	} else if (!transfer_is_send(t)) {
		t->send.wr.rdma.remote_addr = t->remote[0].addr;
		t->send.wr.rdma.rkey = t->remote[0].lkey;
	}
}

/* Posts t, and the transfers chained to it through send.next. */
int transfer_try_send(struct transfer *t)
{
	struct ibv_send_wr *wr, *bad = NULL;
	int error;

	for (wr = &t->send; wr; wr = wr->next)
		transfer_address((struct transfer *)wr);
	error = post_send(client.qp, &t->send, &bad);
	check(!error || t->send.next || bad == &t->send, "bad_wr is wrong");
	return error;
}

int transfer_try_recv(struct transfer *t)
{
	struct ibv_recv_wr *bad = NULL;
	int error = server.srq ? ibv_post_srq_recv(server.srq, &t->recv, &bad) :
				 ibv_post_recv(server.qp, &t->recv, &bad);

	check(!error || bad == &t->recv, "bad_wr is wrong");
	return error;
}

void transfer_post_send(struct transfer *t)
{
	check_equal(transfer_try_send(t), 0);
}

void transfer_post_recv(struct transfer *t)
{
	if (transfer_takes_recv(t))
		check_equal(transfer_try_recv(t), 0);
}

void transfer_post(struct transfer *t)
{
	transfer_post_recv(t);
	transfer_post_send(t);
}

void transfer_send_ends(const struct transfer *t, enum ibv_wc_status status)
{
	completion_expect(client.send_cq, t->send.wr_id, status);
}

void transfer_recv_ends(const struct transfer *t, enum ibv_wc_status status)
{
	completion_expect(server.recv_cq, t->recv.wr_id, status);
}

void transfer_await_send(const struct transfer *t)
{
	struct ibv_wc wc;

	describe(t);
	wc = completion_expect(client.send_cq, t->send.wr_id, IBV_WC_SUCCESS);
	check_equal(wc.opcode, operations[t->send.opcode].completion);
	if (wc.opcode == IBV_WC_RDMA_READ)
		check_equal(wc.byte_len, t->length);
}

/* rxe hands programs the kernel's flag, which means something else to them. */
static unsigned int invalidated_flag(void)
{
	bool rxe = !strncmp(ibv_get_device_name(server.device), "rxe", 3);

	return rxe ? IBV_WC_IP_CSUM_OK : IBV_WC_WITH_INV;
}

struct ibv_wc transfer_await_recv(const struct transfer *t)
{
	bool immediate = operations[t->send.opcode].immediate;
	struct ibv_wc wc;

	describe(t);
	wc = completion_expect(server.recv_cq, t->recv.wr_id, IBV_WC_SUCCESS);
	check_equal(wc.opcode, transfer_is_send(t) ? IBV_WC_RECV :
						     IBV_WC_RECV_RDMA_WITH_IMM);
	check_equal(wc.byte_len, grh_bytes() + t->length);
	check_equal(!!(wc.wc_flags & IBV_WC_WITH_IMM), immediate);
	if (immediate)
		check_equal(wc.imm_data, t->send.imm_data);
	check_equal(!!(wc.wc_flags & invalidated_flag()),
		    t->send.opcode == IBV_WR_SEND_WITH_INV);
	if (wc.wc_flags & invalidated_flag())
		check_equal(wc.invalidated_rkey, t->send.invalidate_rkey);
	if (setup.type == IBV_QPT_UD) {
		check(wc.wc_flags & IBV_WC_GRH, "no GRH");
		check_equal(wc.src_qp, client.qp->qp_num);
		memory_accept(t->remote[0].addr, GRH_BYTES);
	}
	return wc;
}

static void model_copy(const struct ibv_sge *to, __u32 to_offset,
		       const struct ibv_sge *from, __u32 length)
{
	__u32 from_offset = 0;

	while (length) {
		__u32 step = length;

		for (; to_offset == to->length; to++)
			to_offset = 0;
		for (; from_offset == from->length; from++)
			from_offset = 0;
		if (step > to->length - to_offset)
			step = to->length - to_offset;
		if (step > from->length - from_offset)
			step = from->length - from_offset;
		memcpy(memory_model(to->addr + to_offset),
		       memory_model(from->addr + from_offset), step);
		to_offset += step;
		from_offset += step;
		length -= step;
	}
}

static void model_atomic(const struct transfer *t)
{
	__u64 *word = (__u64 *)memory_model(t->remote[0].addr);

	model_copy(t->local, 0, t->remote, sizeof(*word));
	if (t->send.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
		*word += t->compare_add;
	else if (*word == t->compare_add)
		*word = t->swap;
}

void transfer_model(const struct transfer *t)
{
	if (fetches(t))
		model_atomic(t);
	else if (t->send.opcode == IBV_WR_RDMA_READ)
		model_copy(t->local, 0, t->remote, t->length);
	else
		model_copy(t->remote, grh_bytes(), t->local, t->length);
}

/* Expects the success of a transfer that was posted. */
void transfer_complete(const struct transfer *t)
{
	if (setup.signal_all || t->send.send_flags & IBV_SEND_SIGNALED)
		transfer_await_send(t);
	if (transfer_takes_recv(t))
		transfer_await_recv(t);
	transfer_model(t);
}

/* All that follows transfer_init(), for a lone transfer that must succeed. */
void transfer_finish(struct transfer *t)
{
	transfer_post(t);
	transfer_complete(t);
	memory_check();
}

/* The same for one that must fail, and so ends the connection. */
void transfer_refused(struct transfer *t, enum ibv_wc_status status)
{
	transfer_post(t);
	transfer_send_ends(t, status);
	memory_check();
}

void transfer_run(enum ibv_wr_opcode opcode, __u32 length)
{
	struct transfer t;

	transfer_init(&t, opcode, length);
	transfer_finish(&t);
}

void transfer_run_each_opcode(__u32 length)
{
	for (int i = 0; i < RC_OPCODE_COUNT; i++)
		transfer_run(rc_opcodes[i], length);
}

/* A sum, a swap whose comparison fails, and one whose comparison holds. */
void transfer_run_atomics(void)
{
	struct transfer t;

	transfer_run(IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
	transfer_run(IBV_WR_ATOMIC_CMP_AND_SWP, 8);
	transfer_init(&t, IBV_WR_ATOMIC_CMP_AND_SWP, 8);
	t.compare_add = *(__u64 *)pointer_to(t.remote[0].addr);
	transfer_finish(&t);
}

/* Adds to one word with a full queue. A sum that ran twice spoils the rest. */
void transfer_count(int total)
{
	int depth = setup.cap.max_send_wr;
	struct transfer *ring = check_made(calloc(depth, sizeof(*ring)));
	struct ibv_sge word = {};

	for (int i = 0; i < total + depth; i++) {
		struct transfer *t = &ring[i % depth];

		if (i >= depth)
			transfer_complete(t);
		if (i >= total)
			continue;
		transfer_init(t, IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
		if (!i)
			word = t->remote[0];
		t->remote[0] = word;
		transfer_post(t);
	}
	memory_check();
	free(ring);
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A rogue program scribbles over its rings, and rings the doorbell. It knows
 * the keys and addresses of a healthy program on the same devices, which must
 * notice nothing. Only the middle of its own memory may change, and nothing of
 * the kernel's may show there or in its rings.
 */

#include <pthread.h>

#include "raw.h"

#define ROUNDS 16
#define BURSTS 4
#define DEPTH 8
#define POKES 8
#define REGION (16 * KIB)
/* Only kernel consumers have these two. */
#define READ_WITH_INVALIDATE 11
#define REGISTER 0x20

enum mischief {
	ONE_FIELD, /* of one entry, among valid ones */
	NOISE, /* in place of entries */
	INDICES,
	RACE, /* fields and indices change while the kernel reads them */
	MISCHIEFS
};

struct side {
	struct host *host;
	struct ibv_mr *mr;
};

static struct side sender = { .host = &client }, receiver = { .host = &server };
static enum ibv_qp_type rogue_type;
static struct ibv_mw *window;
static struct sroce_ring *sq, *rq, *cqs[2];
static struct ibv_sge healthy[2];
static unsigned int successes, errors;

static struct poke {
	__u32 *word;
	__u32 value;
} pokes[POKES];
static bool racing;

/* With neither of the bytes by which a kernel address is recognised. */
static __u32 noise(void)
{
	__u32 word;

	do {
		random_fill(&word, sizeof(word));
	} while (memchr(&word, 0x88, sizeof(word)) ||
		 memchr(&word, 0xc9, sizeof(word)));
	return word;
}

static __u32 wrong_value(__u32 right)
{
	const struct ibv_sge *theirs = &healthy[random_below(2)];
	const __u32 values[] = {
		0,
		UINT32_MAX,
		INT32_MAX,
		GIB,
		right + 1,
		right - 1,
		right + REGION,
		right ^ 1U << random_below(12),
		random_below(2 * DEPTH),
		random_below(600),
		theirs->lkey,
		theirs->addr,
		noise(),
	};

	return values[random_below(ARRAY_SIZE(values))];
}

static struct sroce_sge piece_of(const struct side *side, __u32 length)
{
	__u32 offset = random_below(REGION - length) & ~7;

	return (struct sroce_sge){ (uintptr_t)side->mr->addr + offset, length,
				   side->mr->lkey };
}

static __u8 some_opcode(void)
{
	static const __u8 opcodes[] = {
		IBV_WR_SEND,
		IBV_WR_SEND_WITH_IMM,
		/* From here on, not for UD, */
		IBV_WR_RDMA_WRITE,
		IBV_WR_RDMA_WRITE_WITH_IMM,
		IBV_WR_LOCAL_INV,
		IBV_WR_BIND_MW,
		/* nor for UC. */
		IBV_WR_RDMA_READ,
		IBV_WR_ATOMIC_CMP_AND_SWP,
		IBV_WR_ATOMIC_FETCH_AND_ADD,
		SROCE_WR_ATOMIC_WRITE,
	};

	if (rogue_type == IBV_QPT_UD)
		return opcodes[random_below(2)];
	return opcodes[random_below(
		rogue_type == IBV_QPT_UC ? 6 : ARRAY_SIZE(opcodes))];
}

static void build_send(struct sroce_send_wqe *wqe)
{
	__u32 half = 8 + random_below(rogue_type == IBV_QPT_UD ? 500 : 2000);
	struct sroce_sge target = piece_of(&receiver, 2 * half);

	*wqe = (struct sroce_send_wqe){
		.opcode = some_opcode(),
		.flags = SROCE_SEND_SIGNALED | random_below(2),
		.count = 2,
		.invalidate_rkey = window->rkey,
		.srqn = rogue_type == IBV_QPT_XRC_SEND ?
				xrc_srq_number(server.srq) :
				0,
		.rdma = { .addr = target.addr, .rkey = target.lkey },
	};
	wqe->sge[0] = piece_of(&sender, half);
	wqe->sge[1] = piece_of(&sender, half);
	if (BIT(wqe->opcode) & SROCE_MESSAGES && !random_below(3)) {
		wqe->flags |= SROCE_SEND_INLINE;
		wqe->count = random_below(client.cap.max_inline_data + 1);
	}
	if (wqe->opcode == IBV_WR_BIND_MW) {
		wqe->bind.addr = wqe->sge->addr;
		wqe->bind.length = half;
		wqe->bind.key = window->rkey;
		wqe->bind.access = IBV_ACCESS_REMOTE_WRITE;
		wqe->bind.mr_lkey = sender.mr->lkey;
	} else if (rogue_type == IBV_QPT_UD) {
		wqe->ud.ah = to_sroce_ah(client.ah)->number;
		wqe->ud.qpn = server.qp->qp_num;
		wqe->ud.qkey = QKEY;
	}
}

static void build_entries(void)
{
	for (int i = 0; i < DEPTH; i++) {
		struct sroce_recv_wqe *recv = sroce_ring_entry(rq, i);

		build_send(sroce_ring_entry(sq, i));
		*recv = (struct sroce_recv_wqe){ .count = 2 };
		recv->sge[0] = piece_of(&receiver, 1000);
		recv->sge[1] = piece_of(&receiver, 4000);
	}
}

/* The words that the module may read: an entry's header, and two elements. */
static __u32 *some_field(void)
{
	bool send = random_below(4);
	__u32 *entry = sroce_ring_entry(send ? sq : rq, random_below(DEPTH));
	size_t size = send ? sizeof(struct sroce_send_wqe) :
			     sizeof(struct sroce_recv_wqe);

	/* The third and fourth decide how the others are read. */
	if (!random_below(3))
		return entry + 2 + random_below(2);
	return entry + random_below((size + 2 * sizeof(struct sroce_sge)) / 4);
}

static __u32 *some_index(void)
{
	struct sroce_ring *rings[] = { sq, sq, rq, rq, cqs[0], cqs[1] };
	struct sroce_ring_header *header =
		rings[random_below(ARRAY_SIZE(rings))]->header;
	__u32 *words[] = { &header->head, &header->head, &header->tail,
			   &header->flags, &header->notify };

	return words[random_below(ARRAY_SIZE(words))];
}

static void spoil(__u32 *word)
{
	*word = wrong_value(*word);
}

static void change_one_field(void)
{
	static const __u8 rare[] = { READ_WITH_INVALIDATE, REGISTER,
				     IBV_WR_SEND_WITH_INV, SROCE_WR_FLUSH };
	struct sroce_send_wqe *wqe = sroce_ring_entry(sq, random_below(DEPTH));

	if (random_below(8))
		spoil(some_field());
	else
		wqe->opcode = rare[random_below(ARRAY_SIZE(rare))];
}

static void fill_with_noise(struct sroce_ring *ring)
{
	for (size_t i = 0; i < DEPTH * ring->stride / sizeof(__u32); i++)
		((__u32 *)ring->entries)[i] = noise();
}

static void *race(void *unused)
{
	while (__atomic_load_n(&racing, __ATOMIC_RELAXED)) {
		for (int i = 0; i < 100 * POKES; i++) {
			struct poke *poke = &pokes[i % POKES];

			poke->value = __atomic_exchange_n(
				poke->word, poke->value, __ATOMIC_RELAXED);
		}
		sched_yield();
	}
	return unused;
}

static pthread_t start_race(void)
{
	pthread_t thread;

	for (int i = 0; i < POKES; i++) {
		pokes[i].word = i % 4 ? some_field() : some_index();
		pokes[i].value = wrong_value(*pokes[i].word);
	}
	racing = true;
	check_equal(pthread_create(&thread, NULL, race, NULL), 0);
	return thread;
}

/* Each turn ends with the rogue's hosts in place again. */
static void healthy_turn(void)
{
	hosts_swap();
	setup.type = IBV_QPT_RC;
	transfer_run(rc_opcodes[random_below(RC_OPCODE_COUNT)],
		     random_below(5000));
	setup.type = rogue_type;
	hosts_swap();
}

/* The entries stay, to be checked at the end. */
static void drain_cqs(void)
{
	for (int i = 0; i < 2; i++)
		sroce_ring_release(cqs[i], sroce_ring_head(cqs[i]));
}

static void burst(enum mischief mischief)
{
	pthread_t thread = 0;

	drain_cqs();
	build_entries();
	if (mischief == ONE_FIELD)
		change_one_field();
	if (mischief == NOISE)
		fill_with_noise(random_below(2) ? sq : rq);
	sroce_ring_publish(rq, sroce_ring_tail(rq) + DEPTH);
	sroce_ring_publish(sq, sroce_ring_tail(sq) + DEPTH);
	for (int i = 0; mischief == INDICES && i < 3; i++)
		spoil(some_index());
	if (mischief == RACE)
		thread = start_race();

	raw_doorbell(client.qp);
	healthy_turn();
	raw_doorbell(server.qp);
	if (mischief == RACE) {
		__atomic_store_n(&racing, false, __ATOMIC_RELAXED);
		check_equal(pthread_join(thread, NULL), 0);
	}
}

static void check_ring(const struct sroce_ring *ring)
{
	static const __u8 zeroes[PAGE];
	const struct sroce_ring_header *header = ring->header;
	const char *end = ring->entries + (ring->slot_mask + 1) * ring->stride;

	check_no_kernel_address(header, ring->mapped_size);
	for (int line = 0; line < 4; line++)
		check_same_bytes((const __u8 *)header + 64 * line + 4, zeroes,
				 sizeof(header->reserved0));
	check_same_bytes((const __u8 *)end, zeroes,
			 (const char *)header + ring->mapped_size - end);
}

/* Nothing but the module writes these entries. */
static void check_completions(const struct sroce_ring *cq, __u32 qpn)
{
	check_ring(cq);
	for (__u32 i = 0; i <= cq->slot_mask; i++) {
		const struct sroce_cqe *cqe = sroce_ring_entry(cq, i);

		check(!cqe->reserved0 && !cqe->monotonic_time &&
			      !cqe->wallclock_time,
		      "an unused field is set");
		if (!cqe->qpn)
			continue;
		check_equal(cqe->qpn, qpn);
		successes += cqe->status == IBV_WC_SUCCESS;
		errors += cqe->status != IBV_WC_SUCCESS;
	}
}

static void connect_rogue(bool shared)
{
	if (shared)
		server.srq = check_made(srq_try_create(server.pd, DEPTH, 2));
	pair_connect();
	window = check_made(ibv_alloc_mw(client.pd, IBV_MW_TYPE_2));
	sq = &to_sroce_qp(client.qp)->sq.ring;
	rq = server.srq ? &to_sroce_srq(server.srq)->rq.ring :
			  &to_sroce_qp(server.qp)->rq.ring;
	cqs[0] = &to_sroce_cq(client.send_cq)->ring;
	cqs[1] = &to_sroce_cq(server.recv_cq)->ring;
}

/* Whether they are accepted depends on what the indices say. */
static void resize_rings(void)
{
	struct ibv_srq_attr attr = { .max_wr = 1 + random_below(2 * DEPTH) };
	__u8 response[sizeof(struct ib_uverbs_resize_cq_resp) +
		      sizeof(struct sroce_resize_cq_resp)];
	struct ib_uverbs_resize_cq body = {
		.response = (uintptr_t)response,
		.cq_handle = client.send_cq->handle,
		.cqe = 1 + random_below(4 * DEPTH),
	};
	int error;

	error = raw_command(client.context, IB_USER_VERBS_CMD_RESIZE_CQ, &body,
			    sizeof(body), sizeof(response));
	check(!error || error == EINVAL, "resizing the CQ: error %d", error);
	error = server.srq ? ibv_modify_srq(server.srq, &attr, IBV_SRQ_MAX_WR) :
			     0;
	check(!error || error == EINVAL, "resizing the SRQ: error %d", error);
}

static void disconnect_rogue(void)
{
	qp_move(&client, IBV_QPS_ERR);
	qp_move(&server, IBV_QPS_ERR);
	check_ring(sq);
	check_ring(rq);
	check_completions(cqs[0], client.qp->qp_num);
	check_completions(cqs[1], server.qp->qp_num);
	check_no_kernel_address(sender.mr->addr, REGION);
	check_no_kernel_address(receiver.mr->addr, REGION);

	/* The provider would walk from one index to the other. */
	drain_cqs();
	qp_destroy(&client);
	qp_destroy(&server);
	if (server.srq)
		check_equal(ibv_destroy_srq(server.srq), 0);
	server.srq = NULL;
	check_equal(ibv_dealloc_mw(window), 0);
}

static void run_round(enum mischief mischief, bool shared)
{
	connect_rogue(shared);
	for (int i = 0; i < BURSTS; i++) {
		enum ibv_qp_state state;

		burst(mischief);
		state = qp_state(&client);
		if (state == IBV_QPS_ERR)
			break;
		/* It may have failed altogether by now. */
		if (state == IBV_QPS_SQE)
			ibv_modify_qp(client.qp,
				      &(struct ibv_qp_attr){
					      .qp_state = IBV_QPS_RTS },
				      IBV_QP_STATE);
	}
	if (mischief == INDICES)
		resize_rings();
	disconnect_rogue();
}

static void open_side(struct side *side)
{
	struct ibv_sge middle;

	memory_create(side->host, 3 * REGION);
	middle.addr = (uintptr_t)side->host->memory.bytes + REGION;
	middle.length = REGION;
	memset(pointer_to(middle.addr), 0, REGION);
	side->mr = memory_register(side->host->pd, &middle, setup.mr_access);
}

static void close_side(struct side *side)
{
	memory_accept((uintptr_t)side->mr->addr, REGION);
	check_equal(ibv_dereg_mr(side->mr), 0);
	host_close(side->host);
}

static void scribble(enum ibv_qp_type type, bool shared)
{
	setup.cap = (struct ibv_qp_cap){ DEPTH, DEPTH, 2, 2, 64 };
	setup.memory_size = 64 * KIB;
	pair_connect();
	healthy[0] = memory_take(&client, 1);
	healthy[1] = memory_take(&server, 1);

	hosts_swap();
	rogue_type = type;
	setup.type = type;
	open_side(&sender);
	open_side(&receiver);
	for (int round = 0; round < ROUNDS; round++)
		run_round(round % MISCHIEFS, shared);
	check(successes && errors, "%u successes and %u errors", successes,
	      errors);
	close_side(&sender);
	close_side(&receiver);
	hosts_swap();
}

static void own_queue(int type)
{
	scribble(type, false);
}

static void shared_queue(void)
{
	scribble(IBV_QPT_RC, true);
}

const struct test_case rings_cases[] = {
	CASE_WITH("rc", own_queue, IBV_QPT_RC),
	CASE_WITH("uc", own_queue, IBV_QPT_UC),
	CASE_WITH("ud", own_queue, IBV_QPT_UD),
	CASE_WITH("xrc", own_queue, IBV_QPT_XRC_SEND),
	CASE(shared_queue),
	{},
};

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Each round makes a subject, and holds a conversation with it that is right
 * often enough to get somewhere. Whatever the subject makes of that, it must
 * keep to what the packets' keys and its own work requests allow.
 */

#include <unistd.h>

#include "packets.h"

#define STEPS 24
#define ROUNDS_PER_HEALTH_CHECK 8
/* Of the subject's requests that await an answer. */
#define REMEMBERED 64

static const struct kind {
	const char *name;
	enum ibv_qp_type type;
	bool shared_receives;
} kinds[] = {
	/* The reliable ones come first. */
	{ "RC", IBV_QPT_RC, false },
	{ "RC with an SRQ", IBV_QPT_RC, true },
	{ "XRC initiator", IBV_QPT_XRC_SEND, false },
	{ "XRC target", IBV_QPT_XRC_RECV, false },
	{ "UC", IBV_QPT_UC, false },
	{ "UD", IBV_QPT_UD, false },
};

#define RELIABLE_KINDS 4
#define STATES (IBV_QPS_ERR + 1)

static struct {
	bool reliable, sends, receives;
	int how; /* for all of its bursts */
	bool deaf; /* no packet may have any effect */
	u32 spoil_odds;
	u32 expected; /* the subject's PSN, as last seen */
	u32 sends_done, receives_done;
	u32 capacities[QUEUE_DEPTH];
	struct sroce_packet asked[REMEMBERED];
	u32 asked_count, answered_count;
} now;

static struct burst burst, earlier;
static u32 opcodes_seen[256], statuses_seen[IBV_WC_GENERAL_ERR + 1];

/* Cuts a range into a list, with gaps. Returns how many pieces it has. */
static int scatter(struct ibv_sge *list, struct ibv_sge range,
		   void (*allow)(const u8 *bytes, u32 length))
{
	int count = 1 + random_below(PIECES);

	for (int i = 0; i < count; i++) {
		u32 step = i + 1 < count ? random_below(range.length + 1) :
					   range.length;

		list[i] = range;
		list[i].length = step - (step > 16 && i + 1 < count ? 16 : 0);
		if (!now.deaf)
			allow(pointer_to(list[i].addr), list[i].length);
		range.addr += step;
		range.length -= step;
	}
	return count;
}

static void post_receive(void)
{
	struct ibv_sge list[PIECES], range = random_range(RECEIVES);
	u32 *capacity = &now.capacities[subject.receives_posted];
	int count;

	if (!one_in(4))
		range = area_piece(RECEIVES, random_below(1024), 16 * KIB);
	count = scatter(list, range, arena_allow_change);
	if (one_in(32))
		list[count - 1].lkey = areas[OTHER_PD].key;
	for (int i = 0; i < count; i++)
		*capacity += list[i].length;
	subject_post_receive(list, count);
}

static enum ibv_wr_opcode random_verb(void)
{
	if (subject.service == SROCE_SERVICE_UD)
		return IBV_WR_SEND;
	if (!now.reliable)
		return ONE_OF(IBV_WR_SEND, IBV_WR_RDMA_WRITE);
	return ONE_OF(IBV_WR_SEND, IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WR_RDMA_READ,
		      IBV_WR_RDMA_READ, IBV_WR_RDMA_READ,
		      IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_WR_ATOMIC_CMP_AND_SWP);
}

static void post_request(void)
{
	struct ibv_sge list[PIECES];
	struct ibv_send_wr wr = {
		.opcode = random_verb(),
		.send_flags = now.reliable && one_in(8) ? IBV_SEND_FENCE : 0,
		.sg_list = list,
		.num_sge = 1,
	};

	if (wr.opcode == IBV_WR_RDMA_READ) {
		wr.num_sge =
			scatter(list, random_range(SINKS), arena_allow_change);
	} else if (wr.opcode > IBV_WR_RDMA_READ) {
		list[0] = area_piece(SINKS, random_below(AREA_BYTES - 8), 8);
		if (!now.deaf)
			arena_allow_change(pointer_to(list[0].addr), 8);
	} else {
		list[0] = random_range(SOURCES);
		if (subject.service == SROCE_SERVICE_UD)
			list[0].length %= subject.mtu;
		arena_allow_sending(pointer_to(list[0].addr), list[0].length);
	}
	subject_post_send(&wr);
}

static void add_answered_request(u8 opcode, struct ibv_sge target)
{
	struct sroce_packet *pkt =
		burst_add(&burst, subject.service | opcode, now.expected,
			  opcode == SROCE_ATOMIC_WRITE ? SROCE_ATOMIC_LEN : 0);

	aim(pkt, target);
	random_fill(&pkt->swap_add, sizeof(pkt->swap_add));
	pkt->flush_type = 1;
}

static struct ibv_sge random_word(enum area_name name)
{
	u32 last = areas[name].length / 8 - 1;

	return area_piece(name, 8 * ONE_OF(0, last, random_below(last)), 8);
}

static void add_request(void)
{
	bool datagram = subject.service == SROCE_SERVICE_UD;
	struct ibv_sge range = random_range(
		ONE_OF(WRITABLE, WRITABLE, AT_THE_TOP, AT_THE_TOP, PAGED));
	u16 ending = one_in(4) ? SROCE_HAS_IMM : 0;

	switch (datagram ? 0 : random_below(now.reliable ? 10 : 5)) {
	case 0 ... 1:
		if (datagram)
			range.length %= subject.mtu;
		if (subject.window && one_in(4))
			ending = SROCE_HAS_IETH;
		add_message(&burst, SROCE_OP_SEND, ending, now.expected, range);
		break;
	case 2 ... 4:
		add_message(&burst, SROCE_OP_WRITE, ending, now.expected,
			    range);
		break;
	case 5 ... 7:
		add_answered_request(SROCE_READ_REQUEST,
				     random_range(subject.window && one_in(2) ?
							  WINDOW :
							  READABLE));
		break;
	case 8:
		add_answered_request(ONE_OF(SROCE_COMPARE_SWAP,
					    SROCE_FETCH_ADD),
				     random_word(ATOMIC));
		break;
	default:
		range = random_word(WRITABLE);
		if (one_in(2))
			add_answered_request(SROCE_ATOMIC_WRITE, range);
		else
			add_answered_request(SROCE_FLUSH, (struct ibv_sge){});
	}
}

/* Several at once, and perhaps more than the subject allows. */
static void add_reads(void)
{
	for (u32 count = 2 + random_below(4); count; count--) {
		struct ibv_sge range = random_range(READABLE);

		add_answered_request(SROCE_READ_REQUEST, range);
		now.expected += sroce_psn_count(range.length,
						__builtin_ctz(subject.mtu));
	}
}

static void add_answer(void)
{
	const struct sroce_packet *request =
		&now.asked[now.answered_count++ % REMEMBERED];

	if (one_in(4))
		add_ack(&burst, request->psn - random_below(3),
			ONE_OF(SROCE_NAK_SEQUENCE, SROCE_NAK_SEQUENCE,
			       SROCE_AETH_RNR | 1, SROCE_AETH_RNR | 1,
			       SROCE_AETH_NAK | random_below(5)));
	else if (request->info.operation == SROCE_OP_READ)
		add_responses(&burst, request->psn, request->length);
	else if (request->info.traits & SROCE_IS_RD_ATOMIC)
		burst_add(&burst, subject.service | SROCE_ATOMIC_ACKNOWLEDGE,
			  request->psn, 0);
	else
		add_ack(&burst, request->psn, SROCE_ACK_NO_CREDITS);
}

/* An earlier burst comes again. If it is a READ, only some of that. */
static void repeat_earlier(void)
{
	struct sroce_packet *pkt = &burst.packets[0].pkt;
	u32 skipped;

	burst = earlier;
	if (sroce_opcodes[pkt->opcode].operation != SROCE_OP_READ)
		return;
	skipped = random_below(pkt->length / subject.mtu + 1);
	pkt->psn += skipped;
	pkt->addr += skipped * subject.mtu;
	pkt->length -= skipped * subject.mtu;
	if (pkt->length > subject.mtu && one_in(2))
		pkt->length = subject.mtu;
}

static void compose(void)
{
	if (one_in(16))
		burst_add(&burst, SROCE_CNP, 0, SROCE_CNP_LEN);
	else if (earlier.count && one_in(6))
		repeat_earlier();
	else if (now.answered_count != now.asked_count &&
		 !one_in(now.receives ? 2 : 16))
		add_answer();
	else if (one_in(16))
		add_responses(&burst, subject_query().sq_psn - random_below(3),
			      random_range(SINKS).length);
	else if (now.reliable && one_in(12))
		add_reads();
	else
		add_request();
	if (one_in(2))
		earlier = burst;
	while (one_in(now.spoil_odds))
		spoil(&burst);
}

/* Judges a packet by its key alone, as if it came at the right time. */
static void allow_for(const struct sroce_packet *pkt)
{
	int access = IBV_ACCESS_REMOTE_WRITE;
	u8 *bytes;

	if (pkt->info.traits & SROCE_HAS_ATOMICETH)
		access = IBV_ACCESS_REMOTE_ATOMIC;
	else if (!(pkt->info.traits & SROCE_HAS_RETH) ||
		 pkt->info.operation == SROCE_OP_FLUSH)
		return;
	else if (pkt->info.operation == SROCE_OP_READ)
		access = IBV_ACCESS_REMOTE_READ;

	bytes = arena_find(pkt->rkey, pkt->addr, pkt->length,
			   access & subject.setup.access);
	if (bytes && access == IBV_ACCESS_REMOTE_READ)
		arena_allow_sending(bytes, pkt->length);
	else if (bytes)
		arena_allow_change(bytes, pkt->length);
}

static void send_burst(void)
{
	struct sroce_packet pkt;

	for (u32 i = 0; i < burst.count && !now.deaf; i++)
		if (outgoing_parse(&burst.packets[i], &pkt) &&
		    (pkt.opcode & SROCE_SERVICE_MASK) == subject.service &&
		    pkt.qpn == subject.host.qp->qp_num &&
		    (pkt.pkey | BIT(15)) == SROCE_DEFAULT_PKEY)
			allow_for(&pkt);
	cable_send(&burst, now.how | (one_in(4) ? 0 : BATCHED) |
				   (one_in(12) ? MARKED : 0) |
				   (one_in(12) ? SAME_ID : 0) |
				   (one_in(12) ? FROM_OTHER_PORT : 0));
}

static void inspect(const struct incoming *in)
{
	const struct sroce_packet *pkt = &in->pkt;
	bool response = pkt->info.traits & SROCE_IS_RESPONSE;

	opcodes_seen[pkt->opcode]++;
	check(!now.deaf || (!response && pkt->opcode != SROCE_CNP),
	      "it answered with opcode %#x", pkt->opcode);
	if (pkt->opcode == SROCE_CNP)
		return;
	check_equal(pkt->opcode & SROCE_SERVICE_MASK, subject.service);
	check(pkt->payload_len <= subject.mtu, "a packet is over the MTU");
	arena_check_sent(in->payload, pkt->payload_len);
	if (pkt->info.operation == SROCE_OP_ATOMIC_ACK)
		arena_check_original(pkt->original);
	if (!response && now.reliable && pkt->ack_request &&
	    now.asked_count - now.answered_count < REMEMBERED)
		now.asked[now.asked_count++ % REMEMBERED] = *pkt;
}

/* Each queue completes its work once, and in order. */
static void take_completions(struct ibv_cq *cq, u32 *done)
{
	bool receive = cq == subject.host.recv_cq;
	struct ibv_wc wc;

	while (ibv_poll_cq(cq, 1, &wc) == 1) {
		check_equal(wc.wr_id, (*done)++);
		statuses_seen[wc.status]++;
		if (wc.status != IBV_WC_SUCCESS)
			continue;
		check(!now.deaf || (!receive && !now.reliable),
		      "work has succeeded");
		check(wc.opcode != IBV_WC_RECV ||
			      wc.byte_len <= now.capacities[wc.wr_id],
		      "a receive took more than it holds");
	}
}

static void observe(void)
{
	struct incoming in;

	while (cable_receive(&in))
		inspect(&in);
	take_completions(subject.host.send_cq, &now.sends_done);
	take_completions(subject.host.recv_cq, &now.receives_done);
}

static void choose_setup(enum ibv_qp_type type)
{
	struct setup *chosen = &subject.setup;

	*chosen = setup;
	chosen->type = type;
	chosen->mtu =
		ONE_OF(IBV_MTU_256, IBV_MTU_1024, IBV_MTU_1024, IBV_MTU_4096);
	if (one_in(8))
		chosen->access &= random_below(16);
	chosen->psn = random_below(PSN_MASK + 1);
	/* The harness makes it a few short of wrapping. */
	if (one_in(4))
		chosen->psn = (PSN_MASK - random_below(64)) ^ 0x5a5a5a;
	chosen->reads_in_flight = ONE_OF(1, 4, 4, 16);
	chosen->ack_timeout = ONE_OF(0, 1, 14);
	chosen->retry_count = ONE_OF(0, 7, 7);
	chosen->rnr_retry = ONE_OF(0, 1, RNR_RETRY_FOREVER);
}

static void begin_round(const struct kind *kind, enum ibv_qp_state state,
			bool stranger)
{
	memset(&now, 0, sizeof(now));
	earlier.count = 0;
	now.reliable = kind < kinds + RELIABLE_KINDS;
	now.sends = kind->type != IBV_QPT_XRC_RECV;
	now.receives = kind->type != IBV_QPT_XRC_SEND && state != IBV_QPS_RESET;
	now.how = stranger ? FROM_STRANGER : 0;
	now.deaf = state < IBV_QPS_RTR || state == IBV_QPS_ERR ||
		   (stranger && kind->type != IBV_QPT_UD);
	now.spoil_odds = ONE_OF(2, 4, 10);

	choose_setup(kind->type);
	subject_create(kind->shared_receives);
	if (state != IBV_QPS_RESET)
		subject_reach(state);
	for (u32 n = random_below(8); n && now.receives; n--)
		post_receive();
	if (state >= IBV_QPS_RTS && kind->type == IBV_QPT_RC && !now.deaf &&
	    one_in(3))
		subject_bind_window();
	for (u32 n = random_below(6); n && now.sends && state >= IBV_QPS_RTS;
	     n--)
		post_request();

	if (state == IBV_QPS_SQE && !now.reliable)
		subject_fail_send_queue();
	else if (state == IBV_QPS_SQD || state == IBV_QPS_ERR)
		qp_move(&subject.host, state);
}

/* What the subject's own program does meanwhile. */
static void act_locally(enum ibv_qp_state state)
{
	if (now.receives && subject.receives_posted < QUEUE_DEPTH && one_in(3))
		post_receive();
	if (now.sends && state >= IBV_QPS_RTS &&
	    subject.sends_posted < QUEUE_DEPTH && one_in(3))
		post_request();
	/* A packet may have changed the state, so this may fail. */
	if ((state == IBV_QPS_SQD || state == IBV_QPS_SQE) && one_in(12))
		ibv_modify_qp(subject.host.qp,
			      &(struct ibv_qp_attr){ .qp_state = IBV_QPS_RTS },
			      IBV_QP_STATE);
	if (one_in(8))
		arena_drop_pages();
	/* For its timers and its workers. */
	if (one_in(8))
		usleep(one_in(8) ? 10000 : 500);
}

static void converse(void)
{
	u32 first = subject_query().rq_psn;
	int last_step = now.deaf ? STEPS / 3 : STEPS;

	for (int step = 0; step < last_step; step++) {
		struct ibv_qp_attr attr = subject_query();

		check(!now.deaf || attr.rq_psn == first, "its PSN has moved");
		if (attr.qp_state == IBV_QPS_ERR && !now.deaf &&
		    step + 1 < last_step)
			last_step = step + 1;
		now.expected = attr.rq_psn;
		act_locally(attr.qp_state);
		observe();
		compose();
		send_burst();
	}
}

static void end_round(void)
{
	double since = seconds_now();

	if (qp_state(&subject.host) != IBV_QPS_RESET)
		qp_move(&subject.host, IBV_QPS_ERR);
	for (observe(); now.sends_done != subject.sends_posted ||
			(!subject.host.srq &&
			 now.receives_done != subject.receives_posted);
	     observe())
		keep_waiting(since, "all work to complete");
	subject_destroy();
}

static void report(void)
{
	for (u32 i = 0; i < COUNT(opcodes_seen); i++)
		if (opcodes_seen[i])
			printf("opcode 0x%02x: %u\n", i, opcodes_seen[i]);
	for (u32 i = 0; i < COUNT(statuses_seen); i++)
		if (statuses_seen[i])
			printf("%s: %u\n", ibv_wc_status_str(i),
			       statuses_seen[i]);
}

/* Every third round takes the next pair of a kind and a state. */
void storm(u32 rounds)
{
	static struct transfer healthy;

	for (u32 round = 0; round < rounds; round++) {
		bool in_turn = round % 3 == 0;
		const struct kind *kind =
			&kinds[in_turn ? round / 3 % COUNT(kinds) :
					 ONE_OF(0, random_below(RELIABLE_KINDS),
						random_below(COUNT(kinds)))];
		enum ibv_qp_state state =
			in_turn ? round / 3 / COUNT(kinds) % STATES :
				  IBV_QPS_RTS;
		bool checks_health = round % ROUNDS_PER_HEALTH_CHECK == 0;

		if (checks_health) {
			transfer_init(&healthy,
				      rc_opcodes[random_below(RC_OPCODE_COUNT)],
				      random_below(16 * KIB));
			transfer_post(&healthy);
		}
		snprintf(activity, sizeof(activity), "round %u, %s in state %d",
			 round, kind->name, state);
		begin_round(kind, state, !in_turn && one_in(12));
		converse();
		if (checks_health) {
			transfer_complete(&healthy);
			memory_check();
		}
		end_round();
	}
	report();
}

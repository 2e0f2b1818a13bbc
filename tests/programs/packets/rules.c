// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Single wrong packets and trains, each with the one outcome that is right. */

#include <unistd.h>

#include "packets.h"

#define MTU 256
/* Documentation/limits.md promises this. */
#define EARLY_BYTES_PER_QP (64 << 20)

static struct burst burst;
static u32 rq_psn, sq_psn;
/* What the packets of a train carry, one after the other. */
static u8 cargo[MAX_BURST * MTU];

static void start(enum ibv_qp_type type, enum ibv_mtu mtu)
{
	struct ibv_qp_attr attr;

	subject.setup = setup;
	subject.setup.type = type;
	subject.setup.mtu = mtu;
	subject.setup.ack_timeout = 0;
	subject_create(false);
	subject_reach(IBV_QPS_RTS);
	attr = subject_query();
	rq_psn = attr.rq_psn;
	sq_psn = attr.sq_psn;
	random_fill(cargo, sizeof(cargo));
}

static void start_rc(void)
{
	start(IBV_QPT_RC, IBV_MTU_256);
}

static void post(enum ibv_wr_opcode opcode, struct ibv_sge piece)
{
	subject_post_send(&(struct ibv_send_wr){
		.opcode = opcode, .sg_list = &piece, .num_sge = 1 });
}

/* Steps over the subject's requests, which it may repeat at any time. */
static struct sroce_packet expect_response(u8 opcode, u32 psn)
{
	struct incoming in;

	do {
		cable_await(&in);
	} while (!(in.pkt.info.traits & SROCE_IS_RESPONSE));
	check_equal(in.pkt.opcode, opcode);
	check_equal(in.pkt.psn, psn & PSN_MASK);
	return in.pkt;
}

static u32 expect_ack(u32 psn, u8 syndrome)
{
	struct sroce_packet ack = expect_response(SROCE_ACKNOWLEDGE, psn);

	check_equal(ack.syndrome, syndrome);
	return ack.msn;
}

/* A duplicate's ACK shows that the subject has seen all that came before. */
static void catch_up(void)
{
	burst_add(&burst, SROCE_SEND_ONLY, rq_psn - 1, 0);
	cable_send(&burst, 0);
	expect_ack(rq_psn - 1, SROCE_ACK_NO_CREDITS);
}

static void await_sent(u32 psns)
{
	double since = seconds_now();

	while (subject_query().sq_psn != ((sq_psn + psns) & PSN_MASK))
		keep_waiting(since, "the requests to leave");
}

static void expect_unmoved(void)
{
	struct ibv_wc wc;

	catch_up();
	check_equal(qp_state(&subject.host), IBV_QPS_RTS);
	check_equal(ibv_poll_cq(subject.host.send_cq, 1, &wc), 0);
	check_equal(ibv_poll_cq(subject.host.recv_cq, 1, &wc), 0);
}

/* Packets that differ only in their PSNs, from packet @from of the cargo on. */
static void add_train(u8 opcode, u32 first_psn, u32 from, u32 count)
{
	for (u32 i = from; i < from + count; i++) {
		burst_add(&burst, opcode, first_psn + i, MTU);
		burst.packets[burst.count - 1].payload = cargo + i * MTU;
	}
}

static void expect_cargo(struct ibv_sge piece, u32 from, u32 length)
{
	check_same_bytes(pointer_to(piece.addr), cargo + from, length);
	arena_allow_change(pointer_to(piece.addr), length);
}

static void begin_write(struct ibv_sge target)
{
	add_train(SROCE_WRITE_FIRST, rq_psn, 0, 1);
	aim(&burst.packets[0].pkt, target);
	cable_send(&burst, 0);
}

/* The WRITE has room for eight packets and @spare bytes. */
static void write_train_overruns(int spare)
{
	struct ibv_sge target = area_piece(WRITABLE, 3001, 8 * MTU + spare);
	u32 taken = spare ? 8 : 7;

	start_rc();
	begin_write(target);
	add_train(SROCE_WRITE_MIDDLE, rq_psn, 1, 12);
	cable_send(&burst, BATCHED);
	expect_ack(rq_psn + taken, SROCE_NAK_INVALID_REQUEST);
	expect_cargo(target, 0, taken * MTU);
}

static void train_asks_for_ack(void)
{
	struct ibv_sge target = area_piece(WRITABLE, 0, 20 * MTU);

	start_rc();
	begin_write(target);
	add_train(SROCE_WRITE_MIDDLE, rq_psn, 1, 8);
	burst.packets[4].pkt.ack_request = true;
	cable_send(&burst, BATCHED);
	expect_ack(rq_psn + 8, SROCE_ACK_NO_CREDITS);
	expect_cargo(target, 0, 9 * MTU);
}

static void train_skips_a_psn(void)
{
	struct ibv_sge target = area_piece(WRITABLE, 0, 20 * MTU);

	start_rc();
	begin_write(target);
	add_train(SROCE_WRITE_MIDDLE, rq_psn, 1, 4);
	add_train(SROCE_WRITE_MIDDLE, rq_psn, 6, 4);
	cable_send(&burst, BATCHED);
	expect_ack(rq_psn + 5, SROCE_NAK_SEQUENCE);
	expect_cargo(target, 0, 5 * MTU);
}

static void train_has_a_bad_icrc(void)
{
	struct ibv_sge target = area_piece(WRITABLE, 0, 20 * MTU);

	start_rc();
	begin_write(target);
	add_train(SROCE_WRITE_MIDDLE, rq_psn, 1, 8);
	burst.packets[4].bad_icrc = true;
	cable_send(&burst, BATCHED | SAME_ID);
	expect_ack(rq_psn + 5, SROCE_NAK_SEQUENCE);
	expect_cargo(target, 0, 5 * MTU);
}

static void send_train_overruns(void)
{
	struct ibv_sge list[] = { area_piece(RECEIVES, 9000, 3 * MTU + 7),
				  area_piece(RECEIVES, 100, 5 * MTU) };

	start_rc();
	subject_post_receive(list, COUNT(list));
	add_train(SROCE_SEND_FIRST, rq_psn, 0, 1);
	add_train(SROCE_SEND_MIDDLE, rq_psn, 1, 12);
	cable_send(&burst, BATCHED);
	expect_ack(rq_psn + 8, SROCE_NAK_INVALID_REQUEST);
	completion_expect(subject.host.recv_cq, 0, IBV_WC_LOC_LEN_ERR);
	expect_cargo(list[0], 0, list[0].length);
	expect_cargo(list[1], list[0].length, 8 * MTU - list[0].length);
}

/* Responses are placed by their PSNs, so any opcode of theirs will do. */
static void train_over_two_reads(int opcode)
{
	struct ibv_sge first = area_piece(SINKS, 9000, 5 * MTU);
	struct ibv_sge second = area_piece(SINKS, 100, 4 * MTU + 8);

	start_rc();
	post(IBV_WR_RDMA_READ, first);
	post(IBV_WR_RDMA_READ, second);
	await_sent(10);
	add_train(opcode, sq_psn, 0, 12);
	cable_send(&burst, BATCHED);
	completion_expect(subject.host.send_cq, 0, IBV_WC_SUCCESS);
	completion_expect(subject.host.send_cq, 1, IBV_WC_BAD_RESP_ERR);
	expect_cargo(first, 0, 5 * MTU);
	expect_cargo(second, 5 * MTU, 4 * MTU);
}

static void train_of_short_responses(int length)
{
	start_rc();
	post(IBV_WR_RDMA_READ, area_piece(SINKS, 0, 8 * MTU));
	await_sent(8);
	for (int i = 0; i < 8; i++)
		burst_add(&burst, SROCE_READ_RESPONSE_MIDDLE, sq_psn + i,
			  length);
	cable_send(&burst, BATCHED);
	completion_expect(subject.host.send_cq, 0, IBV_WC_BAD_RESP_ERR);
}

/* Only the packet of an empty message may be empty. */
static void empty_last_packet(void)
{
	struct ibv_sge buffer = area_piece(RECEIVES, 0, 4 * MTU);

	start_rc();
	subject_post_receive(&buffer, 1);
	add_train(SROCE_SEND_FIRST, rq_psn, 0, 1);
	burst_add(&burst, SROCE_SEND_LAST, rq_psn + 1, 0);
	cable_send(&burst, 0);
	expect_ack(rq_psn + 1, SROCE_NAK_INVALID_REQUEST);
	expect_cargo(buffer, 0, MTU);
}

/* They neither fail the request that they name, nor settle those before it. */
static void reserved_syndromes(void)
{
	static const u8 reserved[] = { 0x40, 0x5f, 0x65, 0x7f, 0x80, 0xe0 };

	start_rc();
	post(IBV_WR_SEND, area_piece(SOURCES, 0, 8));
	post(IBV_WR_SEND, area_piece(SOURCES, 0, 8));
	await_sent(2);
	for (u32 i = 0; i < COUNT(reserved); i++)
		add_ack(&burst, sq_psn + 1, reserved[i]);
	expect_unmoved();
	add_ack(&burst, sq_psn + 1, SROCE_ACK_NO_CREDITS);
	cable_send(&burst, 0);
	completion_expect(subject.host.send_cq, 0, IBV_WC_SUCCESS);
	completion_expect(subject.host.send_cq, 1, IBV_WC_SUCCESS);
}

static void response_with_a_nak(int opcode)
{
	bool read = opcode == SROCE_READ_RESPONSE_ONLY;

	start_rc();
	post(read ? IBV_WR_RDMA_READ : IBV_WR_ATOMIC_FETCH_AND_ADD,
	     area_piece(SINKS, 0, 8));
	await_sent(1);
	burst_add(&burst, opcode, sq_psn, read ? 8 : 0)->syndrome =
		SROCE_NAK_REMOTE_ACCESS;
	expect_unmoved();
}

static void stranger_is_ignored(void)
{
	struct ibv_sge buffer = area_piece(RECEIVES, 0, MTU);
	long long before = host_counter(&server, "wrong_peer");

	start_rc();
	subject_post_receive(&buffer, 1);
	post(IBV_WR_RDMA_READ, area_piece(SINKS, 0, 8));
	await_sent(1);
	add_message(&burst, SROCE_OP_WRITE, 0, rq_psn,
		    area_piece(WRITABLE, 0, 8));
	burst_add(&burst, SROCE_SEND_ONLY, rq_psn + 1, 8);
	add_responses(&burst, sq_psn, 8);
	add_ack(&burst, sq_psn, SROCE_NAK_REMOTE_ACCESS);
	burst_add(&burst, SROCE_CNP, 0, SROCE_CNP_LEN);
	cable_send(&burst, FROM_STRANGER);
	expect_unmoved();
	check_equal(host_counter(&server, "wrong_peer") - before, 5);
}

/* The batch is executed before any response leaves, and closes the window. */
static void source_revoked(void)
{
	struct ibv_sge buffer = area_piece(RECEIVES, 0, 12);

	start_rc();
	subject_bind_window();
	completion_expect(subject.host.send_cq, 0, IBV_WC_SUCCESS);
	subject_post_receive(&buffer, 1);
	aim(burst_add(&burst, SROCE_READ_REQUEST, rq_psn, 0),
	    area_piece(READABLE, 0, 8));
	aim(burst_add(&burst, SROCE_READ_REQUEST, rq_psn + 1, 0),
	    area_piece(WINDOW, 0, 8));
	aim(burst_add(&burst, SROCE_READ_REQUEST, rq_psn + 2, 0),
	    area_piece(READABLE, 0, 8));
	add_message(&burst, SROCE_OP_SEND, SROCE_HAS_IETH, rq_psn + 3, buffer);
	arena_allow_change(pointer_to(buffer.addr), buffer.length);
	cable_send(&burst, BATCHED);
	check_equal(expect_response(SROCE_READ_RESPONSE_ONLY, rq_psn).msn, 1);
	/* A NAK counts only the messages before the one that it refuses. */
	check_equal(expect_ack(rq_psn + 1, SROCE_NAK_REMOTE_ACCESS), 1);
	qp_await_state(&subject.host, IBV_QPS_ERR);
}

static u32 write_nothing(u32 psn, u32 acked_psn)
{
	add_message(&burst, SROCE_OP_WRITE, 0, psn, area_piece(WRITABLE, 0, 0));
	cable_send(&burst, 0);
	return expect_ack(acked_psn, SROCE_ACK_NO_CREDITS);
}

/* rxe would complete a request that an ACK names, though it has no response. */
static void ack_names_no_response(void)
{
	struct ibv_sge word = area_piece(ATOMIC, 0, 8);

	start_rc();
	check_equal(write_nothing(rq_psn, rq_psn), 1);
	check_equal(write_nothing(rq_psn + 1, rq_psn + 1), 2);

	aim(burst_add(&burst, SROCE_READ_REQUEST, rq_psn + 2, 0),
	    area_piece(READABLE, 0, 2 * MTU));
	cable_send(&burst, 0);
	expect_response(SROCE_READ_RESPONSE_FIRST, rq_psn + 2);
	expect_response(SROCE_READ_RESPONSE_LAST, rq_psn + 3);
	check_equal(write_nothing(rq_psn, rq_psn + 1), 2);

	arena_allow_change(pointer_to(word.addr), word.length);
	aim(burst_add(&burst, SROCE_FETCH_ADD, rq_psn + 4, 0), word);
	cable_send(&burst, 0);
	expect_response(SROCE_ATOMIC_ACKNOWLEDGE, rq_psn + 4);
	check_equal(write_nothing(rq_psn, rq_psn + 1), 2);

	check_equal(write_nothing(rq_psn + 5, rq_psn + 5), 5);
	check_equal(write_nothing(rq_psn, rq_psn + 5), 5);
}

/* A peer that goes back is sent no ACK that is older than its response. */
static void response_replaces_ack(void)
{
	start_rc();
	for (int i = 0; i < 2; i++) {
		add_message(&burst, SROCE_OP_WRITE, 0, rq_psn,
			    area_piece(WRITABLE, 0, 0));
		aim(burst_add(&burst, SROCE_READ_REQUEST, rq_psn + 1, 0),
		    area_piece(READABLE, 0, MTU));
		cable_send(&burst, BATCHED);
		expect_response(SROCE_READ_RESPONSE_ONLY, rq_psn + 1);
	}
	/* Longer than an ACK is held. */
	usleep(20000);
	write_nothing(rq_psn + 2, rq_psn + 2);
}

/* Work that failed has left no PSNs behind for the next to fall into. */
static void uc_after_send_error(int flags)
{
	struct ibv_sge source = area_piece(SOURCES, 0, 40);
	struct incoming in;

	start(IBV_QPT_UC, IBV_MTU_256);
	subject_fail_send_queue();
	completion_expect(subject.host.send_cq, 0, IBV_WC_LOC_PROT_ERR);
	qp_move(&subject.host, IBV_QPS_RTS);
	subject_post_send(&(struct ibv_send_wr){ .opcode = IBV_WR_SEND,
						 .send_flags = flags,
						 .sg_list = &source,
						 .num_sge = 1 });
	completion_expect(subject.host.send_cq, 1, IBV_WC_SUCCESS);
	cable_await(&in);
	check_equal(in.pkt.opcode, SROCE_SERVICE_UC | SROCE_SEND_ONLY);
	check_equal(in.pkt.psn, sq_psn);
	check_equal(in.pkt.payload_len, source.length);
	check_same_bytes(in.payload, pointer_to(source.addr), source.length);
}

/* The gap in front of them is never filled. */
static void early_packets_are_bounded(void)
{
	long long before = host_counter(&server, "rx_overruns");
	u32 room = EARLY_BYTES_PER_QP / SROCE_MAX_PAYLOAD, sent = 0;
	long long dropped;
	double since;

	start(IBV_QPT_RC, IBV_MTU_4096);
	while (sent < room + room / 8) {
		while (burst.count < 14)
			burst_add(&burst, SROCE_WRITE_MIDDLE, rq_psn + ++sent,
				  SROCE_MAX_PAYLOAD);
		cable_send(&burst, BATCHED);
	}
	expect_ack(rq_psn, SROCE_NAK_SEQUENCE);
	catch_up();
	dropped = host_counter(&server, "rx_overruns") - before;
	check(sent - dropped <= room, "%lld were kept", sent - dropped);
	transfer_run_each_opcode(3000);

	since = seconds_now();
	while (host_counter(&server, "rx_overruns") - before != sent)
		keep_waiting(since, "the rest to be given up");
}

const struct test_case rules[] = {
	CASE_WITH("write_train_takes_the_end", write_train_overruns, 0),
	CASE_WITH("write_train_overruns", write_train_overruns, 1),
	CASE(train_asks_for_ack),
	CASE(train_skips_a_psn),
	CASE(train_has_a_bad_icrc),
	CASE(send_train_overruns),
	CASE_WITH("train_of_middles", train_over_two_reads,
		  SROCE_READ_RESPONSE_MIDDLE),
	CASE_WITH("train_of_firsts", train_over_two_reads,
		  SROCE_READ_RESPONSE_FIRST),
	CASE_WITH("train_of_short_responses", train_of_short_responses, 8),
	CASE_WITH("train_of_empty_responses", train_of_short_responses, 0),
	CASE(empty_last_packet),
	CASE(reserved_syndromes),
	CASE_WITH("read_response_with_a_nak", response_with_a_nak,
		  SROCE_READ_RESPONSE_ONLY),
	CASE_WITH("atomic_response_with_a_nak", response_with_a_nak,
		  SROCE_ATOMIC_ACKNOWLEDGE),
	CASE(stranger_is_ignored),
	CASE(source_revoked),
	CASE(ack_names_no_response),
	CASE(response_replaces_ack),
	CASE(early_packets_are_bounded),
	CASE_WITH("uc_after_send_error", uc_after_send_error, 0),
	CASE_WITH("uc_inline_after_send_error", uc_after_send_error,
		  IBV_SEND_INLINE),
	{},
};

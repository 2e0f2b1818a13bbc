// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Unreliable datagrams. These need a path that loses nothing. */

#include <netinet/ip.h>

#include "harness.h"

#define BURST 32
/* With the UDP header, the BTH, the DETH and the ICRC. */
#define UDP_LENGTH_OF_100 (8 + 12 + 8 + 100 + 4)

static void connect_ud(void)
{
	setup.type = IBV_QPT_UD;
	setup.mtu = client.port.active_mtu;
	pair_connect();
}

static void sizes(int opcode)
{
	connect_ud();
	for (__u32 length = 0; length <= 4; length++) {
		transfer_run(opcode, length);
		transfer_run(opcode, mtu_bytes(setup.mtu) - length);
	}
}

static void burst(void)
{
	static struct transfer t[BURST];

	connect_ud();
	for (int i = 0; i < BURST; i++) {
		transfer_init(&t[i], IBV_WR_SEND, 301);
		transfer_post_recv(&t[i]);
		if (i)
			t[i - 1].send.next = &t[i].send;
	}
	transfer_post_send(t);
	for (int i = 0; i < BURST; i++)
		transfer_complete(&t[i]);
}

/* An IPv4 header takes the second half of the GRH's place. */
static void check_ipv4_header(const __u8 *grh)
{
	struct iphdr ip;

	memcpy(&ip, grh + GRH_BYTES - sizeof(ip), sizeof(ip));
	check_equal(ip.version, 4);
	check_equal(ip.protocol, IPPROTO_UDP);
	check_equal(ntohs(ip.tot_len), sizeof(ip) + UDP_LENGTH_OF_100);
	check_same_bytes((__u8 *)&ip.saddr, client.gid.raw + 12, 4);
	check_same_bytes((__u8 *)&ip.daddr, server.gid.raw + 12, 4);
}

static void grh_addresses(void)
{
	struct ibv_ah_attr reply;
	struct transfer t;
	struct ibv_grh grh;
	struct ibv_wc wc;

	connect_ud();
	transfer_init(&t, IBV_WR_SEND, 100);
	transfer_post(&t);
	wc = transfer_await_recv(&t);
	transfer_model(&t);
	memcpy(&grh, pointer_to(t.remote[0].addr), sizeof(grh));
	if (options.ipv6) {
		check_equal(ntohl(grh.version_tclass_flow) >> 28, 6);
		check_equal(ntohs(grh.paylen), UDP_LENGTH_OF_100);
		check_same_bytes(grh.sgid.raw, client.gid.raw, 16);
		check_same_bytes(grh.dgid.raw, server.gid.raw, 16);
	} else {
		check_ipv4_header((__u8 *)&grh);
	}

	/* This is how programs find the way back. */
	check_equal(ibv_init_ah_from_wc(server.context, 1, &wc, &grh, &reply),
		    0);
	check_same_bytes(reply.grh.dgid.raw, client.gid.raw, 16);
	check_equal(reply.grh.sgid_index, server.gid_index);
}

/* The receive that the dropped datagram met must go to the next one. */
static void expect_drop(struct transfer *dropped)
{
	struct transfer good;

	transfer_init(&good, IBV_WR_SEND, 100);
	good.remote[0].length = GRH_BYTES + good.length;
	transfer_post_recv(&good);
	transfer_post_send(dropped);
	transfer_await_send(dropped);
	completion_expect_none(server.recv_cq);
	memory_check();
	transfer_post_send(&good);
	transfer_complete(&good);
}

static void wrong_qkey(void)
{
	struct transfer t;

	connect_ud();
	transfer_init(&t, IBV_WR_SEND, 100);
	t.send.wr.ud.remote_qkey = QKEY ^ 1;
	expect_drop(&t);
}

/* A Q_Key with the top bit set stands for the sending QP's own. */
static void own_qkey(void)
{
	struct transfer t;

	connect_ud();
	transfer_init(&t, IBV_WR_SEND, 100);
	t.send.wr.ud.remote_qkey = 1U << 31;
	transfer_finish(&t);
}

static void longer_than_receive(void)
{
	struct transfer t;

	connect_ud();
	transfer_init(&t, IBV_WR_SEND, 101);
	expect_drop(&t);
}

/* A send error stops the send queue alone, until the program restarts it. */
static void longer_than_mtu(void)
{
	struct transfer t, behind;

	connect_ud();
	transfer_init(&t, IBV_WR_SEND, mtu_bytes(setup.mtu) + 1);
	transfer_init(&behind, IBV_WR_SEND, 100);
	t.send.next = &behind.send;
	transfer_post_send(&t);
	transfer_send_ends(&t, IBV_WC_LOC_LEN_ERR);
	transfer_send_ends(&behind, IBV_WC_WR_FLUSH_ERR);
	check_equal(qp_state(&client), IBV_QPS_SQE);
	qp_move(&client, IBV_QPS_RTS);
	transfer_run(IBV_WR_SEND, 100);
}

static struct ibv_ah *connect_to_itself(void)
{
	struct ibv_ah_attr path = host_path(&server, server.gid);

	connect_ud();
	return check_made(ibv_create_ah(server.pd, &path));
}

/* Returns the sender's completion, which need not be a success. */
static struct ibv_wc send_to_itself(struct transfer *t, struct ibv_ah *ah)
{
	struct ibv_send_wr *bad;
	struct ibv_wc wc;

	transfer_init(t, IBV_WR_SEND, 1000);
	t->local[0] = memory_take(&server, t->length);
	t->send.wr.ud.ah = ah;
	transfer_post_recv(t);
	check_equal(ibv_post_send(server.qp, &t->send, &bad), 0);
	wc = completion_await(server.send_cq);
	check_equal(wc.wr_id, t->send.wr_id);
	return wc;
}

static void to_itself(void)
{
	struct ibv_ah *ah = connect_to_itself();
	struct transfer t;
	struct ibv_wc wc;

	check_equal(send_to_itself(&t, ah).status, IBV_WC_SUCCESS);
	wc = completion_expect(server.recv_cq, t.recv.wr_id, IBV_WC_SUCCESS);
	check_equal(wc.src_qp, server.qp->qp_num);
	memory_accept(t.remote[0].addr, GRH_BYTES);
	transfer_model(&t);
	memory_check();
	check_equal(ibv_destroy_ah(ah), 0);
}

/* The QP fails while it is sending, and still completes each WQE once. */
static void overrun_by_itself(void)
{
	struct transfer t;
	struct ibv_ah *ah;

	setup.recv_cq_size = 1;
	ah = connect_to_itself();
	for (int i = 0; i <= server.recv_cq->cqe; i++)
		send_to_itself(&t, ah);
	qp_await_state(&server, IBV_QPS_ERR);
	completion_expect_none(server.send_cq);
	memory_accept((uintptr_t)server.memory.bytes, server.memory.size);
	check_equal(ibv_destroy_ah(ah), 0);
}

const struct test_case ud_cases[] = {
	CASE_WITH("send", sizes, IBV_WR_SEND),
	CASE_WITH("send_imm", sizes, IBV_WR_SEND_WITH_IMM),
	CASE(burst),
	CASE(grh_addresses),
	CASE(wrong_qkey),
	CASE(own_qkey),
	CASE(longer_than_receive),
	CASE(longer_than_mtu),
	CASE(to_itself),
	CASE(overrun_by_itself),
	{},
};

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Makes the QP under test, takes it to a state, and gives it work. */

#include <fcntl.h>

#include "packets.h"

struct subject subject;
static struct host *const host = &subject.host;

/* The harness reads "setup", which otherwise describes the healthy pair. */
static void swap_setups(void)
{
	struct setup other = setup;

	setup = subject.setup;
	subject.setup = other;
}

static u8 service_of(enum ibv_qp_type type)
{
	switch (type) {
	case IBV_QPT_RC:
		return SROCE_SERVICE_RC;
	case IBV_QPT_UC:
		return SROCE_SERVICE_UC;
	case IBV_QPT_UD:
		return SROCE_SERVICE_UD;
	default:
		return SROCE_SERVICE_XRC;
	}
}

static struct ibv_cq *create_cq(void)
{
	return check_made(
		ibv_create_cq(host->context, 2 * QUEUE_DEPTH, host, NULL, 0));
}

static void create_xrc_target(void)
{
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = IBV_QPT_XRC_RECV,
		.comp_mask = IBV_QP_INIT_ATTR_XRCD,
	};

	if (!server.xrcd)
		server.xrcd = xrcd_open(&server);
	attr.xrcd = server.xrcd;
	host->send_cq = create_cq();
	host->recv_cq = create_cq();
	host->srq = xrc_srq_create(server.xrcd, host->pd, host->recv_cq);
	host->qp = check_made(ibv_create_qp_ex(host->context, &attr));
	subject.srqn = xrc_srq_number(host->srq);
}

void subject_create(bool shared_receives)
{
	*host = server;
	host->qp = NULL;
	subject.peer_qpn++;
	subject.service = service_of(subject.setup.type);
	subject.mtu = mtu_bytes(subject.setup.mtu);
	subject.sends_posted = 0;
	subject.receives_posted = 0;
	subject.setup.signal_all = true;
	subject.setup.cap = (struct ibv_qp_cap){ QUEUE_DEPTH, QUEUE_DEPTH,
						 PIECES, PIECES, 64 };
	swap_setups();
	if (shared_receives)
		host->srq = check_made(
			srq_try_create(host->pd, QUEUE_DEPTH, PIECES));
	if (setup.type == IBV_QPT_XRC_RECV)
		create_xrc_target();
	else
		qp_create(host);
	swap_setups();
}

/* From RESET to INIT, RTR or RTS. */
void subject_reach(enum ibv_qp_state state)
{
	struct ibv_qp peer_qp = { .qp_num = subject.peer_qpn };
	struct host peer = { .qp = &peer_qp, .gid = cable_peer_gid() };

	swap_setups();
	qp_init(host);
	if (state >= IBV_QPS_RTR)
		check_equal(qp_try_rtr(host, &peer), 0);
	/* A small step, so that both directions may be about to wrap. */
	setup.psn ^= 16;
	if (state >= IBV_QPS_RTS)
		check_equal(qp_try_rts(host), 0);
	swap_setups();
}

struct ibv_qp_attr subject_query(void)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	check_equal(ibv_query_qp(host->qp, &attr,
				 IBV_QP_STATE | IBV_QP_RQ_PSN | IBV_QP_SQ_PSN,
				 &init),
		    0);
	return attr;
}

void subject_post_send(struct ibv_send_wr *wr)
{
	struct ibv_send_wr *bad;

	wr->wr_id = subject.sends_posted++;
	if (subject.service == SROCE_SERVICE_UD) {
		wr->wr.ud.ah = host->ah;
		wr->wr.ud.remote_qpn = subject.peer_qpn;
	}
	check_equal(ibv_post_send(host->qp, wr, &bad), 0);
}

void subject_post_receive(struct ibv_sge *list, int count)
{
	struct ibv_recv_wr *bad, wr = {
		.wr_id = subject.receives_posted++,
		.sg_list = list,
		.num_sge = count,
	};

	check_equal(host->srq ? ibv_post_srq_recv(host->srq, &wr, &bad) :
				ibv_post_recv(host->qp, &wr, &bad),
		    0);
}

void subject_bind_window(void)
{
	struct area *area = &areas[WINDOW];
	struct ibv_send_wr wr = {
		.opcode = IBV_WR_BIND_MW,
		.bind_mw.bind_info = { area->mr, area->iova, area->length,
				       IBV_ACCESS_REMOTE_READ },
	};

	subject.window = check_made(ibv_alloc_mw(host->pd, IBV_MW_TYPE_2));
	area->key = ibv_inc_rkey(subject.window->rkey);
	area->remote_access = IBV_ACCESS_REMOTE_READ;
	wr.bind_mw.mw = subject.window;
	wr.bind_mw.rkey = area->key;
	subject_post_send(&wr);
}

/* Takes an unreliable QP from RTS to SQE. */
void subject_fail_send_queue(void)
{
	struct ibv_sge source = area_piece(DEREGISTERED, 0, 100);

	subject_post_send(&(struct ibv_send_wr){
		.opcode = IBV_WR_SEND, .sg_list = &source, .num_sge = 1 });
	qp_await_state(host, IBV_QPS_SQE);
}

static void discard_events(void)
{
	int fd = host->context->async_fd;
	struct ibv_async_event event;

	check_equal(fcntl(fd, F_SETFL, O_NONBLOCK), 0);
	while (!ibv_get_async_event(host->context, &event))
		ibv_ack_async_event(&event);
}

void subject_destroy(void)
{
	discard_events();
	qp_destroy(host);
	if (host->srq)
		check_equal(ibv_destroy_srq(host->srq), 0);
	if (subject.window)
		check_equal(ibv_dealloc_mw(subject.window), 0);
	subject.window = NULL;
	areas[WINDOW].remote_access = 0;
	arena_check();
}

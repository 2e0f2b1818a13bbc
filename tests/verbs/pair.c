// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creates a QP on each host as "setup" says, and takes it through its states. */

#include "harness.h"

#define RNR_TIMER_5_MS 18

struct setup setup = {
	.type = IBV_QPT_RC,
	.cap = {
		.max_send_wr = 64,
		.max_recv_wr = 64,
		.max_send_sge = 1,
		.max_recv_sge = 1,
	},
	.memory_size = 256 * KIB,
	.mtu = IBV_MTU_1024,
	.access = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ,
	/* A second: an emulated CPU can stall for longer than the usual 67 ms. */
	.ack_timeout = 18,
	.retry_count = 7,
	.rnr_retry = RNR_RETRY_FOREVER,
	.reads_in_flight = 4,
};

static struct ibv_cq *cq_create(struct host *host, int size)
{
	return check_made(
		ibv_create_cq(host->context, size, host, host->channel, 0));
}

void qp_destroy(struct host *host)
{
	if (!host->qp)
		return;
	check_equal(ibv_destroy_qp(host->qp), 0);
	check_equal(ibv_destroy_cq(host->send_cq), 0);
	check_equal(ibv_destroy_cq(host->recv_cq), 0);
	if (host->ah)
		check_equal(ibv_destroy_ah(host->ah), 0);
	host->qp = NULL;
	host->ah = NULL;
}

static void qp_create(struct host *host)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = setup.type,
		.cap = setup.cap,
		.sq_sig_all = setup.signal_all,
	};

	qp_destroy(host);
	if (!host->memory.bytes)
		memory_create(host, setup.memory_size);
	/* A device may round a queue's size up. */
	host->send_cq = cq_create(host, 2 * setup.cap.max_send_wr);
	host->recv_cq = cq_create(host, setup.recv_cq_size ?:
						2 * (int)setup.cap.max_recv_wr);
	attr.send_cq = host->send_cq;
	attr.recv_cq = host->recv_cq;
	host->qp = check_made(ibv_create_qp(host->pd, &attr));
	host->cap = attr.cap;
}

/* The attributes that a transition needs for this type of QP. */
static int mask_for(int connected, int datagram)
{
	return IBV_QP_STATE | (setup.type == IBV_QPT_UD ? datagram : connected);
}

void qp_init(struct host *host)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = 1,
		.qp_access_flags = setup.access,
		.qkey = QKEY,
	};
	int mask = IBV_QP_PKEY_INDEX | IBV_QP_PORT |
		   mask_for(IBV_QP_ACCESS_FLAGS, IBV_QP_QKEY);

	check_equal(ibv_modify_qp(host->qp, &attr, mask), 0);
}

/* The directions differ, so that mixing the two PSNs up cannot pass. */
static __u32 first_psn(const struct host *sender)
{
	return sender == &client ? setup.psn : setup.psn ^ 0x5a5a5a;
}

int qp_try_rtr(struct host *host, const struct host *peer)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_RTR,
		.path_mtu = setup.mtu,
		.dest_qp_num = peer->qp->qp_num,
		.rq_psn = first_psn(peer),
		.max_dest_rd_atomic = setup.reads_in_flight,
		.min_rnr_timer = RNR_TIMER_5_MS,
		.ah_attr.is_global = 1,
		.ah_attr.port_num = 1,
		.ah_attr.grh.dgid = peer->gid,
		.ah_attr.grh.sgid_index = host->gid_index,
		.ah_attr.grh.hop_limit = 64,
	};
	int rc = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
		 IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;

	if (setup.type == IBV_QPT_UD && !host->ah)
		host->ah = check_made(ibv_create_ah(host->pd, &attr.ah_attr));
	return ibv_modify_qp(host->qp, &attr, mask_for(rc, 0));
}

int qp_try_rts(struct host *host)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_RTS,
		.sq_psn = first_psn(host),
		.timeout = setup.ack_timeout,
		.retry_cnt = setup.retry_count,
		.rnr_retry = setup.rnr_retry,
		.max_rd_atomic = setup.reads_in_flight,
	};
	int rc = IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
		 IBV_QP_MAX_QP_RD_ATOMIC;

	return ibv_modify_qp(host->qp, &attr, IBV_QP_SQ_PSN | mask_for(rc, 0));
}

void qp_move(struct host *host, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { .qp_state = state };

	check_equal(ibv_modify_qp(host->qp, &attr, IBV_QP_STATE), 0);
}

enum ibv_qp_state qp_state(const struct host *host)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	check_equal(ibv_query_qp(host->qp, &attr, IBV_QP_STATE, &init), 0);
	return attr.qp_state;
}

void qp_await_state(const struct host *host, enum ibv_qp_state state)
{
	double since = seconds_now();

	while (qp_state(host) != state)
		keep_waiting(since, "the QP to change its state");
}

/* Replaces any earlier pair with a new one, in RESET. */
void pair_create(void)
{
	qp_create(&client);
	qp_create(&server);
}

/* From RESET to RTS. */
void pair_start(void)
{
	qp_init(&client);
	qp_init(&server);
	check_equal(qp_try_rtr(&client, &server), 0);
	check_equal(qp_try_rtr(&server, &client), 0);
	check_equal(qp_try_rts(&client), 0);
	check_equal(qp_try_rts(&server), 0);
}

void pair_connect(void)
{
	pair_create();
	pair_start();
}

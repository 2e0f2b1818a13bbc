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
	.mr_access = FULL_ACCESS | IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_MW_BIND,
	.mtu = IBV_MTU_1024,
	.access = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC,
	/* A second: an emulated CPU can stall for longer than the usual 67 ms. */
	.ack_timeout = 18,
	.retry_count = 7,
	.rnr_retry = RNR_RETRY_FOREVER,
	.reads_in_flight = 4,
};

static struct ibv_cq *cq_create(struct host *host, int size)
{
	struct ibv_cq_init_attr_ex attr = {
		.cqe = size,
		.cq_context = host,
		.channel = host->channel,
		.wc_flags = IBV_WC_EX_WITH_BYTE_LEN | IBV_WC_EX_WITH_IMM |
			    IBV_WC_EX_WITH_QP_NUM | IBV_WC_EX_WITH_SRC_QP |
			    IBV_WC_EX_WITH_COMPLETION_TIMESTAMP |
			    IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK,
		.comp_mask =
			IBV_CQ_INIT_ATTR_MASK_FLAGS |
			(setup.cqs_in_domain ? IBV_CQ_INIT_ATTR_MASK_PD : 0),
		.flags = setup.cq_flags,
		.parent_domain = host->pd,
	};

	if (setup.timestamps || setup.cq_flags || setup.cqs_in_domain)
		return ibv_cq_ex_to_cq(
			check_made(ibv_create_cq_ex(host->context, &attr)));
	return check_made(
		ibv_create_cq(host->context, size, host, host->channel, 0));
}

void qp_destroy(struct host *host)
{
	bool target;

	if (!host->qp)
		return;
	target = host->qp->qp_type == IBV_QPT_XRC_RECV;
	check_equal(ibv_destroy_qp(host->qp), 0);
	if (target) {
		check_equal(ibv_destroy_srq(host->srq), 0);
		host->srq = NULL;
	}
	check_equal(ibv_destroy_cq(host->send_cq), 0);
	check_equal(ibv_destroy_cq(host->recv_cq), 0);
	if (host->ah)
		check_equal(ibv_destroy_ah(host->ah), 0);
	host->qp = NULL;
	host->ah = NULL;
}

static void create_xrc_target(struct host *host)
{
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = IBV_QPT_XRC_RECV,
		.comp_mask = IBV_QP_INIT_ATTR_XRCD,
	};

	if (!host->xrcd)
		host->xrcd = xrcd_open(host);
	attr.xrcd = host->xrcd;
	host->srq = xrc_srq_create(host->xrcd, host->pd, host->recv_cq);
	host->qp = check_made(ibv_create_qp_ex(host->context, &attr));
}

void qp_create(struct host *host)
{
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = setup.type,
		.cap = setup.cap,
		.sq_sig_all = setup.signal_all,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = host->pd,
	};

	qp_destroy(host);
	if (!host->memory.bytes)
		memory_create(host, setup.memory_size);
	/* A device may round a queue's size up. */
	host->send_cq = cq_create(host, 2 * setup.cap.max_send_wr);
	host->recv_cq = cq_create(host, setup.recv_cq_size ?:
						2 * (int)setup.cap.max_recv_wr);
	if (setup.type == IBV_QPT_XRC_SEND && host == &server) {
		create_xrc_target(host);
		return;
	}
	attr.send_cq = host->send_cq;
	attr.recv_cq = host->recv_cq;
	attr.srq = host->srq;
	if (setup.wr_api) {
		attr.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
		attr.send_ops_flags = post_operations(setup.type);
	}
	host->qp = check_made(ibv_create_qp_ex(host->context, &attr));
	host->cap = attr.cap;
}

void qp_swap(struct host *host, struct spare_qp *spare)
{
	struct spare_qp own = { host->send_cq, host->recv_cq, host->qp,
				host->ah };

	host->send_cq = spare->send_cq;
	host->recv_cq = spare->recv_cq;
	host->qp = spare->qp;
	host->ah = spare->ah;
	*spare = own;
}

/* The attributes that a transition needs for this type of QP. */
static int mask_for(int connected, int reliable, int datagram)
{
	if (setup.type == IBV_QPT_UD)
		return IBV_QP_STATE | datagram;
	return IBV_QP_STATE | connected |
	       (setup.type == IBV_QPT_UC ? 0 : reliable);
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
		   mask_for(IBV_QP_ACCESS_FLAGS, 0, IBV_QP_QKEY);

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
		.ah_attr = host_path(host, peer->gid),
	};
	int path = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
		   IBV_QP_RQ_PSN;
	int rc = IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;

	if (setup.type == IBV_QPT_UD && !host->ah)
		host->ah = check_made(ibv_create_ah(host->pd, &attr.ah_attr));
	return ibv_modify_qp(host->qp, &attr, mask_for(path, rc, 0));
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

	return ibv_modify_qp(host->qp, &attr,
			     IBV_QP_SQ_PSN | mask_for(0, rc, 0));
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

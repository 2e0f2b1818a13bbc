// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Makes a trial's QP, connects it to the peer's, and takes its completions. */

#include <endian.h>
#include <errno.h>
#include <poll.h>
#include <string.h>

#include "qp.h"

#define MAX_24_BITS 0xffffff
#define HOP_LIMIT 64
/* 134 ms, so that a QP gives up after about a second. */
#define ACK_TIMEOUT 15
#define RETRIES 7
/* Receives are posted first, so an RNR NAK is a fault. 7 would be for ever. */
#define RNR_RETRIES 6
#define RNR_TIMER 12

static bool create_cq(struct trial *trial)
{
	struct ibv_context *context = trial->session->device.context;

	trial->events = ibv_create_comp_channel(context);
	if (trial->events)
		trial->cq = ibv_create_cq(context, 2 * QUEUE_DEPTH, NULL,
					  trial->events, 0);
	return trial->cq ||
	       end_trial(trial, FAILED, "ibv_create_cq: %s", strerror(errno));
}

static bool create_qp(struct trial *trial, enum ibv_qp_type type)
{
	const struct session *session = trial->session;
	struct ibv_qp_init_attr attr = {
		.send_cq = trial->cq,
		.recv_cq = trial->cq,
		.cap = { .max_send_wr = QUEUE_DEPTH,
			 .max_recv_wr = QUEUE_DEPTH,
			 .max_send_sge = 1,
			 .max_recv_sge = 1 },
		.qp_type = type,
		.sq_sig_all = 1,
	};
	bool absent;

	/* bnxt_re's provider refuses a type without setting it. */
	errno = EOPNOTSUPP;
	trial->qp = ibv_create_qp(session->device.pd, &attr);
	if (trial->qp)
		return true;
	/* Drivers do not agree on how to refuse a type. sroce has them all. */
	absent = type != IBV_QPT_RC && errno != ENOMEM && errno != EAGAIN &&
		 strcmp(session->hellos[session->me].facts[FACT_DRIVER],
			"sroce");
	return end_trial(trial, absent ? UNSUPPORTED : FAILED,
			 "ibv_create_qp: %s", strerror(errno));
}

static bool exchange_qps(struct trial *trial)
{
	struct channel *channel = &trial->session->channel;
	const struct ibv_mr *mr = trial->session->device.mr;
	struct qp_message *peer = &trial->peer;
	struct qp_message mine = {
		.address = htobe64((uintptr_t)mr->addr),
		.rkey = htobe32(mr->rkey),
		.qpn = htobe32(trial->qp->qp_num),
	};

	if (!exchange(channel, MESSAGE_QP, &mine, peer, sizeof(mine)))
		return false;
	peer->address = be64toh(peer->address);
	peer->rkey = be32toh(peer->rkey);
	peer->qpn = be32toh(peer->qpn);
	/* 0 and 1 are for management, and the last is for multicast. */
	return (peer->qpn > 1 && peer->qpn < MAX_24_BITS) ||
	       break_channel(channel, "the peer sent a wrong QP number");
}

/* Those of every state; each change picks its own with a mask. */
static struct ibv_qp_attr attributes_of(const struct trial *trial)
{
	const struct session *session = trial->session;
	const struct device *device = &session->device;
	/* The PSNs wrap early in every long trial. */
	uint32_t psn = MAX_24_BITS - session->qps_made;
	struct ibv_qp_attr attr = {
		.port_num = device->gid.port_num,
		.qp_access_flags = trial->qp->qp_type == IBV_QPT_RC ?
					   device->remote_access :
					   IBV_ACCESS_REMOTE_WRITE,
		.qkey = QKEY,
		.path_mtu = IBV_MTU_256,
		.dest_qp_num = trial->peer.qpn,
		.rq_psn = psn,
		.sq_psn = psn,
		.max_rd_atomic = session->read_depth,
		.max_dest_rd_atomic = session->read_depth,
		.min_rnr_timer = RNR_TIMER,
		.timeout = ACK_TIMEOUT,
		.retry_cnt = RETRIES,
		.rnr_retry = RNR_RETRIES,
		.ah_attr = { .is_global = 1,
			     .port_num = device->gid.port_num,
			     .grh.sgid_index = device->gid.gid_index,
			     .grh.hop_limit = HOP_LIMIT },
	};

	while (mtu_bytes(attr.path_mtu) < session->mtu)
		attr.path_mtu++;
	memcpy(&attr.ah_attr.grh.dgid,
	       session->hellos[other_end(session->me)].gid,
	       sizeof(attr.ah_attr.grh.dgid));
	return attr;
}

#define INIT_MASK (IBV_QP_PKEY_INDEX | IBV_QP_PORT)
#define PATH_MASK \
	(IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN)

static const struct change {
	enum ibv_qp_state state;
	const char *verb;
	int masks[IBV_QPT_UD + 1];
} changes[] = {
	{ IBV_QPS_INIT,
	  "ibv_modify_qp to INIT",
	  { [IBV_QPT_RC] = INIT_MASK | IBV_QP_ACCESS_FLAGS,
	    [IBV_QPT_UC] = INIT_MASK | IBV_QP_ACCESS_FLAGS,
	    [IBV_QPT_UD] = INIT_MASK | IBV_QP_QKEY } },
	{ IBV_QPS_RTR,
	  "ibv_modify_qp to RTR",
	  { [IBV_QPT_RC] = PATH_MASK | IBV_QP_MAX_DEST_RD_ATOMIC |
			   IBV_QP_MIN_RNR_TIMER,
	    [IBV_QPT_UC] = PATH_MASK } },
	{ IBV_QPS_RTS,
	  "ibv_modify_qp to RTS",
	  { [IBV_QPT_RC] = IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
			   IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC,
	    [IBV_QPT_UC] = IBV_QP_SQ_PSN,
	    [IBV_QPT_UD] = IBV_QP_SQ_PSN } },
};

static void connect_qp(struct trial *trial)
{
	struct ibv_qp_attr attr = attributes_of(trial);
	enum ibv_qp_type type = trial->qp->qp_type;

	for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
		int mask = IBV_QP_STATE | changes[i].masks[type];

		attr.qp_state = changes[i].state;
		if (!verb_worked(trial, changes[i].verb,
				 ibv_modify_qp(trial->qp, &attr, mask)))
			return;
	}
	if (type != IBV_QPT_UD)
		return;
	trial->ah = ibv_create_ah(trial->qp->pd, &attr.ah_attr);
	if (!trial->ah)
		end_trial(trial, FAILED, "ibv_create_ah: %s", strerror(errno));
}

bool open_qp(struct trial *trial, enum ibv_qp_type type)
{
	trial->session->qps_made++;
	if (create_cq(trial))
		create_qp(trial, type);
	if (!agree(trial))
		return false;
	if (exchange_qps(trial))
		connect_qp(trial);
	return agree(trial);
}

void close_qp(struct trial *trial)
{
	if (trial->qp)
		ibv_destroy_qp(trial->qp);
	if (trial->ah)
		ibv_destroy_ah(trial->ah);
	if (trial->cq)
		ibv_destroy_cq(trial->cq);
	if (trial->events)
		ibv_destroy_comp_channel(trial->events);
}

/* It sleeps, since a software device may need this CPU. Returns as polling does. */
static int poll_until(struct trial *trial, struct ibv_wc *wc, int64_t deadline)
{
	struct ibv_cq *cq;
	void *context;
	int count;

	while (!(count = ibv_poll_cq(trial->cq, 1, wc))) {
		if (ibv_req_notify_cq(trial->cq, 0))
			return -1;
		/* One may have come before the CQ was armed. */
		count = ibv_poll_cq(trial->cq, 1, wc);
		if (count || !wait_for_fd(trial->events->fd, POLLIN, deadline))
			break;
		if (ibv_get_cq_event(trial->events, &cq, &context))
			return -1;
		ibv_ack_cq_events(cq, 1);
	}
	return count;
}

bool await_completion(struct trial *trial, struct ibv_wc *wc, int64_t deadline)
{
	int count = poll_until(trial, wc, deadline);

	if (count < 0)
		return end_trial(trial, FAILED, "the CQ cannot be polled");
	if (!count)
		return end_trial(trial, FAILED, "no completion in %g seconds",
				 trial->session->timeout_ms / 1000.0);
	return wc->status == IBV_WC_SUCCESS ||
	       end_trial(trial, FAILED, "%s (status %d, vendor's error 0x%x)",
			 ibv_wc_status_str(wc->status), wc->status,
			 wc->vendor_err);
}

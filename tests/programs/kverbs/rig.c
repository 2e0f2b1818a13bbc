// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Makes and removes a case's objects, and waits for its completions. */

#include <linux/delay.h>
#include <linux/slab.h>
#include <rdma/ib_cache.h>

#include "rig.h"

#define PORT 1
#define DEPTH 8
#define PATIENCE (30 * HZ)

/* Keeps a new object in the rig, or gives the error that came in its place. */
#define KEEP(member, created)              \
	({                                 \
		void *object = (created);  \
		if (!IS_ERR(object))       \
			(member) = object; \
		PTR_ERR_OR_ZERO(object);   \
	})

bool rig_expect(struct rig *rig, bool holds, const char *text,
		const char *function, int line)
{
	if (!holds) {
		pr_err("sroce_kverbs: %s:%d: not %s\n", function, line, text);
		rig->failed = true;
	}
	return holds;
}

static void count_notification(struct ib_cq *cq, void *context)
{
	struct rig *rig = context;

	atomic_inc(&rig->notifications);
}

static struct ib_cq *create_cq(struct rig *rig)
{
	struct ib_cq_init_attr attr = { .cqe = DEPTH };

	return ib_create_cq(rig->pd->device, count_notification, NULL, rig,
			    &attr);
}

static struct ib_srq *create_srq(struct rig *rig)
{
	struct ib_srq_init_attr init = {
		.attr = { .max_wr = DEPTH, .max_sge = 1 },
	};

	return ib_create_srq(rig->pd, &init);
}

static struct ib_qp *create_qp(struct rig *rig)
{
	struct ib_qp_init_attr init = {
		.qp_type = IB_QPT_RC,
		.send_cq = rig->send_cq,
		.recv_cq = rig->recv_cq,
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.cap.max_send_wr = DEPTH,
		.cap.max_recv_wr = DEPTH,
		.cap.max_send_sge = 1,
		.cap.max_recv_sge = 1,
	};

	return ib_create_qp(rig->pd, &init);
}

static int find_own_address(struct rig *rig, u32 gid_index)
{
	union ib_gid gid;
	int err = rdma_query_gid(rig->pd->device, PORT, gid_index, &gid);

	if (err)
		return err;
	rig->ah_attr.type = RDMA_AH_ATTR_TYPE_ROCE;
	rdma_ah_set_port_num(&rig->ah_attr, PORT);
	rdma_ah_set_grh(&rig->ah_attr, &gid, 0, gid_index, 64, 0);
	return 0;
}

static int move_qp(struct rig *rig, enum ib_qp_state state, int mask)
{
	struct ib_qp_attr attr = {
		.qp_state = state,
		.port_num = PORT,
		.qp_access_flags = IB_ACCESS_REMOTE_READ,
		.ah_attr = rig->ah_attr,
		.path_mtu = IB_MTU_1024,
		.dest_qp_num = rig->qp->qp_num,
		.max_rd_atomic = 1,
		.max_dest_rd_atomic = 1,
		.timeout = 18,
		.retry_cnt = 7,
	};

	return ib_modify_qp(rig->qp, &attr, IB_QP_STATE | mask);
}

static int connect_qp(struct rig *rig)
{
	int init = IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS;
	int rtr = IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
		  IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER;
	int rts = IB_QP_SQ_PSN | IB_QP_TIMEOUT | IB_QP_RETRY_CNT |
		  IB_QP_RNR_RETRY | IB_QP_MAX_QP_RD_ATOMIC;

	return move_qp(rig, IB_QPS_INIT, init)	     ?:
		       move_qp(rig, IB_QPS_RTR, rtr) ?:
		       move_qp(rig, IB_QPS_RTS, rts);
}

int rig_open(struct rig *rig, struct ib_device *device, u32 gid_index)
{
	int err;

	rig->memory = kcalloc(RIG_PAGES, PAGE_SIZE, GFP_KERNEL);
	if (!rig->memory)
		return -ENOMEM;
	err = KEEP(rig->pd, ib_alloc_pd(device, 0));
	err = err ?: KEEP(rig->send_cq, create_cq(rig));
	err = err ?: KEEP(rig->recv_cq, create_cq(rig));
	err = err ?: KEEP(rig->srq, create_srq(rig));
	err = err ?: KEEP(rig->qp, create_qp(rig));
	err = err   ?:
		      KEEP(rig->mr, ib_alloc_mr(rig->pd, IB_MR_TYPE_SG_GAPS,
						RIG_MR_PIECES));
	return err ?: find_own_address(rig, gid_index) ?: connect_qp(rig);
}

void rig_close(struct rig *rig)
{
	if (rig->qp)
		ib_destroy_qp(rig->qp);
	if (rig->mr)
		ib_dereg_mr(rig->mr);
	if (rig->srq)
		ib_destroy_srq(rig->srq);
	if (rig->recv_cq)
		ib_destroy_cq(rig->recv_cq);
	if (rig->send_cq)
		ib_destroy_cq(rig->send_cq);
	if (rig->pd)
		ib_dealloc_pd(rig->pd);
	kfree(rig->memory);
}

/* A device with no DMA takes kernel addresses, so nothing needs mapping. */
struct ib_sge rig_sge(const struct rig *rig, u32 offset, u32 length)
{
	return (struct ib_sge){ (uintptr_t)rig->memory + offset, length,
				rig->pd->local_dma_lkey };
}

struct ib_wc rig_complete(struct rig *rig, struct ib_cq *cq, u64 wr_id)
{
	unsigned long deadline = jiffies + PATIENCE;
	struct ib_wc wc = {};

	while (!rig->failed && !ib_poll_cq(cq, 1, &wc)) {
		EXPECT(rig, time_before(jiffies, deadline));
		usleep_range(1000, 2000);
	}
	if (!rig->failed) {
		EXPECT(rig, wc.status == IB_WC_SUCCESS);
		EXPECT(rig, wc.wr_id == wr_id && wc.qp == rig->qp);
	}
	return wc;
}

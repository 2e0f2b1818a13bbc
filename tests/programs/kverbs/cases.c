// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What consumers in Linux expect of the verbs, and no program can observe. */

#include <linux/random.h>

#include "rig.h"

#define PIECE 1000
#define SKIP 7
#define LAST_PAGE ((RIG_PAGES - 1) * PAGE_SIZE)

/* RDS compares bad_wr with what it stored, and NFS with its first request. */
static void success_leaves_bad_wr(struct rig *rig)
{
	struct ib_recv_wr recvs[] = { { .next = &recvs[1] }, {} };
	struct ib_send_wr sends[] = {
		{ .opcode = IB_WR_SEND, .next = &sends[1] },
		{ .opcode = IB_WR_SEND },
	};
	const struct ib_recv_wr *bad_recv = NULL, *bad_shared = NULL;
	const struct ib_send_wr *bad_send = NULL;

	EXPECT(rig, !ib_post_recv(rig->qp, recvs, &bad_recv));
	EXPECT(rig, !ib_post_srq_recv(rig->srq, recvs, &bad_shared));
	EXPECT(rig, !ib_post_send(rig->qp, sends, &bad_send));
	EXPECT(rig, !bad_recv);
	EXPECT(rig, !bad_shared);
	EXPECT(rig, !bad_send);
}

/* What comes before the refused request is carried out, and nothing after. */
static void refusal_names_the_request(struct rig *rig)
{
	struct ib_recv_wr recvs[] = { { .wr_id = 1, .next = &recvs[1] },
				      { .num_sge = 99, .next = &recvs[2] },
				      { .wr_id = 3 } };
	struct ib_send_wr sends[] = {
		{ .opcode = IB_WR_SEND, .wr_id = 1, .next = &sends[1] },
		{ .opcode = IB_WR_LSO, .next = &sends[2] },
		{ .opcode = IB_WR_SEND, .wr_id = 3 },
	};
	const struct ib_recv_wr *bad_recv = NULL, *bad_shared = NULL;
	const struct ib_send_wr *bad_send = NULL;

	EXPECT(rig, ib_post_recv(rig->qp, recvs, &bad_recv));
	EXPECT(rig, ib_post_srq_recv(rig->srq, recvs, &bad_shared));
	EXPECT(rig, ib_post_send(rig->qp, sends, &bad_send));
	EXPECT(rig, bad_recv == &recvs[1] && bad_shared == &recvs[1]);
	EXPECT(rig, bad_send == &sends[1]);

	recvs[2].wr_id = 4;
	sends[2].wr_id = 4;
	EXPECT(rig, !ib_post_recv(rig->qp, &recvs[2], NULL));
	EXPECT(rig, !ib_post_send(rig->qp, &sends[2], NULL));
	rig_complete(rig, rig->recv_cq, 1);
	rig_complete(rig, rig->recv_cq, 4);
	rig_complete(rig, rig->send_cq, 1);
	rig_complete(rig, rig->send_cq, 4);
}

/* The MR is offered a piece of each of some pages, one more than it takes. */
static void map_pieces(struct rig *rig)
{
	struct scatterlist list[RIG_MR_PIECES + 1], *sg;
	unsigned int offset = SKIP;
	int i;

	sg_init_table(list, ARRAY_SIZE(list));
	for_each_sg(list, sg, ARRAY_SIZE(list), i) {
		sg_dma_address(sg) = rig_sge(rig, i * PAGE_SIZE, 0).addr;
		sg_dma_len(sg) = PIECE;
	}
	EXPECT(rig, ib_map_mr_sg(rig->mr, list, ARRAY_SIZE(list), &offset,
				 PAGE_SIZE) == RIG_MR_PIECES);
	EXPECT(rig, !offset);
	EXPECT(rig, rig->mr->iova == rig_sge(rig, SKIP, 0).addr);
	EXPECT(rig, rig->mr->length == RIG_MR_PIECES * PIECE - SKIP);
}

/* @wr has whatever else the caller wants in the request. */
static void register_with_new_key(struct rig *rig, struct ib_send_wr wr)
{
	struct ib_reg_wr reg = { .wr = wr, .mr = rig->mr };

	ib_update_fast_reg_key(rig->mr, ib_inc_rkey(rig->mr->rkey));
	reg.wr.opcode = IB_WR_REG_MR;
	reg.key = rig->mr->rkey;
	reg.access = IB_ACCESS_REMOTE_READ;
	EXPECT(rig, !ib_post_send(rig->qp, &reg.wr, NULL));
	EXPECT(rig, rig_complete(rig, rig->send_cq, 0).opcode == IB_WC_REG_MR);
}

static void read_pieces(struct rig *rig)
{
	struct ib_sge sge = rig_sge(rig, LAST_PAGE + SKIP, rig->mr->length);
	struct ib_rdma_wr read = {
		.wr.opcode = IB_WR_RDMA_READ,
		.wr.sg_list = &sge,
		.wr.num_sge = 1,
		.remote_addr = rig->mr->iova,
		.rkey = rig->mr->rkey,
	};
	u8 *copy = rig->memory + LAST_PAGE;
	int i;

	get_random_bytes(rig->memory, RIG_MR_PIECES * PAGE_SIZE);
	memcpy(copy, rig->memory, SKIP);
	EXPECT(rig, !ib_post_send(rig->qp, &read.wr, NULL));
	EXPECT(rig, rig_complete(rig, rig->send_cq, 0).byte_len == sge.length);
	for (i = 0; i < RIG_MR_PIECES; i++)
		EXPECT(rig, !memcmp(copy + i * PIECE,
				    rig->memory + i * PAGE_SIZE, PIECE));
}

/* NFS and SMC choose their own IOVA after mapping, and RDS chooses zero. */
static void region_is_reused(struct rig *rig)
{
	static const u64 iovas[] = { 0, 0xabcd00000123 };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(iovas); i++) {
		map_pieces(rig);
		rig->mr->iova = iovas[i];
		register_with_new_key(rig, (struct ib_send_wr){});
		read_pieces(rig);
	}
}

/* NVMe and NFS skip their own invalidation if the completion reports one. */
static void remote_invalidation_is_reported(struct rig *rig)
{
	struct ib_sge from = rig_sge(rig, 0, PIECE);
	struct ib_sge to = rig_sge(rig, LAST_PAGE, PAGE_SIZE);
	struct ib_recv_wr recv = { .sg_list = &to, .num_sge = 1 };
	struct ib_send_wr send = { .opcode = IB_WR_SEND_WITH_INV,
				   .sg_list = &from,
				   .num_sge = 1 };
	struct ib_wc wc;

	map_pieces(rig);
	register_with_new_key(rig, (struct ib_send_wr){});
	send.ex.invalidate_rkey = rig->mr->rkey;
	EXPECT(rig, !ib_post_recv(rig->qp, &recv, NULL));
	EXPECT(rig, !ib_post_send(rig->qp, &send, NULL));
	wc = rig_complete(rig, rig->recv_cq, 0);
	EXPECT(rig, wc.opcode == IB_WC_RECV && wc.byte_len == PIECE);
	EXPECT(rig, wc.wc_flags == IB_WC_WITH_INVALIDATE);
	EXPECT(rig, wc.ex.invalidate_rkey == rig->mr->rkey);
}

/* A request that was last used for an inline SEND now only changes a key. */
static void key_changes_ignore_stale_data(struct rig *rig)
{
	struct ib_sge sge = rig_sge(rig, 0, PAGE_SIZE);
	struct ib_send_wr wr = { .send_flags = IB_SEND_INLINE,
				 .sg_list = &sge,
				 .num_sge = 1 };

	map_pieces(rig);
	register_with_new_key(rig, wr);
	wr.opcode = IB_WR_LOCAL_INV;
	wr.ex.invalidate_rkey = rig->mr->rkey;
	EXPECT(rig, !ib_post_send(rig->qp, &wr, NULL));
	EXPECT(rig,
	       rig_complete(rig, rig->send_cq, 0).opcode == IB_WC_LOCAL_INV);
}

static void send_nothing(struct rig *rig, unsigned int flags)
{
	struct ib_send_wr send = { .opcode = IB_WR_SEND, .send_flags = flags };
	struct ib_recv_wr recv = {};

	EXPECT(rig, !ib_post_recv(rig->qp, &recv, NULL));
	EXPECT(rig, !ib_post_send(rig->qp, &send, NULL));
}

/* A receive has completed, and raised any event, once its SEND has completed. */
static void arming_reports_missed_events(struct rig *rig)
{
	int arm = IB_CQ_SOLICITED | IB_CQ_REPORT_MISSED_EVENTS;

	EXPECT(rig, ib_req_notify_cq(rig->recv_cq, arm) == 0);
	send_nothing(rig, 0);
	rig_complete(rig, rig->send_cq, 0);
	EXPECT(rig, atomic_read(&rig->notifications) == 0);
	EXPECT(rig, ib_req_notify_cq(rig->recv_cq, arm) > 0);
	EXPECT(rig, ib_req_notify_cq(rig->recv_cq, IB_CQ_SOLICITED) == 0);

	send_nothing(rig, IB_SEND_SOLICITED);
	send_nothing(rig, IB_SEND_SOLICITED);
	rig_complete(rig, rig->send_cq, 0);
	rig_complete(rig, rig->send_cq, 0);
	EXPECT(rig, atomic_read(&rig->notifications) == 1);
}

/* A busy machine may outlast the period, and the event is then due anyway. */
static void events_are_moderated(struct rig *rig)
{
	ktime_t due = ktime_add_us(ktime_get(), U16_MAX);
	int sent;

	EXPECT(rig, !rdma_set_cq_moderation(rig->recv_cq, 3, U16_MAX));
	EXPECT(rig, !ib_req_notify_cq(rig->recv_cq, IB_CQ_NEXT_COMP));
	for (sent = 0; sent < 3; sent++) {
		EXPECT(rig, !atomic_read(&rig->notifications) ||
				    ktime_after(ktime_get(), due));
		send_nothing(rig, 0);
		rig_complete(rig, rig->send_cq, 0);
	}
	EXPECT(rig, atomic_read(&rig->notifications) == 1);
}

/* ib_free_cq() could not cope with an event after that. */
static void held_event_ends_with_the_qp(struct rig *rig)
{
	EXPECT(rig, !rdma_set_cq_moderation(rig->recv_cq, 3, U16_MAX));
	EXPECT(rig, !ib_req_notify_cq(rig->recv_cq, IB_CQ_NEXT_COMP));
	send_nothing(rig, 0);
	rig_complete(rig, rig->send_cq, 0);
	ib_destroy_qp(rig->qp);
	rig->qp = NULL;
	EXPECT(rig, atomic_read(&rig->notifications) == 1);
}

/* It needs no packet, and so it completes as soon as the QP looks at it. */
static void post_invalidation(struct rig *rig)
{
	struct ib_send_wr wr = { .opcode = IB_WR_LOCAL_INV };

	map_pieces(rig);
	register_with_new_key(rig, (struct ib_send_wr){});
	wr.ex.invalidate_rkey = rig->mr->rkey;
	EXPECT(rig, !ib_req_notify_cq(rig->send_cq, IB_CQ_NEXT_COMP));
	EXPECT(rig, !ib_post_send(rig->qp, &wr, NULL));
}

/* NVMe's target posts its last response, and disconnects at once. */
static void post_comes_before_disconnect(struct rig *rig)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };

	post_invalidation(rig);
	EXPECT(rig, !ib_modify_qp(rig->qp, &attr, IB_QP_STATE));
	rig_complete(rig, rig->send_cq, 0);
}

static void post_comes_before_destruction(struct rig *rig)
{
	post_invalidation(rig);
	ib_destroy_qp(rig->qp);
	rig->qp = NULL;
	EXPECT(rig, atomic_read(&rig->notifications) == 1);
}

/* SRP, the MAD layer and the CM call these under their own spinlocks. */
static void verbs_work_with_interrupts_off(struct rig *rig)
{
	unsigned long flags;
	struct ib_wc wc;
	struct ib_ah *ah;

	local_irq_save(flags);
	map_pieces(rig);
	EXPECT(rig, !ib_poll_cq(rig->send_cq, 1, &wc));
	EXPECT(rig, !ib_req_notify_cq(rig->send_cq, IB_CQ_NEXT_COMP));
	send_nothing(rig, 0);
	ah = rdma_create_ah(rig->pd, &rig->ah_attr, 0);
	if (EXPECT(rig, !IS_ERR(ah)))
		rdma_destroy_ah(ah, 0);
	EXPECT(rig, irqs_disabled());
	local_irq_restore(flags);
	rig_complete(rig, rig->send_cq, 0);
}

static void address_handle_is_queried(struct rig *rig)
{
	struct rdma_ah_attr given = rig->ah_attr, found;
	struct ib_ah *ah;

	rdma_ah_set_sl(&given, 5);
	given.grh.traffic_class = 104;
	given.grh.flow_label = 0x12345;
	ah = rdma_create_ah(rig->pd, &given, RDMA_CREATE_AH_SLEEPABLE);
	if (!EXPECT(rig, !IS_ERR(ah)))
		return;
	/* Like the MAD layer, bring a structure that is not cleared. */
	memset(&found, 0xff, sizeof(found));
	EXPECT(rig, !rdma_query_ah(ah, &found));
	EXPECT(rig, found.type == given.type && found.ah_flags == IB_AH_GRH);
	EXPECT(rig, found.sl == 5 && found.port_num == given.port_num);
	EXPECT(rig, !memcmp(&found.grh.dgid, &given.grh.dgid, 16));
	EXPECT(rig, found.grh.sgid_index == given.grh.sgid_index);
	EXPECT(rig, found.grh.traffic_class == 104);
	EXPECT(rig, found.grh.flow_label == 0x12345);
	/* The caller is given no reference, so it would not release one. */
	EXPECT(rig, !found.grh.sgid_attr);
	rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
}

#define CASE(function) { #function, function }

const struct rig_case rig_cases[] = {
	CASE(success_leaves_bad_wr),
	CASE(refusal_names_the_request),
	CASE(region_is_reused),
	CASE(remote_invalidation_is_reported),
	CASE(key_changes_ignore_stale_data),
	CASE(arming_reports_missed_events),
	CASE(events_are_moderated),
	CASE(held_event_ends_with_the_qp),
	CASE(post_comes_before_disconnect),
	CASE(post_comes_before_destruction),
	CASE(verbs_work_with_interrupts_off),
	CASE(address_handle_is_queried),
	{},
};

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Lays our operations out as the loaded release of libibverbs expects them. */

#include "layout.h"
#include "plugin.h"
#include "release.h"

#define SROCE_LIB_QP_EX 0x2
#define SROCE_LIB_WITH_FLUSH (1 << 11)
#define SROCE_LIB_WITH_ATOMIC_WRITE (1 << 12)

/* The table is alphabetical, so a new verb moves all that come after it. */
static const struct {
	unsigned char release;
	unsigned char before; /* this slot of the oldest release */
} sroce_lib_insertions[] = {
	{ 59, 2 },  { 59, 25 }, { 59, 69 }, { 62, 39 }, { 62, 61 }, { 64, 1 },
	{ 64, 39 }, { 65, 14 }, { 65, 30 }, { 65, 45 }, { 65, 45 }, { 65, 58 },
	{ 65, 58 }, { 65, 65 }, { 65, 66 }, { 65, 72 }, { 65, 73 }, {},
};

/* Where this release has what the oldest had in that slot. */
static unsigned int slot_index(unsigned int oldest)
{
	unsigned int moved = oldest;

	for (size_t i = 0; sroce_lib_insertions[i].release; i++)
		moved += sroce_lib_insertions[i].release <= sroce_lib_release &&
			 sroce_lib_insertions[i].before <= oldest;
	return moved;
}

void sroce_lib_context_set_verbs(struct verbs_context *context,
				 const struct sroce_verbs *verbs)
{
	void *slots[SROCE_LIB_SLOTS] = {};

	slots[slot_index(0)] = verbs->advise_mr;
	slots[slot_index(2)] = verbs->alloc_mw;
	slots[slot_index(4)] = verbs->alloc_parent_domain;
	slots[slot_index(5)] = verbs->alloc_pd;
	slots[slot_index(6)] = verbs->alloc_td;
	slots[slot_index(9)] = verbs->attach_mcast;
	slots[slot_index(10)] = verbs->bind_mw;
	slots[slot_index(11)] = verbs->close_xrcd;
	slots[slot_index(13)] = verbs->create_ah;
	slots[slot_index(15)] = verbs->create_cq;
	slots[slot_index(16)] = verbs->create_cq_ex;
	slots[slot_index(19)] = verbs->create_qp;
	slots[slot_index(20)] = verbs->create_qp_ex;
	slots[slot_index(22)] = verbs->create_srq;
	slots[slot_index(23)] = verbs->create_srq_ex;
	slots[slot_index(25)] = verbs->dealloc_mw;
	slots[slot_index(26)] = verbs->dealloc_pd;
	slots[slot_index(27)] = verbs->dealloc_td;
	slots[slot_index(28)] = verbs->dereg_mr;
	slots[slot_index(29)] = verbs->destroy_ah;
	slots[slot_index(31)] = verbs->destroy_cq;
	slots[slot_index(34)] = verbs->destroy_qp;
	slots[slot_index(36)] = verbs->destroy_srq;
	slots[slot_index(38)] = verbs->detach_mcast;
	slots[slot_index(39)] = verbs->free_context;
	slots[slot_index(41)] = verbs->get_srq_num;
	slots[slot_index(43)] = verbs->import_mr;
	slots[slot_index(44)] = verbs->import_pd;
	slots[slot_index(45)] = verbs->modify_cq;
	slots[slot_index(47)] = verbs->modify_qp;
	slots[slot_index(48)] = verbs->modify_qp_rate_limit;
	slots[slot_index(49)] = verbs->modify_srq;
	slots[slot_index(51)] = verbs->open_qp;
	slots[slot_index(52)] = verbs->open_xrcd;
	slots[slot_index(53)] = verbs->poll_cq;
	slots[slot_index(54)] = verbs->post_recv;
	slots[slot_index(55)] = verbs->post_send;
	slots[slot_index(57)] = verbs->post_srq_recv;
	slots[slot_index(58)] = verbs->query_device_ex;
	slots[slot_index(60)] = verbs->query_port;
	slots[slot_index(61)] = verbs->query_qp;
	slots[slot_index(62)] = verbs->query_qp_data_in_order;
	slots[slot_index(63)] = verbs->query_rt_values;
	slots[slot_index(64)] = verbs->query_srq;
	slots[slot_index(67)] = verbs->reg_dmabuf_mr;
	slots[slot_index(68)] = verbs->reg_mr;
	slots[slot_index(69)] = verbs->req_notify_cq;
	slots[slot_index(70)] = verbs->rereg_mr;
	slots[slot_index(71)] = verbs->resize_cq;
	slots[slot_index(74)] = verbs->unimport_mr;
	slots[slot_index(75)] = verbs->unimport_pd;
	verbs_set_ops(context, slots);
}

/* The library has left a mark in its last field, and only zeros follow that. */
struct ibv_context *sroce_lib_context_public(struct verbs_context *context)
{
	void **end = (void *)context + SROCE_LIB_CONTEXT_SIZE;

	while (end[-1] != __VERBS_ABI_IS_EXTENDED)
		end--;
	return (struct ibv_context *)end - 1;
}

uint64_t sroce_lib_missing_send_ops(void)
{
	return (sroce_lib_release < 44 ? SROCE_LIB_WITH_ATOMIC_WRITE : 0) |
	       (sroce_lib_release < 45 ? SROCE_LIB_WITH_FLUSH : 0);
}

void sroce_lib_qp_extend(struct sroce_lib_qp *qp,
			 sroce_lib_atomic_write_fn *atomic_write,
			 sroce_lib_flush_fn *flush)
{
	if (sroce_lib_release < 44) {
		qp->until_43.extensions |= SROCE_LIB_QP_EX;
	} else if (sroce_lib_release < 45) {
		qp->in_44.wr_atomic_write = atomic_write;
		qp->in_44.own.extensions |= SROCE_LIB_QP_EX;
	} else {
		qp->since_45.wr_atomic_write = atomic_write;
		qp->since_45.wr_flush = flush;
		qp->since_45.own.extensions |= SROCE_LIB_QP_EX;
	}
}

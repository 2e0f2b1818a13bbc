// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Extended completion queues: ibv_start_poll() and its kin. */

#include "cq.h"
#include "cq_ex.h"

#define SROCE_WC_FIELDS                                                \
	(IBV_WC_STANDARD_FLAGS | IBV_WC_EX_WITH_COMPLETION_TIMESTAMP | \
	 IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK)

#define SROCE_CQ_INIT_ATTRS \
	(IBV_CQ_INIT_ATTR_MASK_FLAGS | IBV_CQ_INIT_ATTR_MASK_PD)

static struct sroce_cq *sroce_cq_of(struct ibv_cq_ex *ex)
{
	return to_sroce_cq(ibv_cq_ex_to_cq(ex));
}

static int sroce_poll_next(struct ibv_cq_ex *ex)
{
	struct sroce_cq *cq = sroce_cq_of(ex);
	int err = sroce_cq_take(cq, &cq->current);

	if (err)
		return err;
	ex->wr_id = cq->current.wr_id;
	ex->status = cq->current.status;
	return 0;
}

static void sroce_poll_end(struct ibv_cq_ex *ex)
{
	sroce_ring_unlock(&sroce_cq_of(ex)->ring);
}

static int sroce_poll_start(struct ibv_cq_ex *ex, struct ibv_poll_cq_attr *attr)
{
	int err;

	if (unlikely(attr->comp_mask))
		return EINVAL;
	sroce_ring_lock(&sroce_cq_of(ex)->ring);
	err = sroce_poll_next(ex);
	if (err)
		sroce_poll_end(ex);
	return err;
}

#define SROCE_READER(type, field)                            \
	static type sroce_read_##field(struct ibv_cq_ex *ex) \
	{                                                    \
		return sroce_cq_of(ex)->current.field;       \
	}

SROCE_READER(enum ibv_wc_opcode, opcode)
SROCE_READER(uint32_t, byte_len)
SROCE_READER(__be32, imm)
SROCE_READER(uint32_t, qpn)
SROCE_READER(uint32_t, src_qpn)
SROCE_READER(unsigned int, flags)
SROCE_READER(uint8_t, header_type)
SROCE_READER(uint64_t, monotonic_time)
SROCE_READER(uint64_t, wallclock_time)

/* For the fields that mean nothing on this device. */
static uint32_t sroce_read_zero_word(struct ibv_cq_ex *ex)
{
	return 0;
}

static uint8_t sroce_read_zero_byte(struct ibv_cq_ex *ex)
{
	return 0;
}

struct ibv_cq_ex *sroce_cq_create_ex(struct ibv_context *context,
				     struct ibv_cq_init_attr_ex *init)
{
	struct ibv_cq_ex *ex;
	struct sroce_cq *cq;

	if (init->wc_flags & ~SROCE_WC_FIELDS ||
	    init->comp_mask & ~SROCE_CQ_INIT_ATTRS)
		return sroce_create_fail(NULL, EOPNOTSUPP);
	cq = sroce_cq_alloc(context, init);
	if (!cq)
		return NULL;

	ex = &cq->lib.ibv_ex;
	ex->start_poll = sroce_poll_start;
	ex->next_poll = sroce_poll_next;
	ex->end_poll = sroce_poll_end;
	ex->read_opcode = sroce_read_opcode;
	ex->read_byte_len = sroce_read_byte_len;
	ex->read_imm_data = sroce_read_imm;
	ex->read_qp_num = sroce_read_qpn;
	ex->read_src_qp = sroce_read_src_qpn;
	ex->read_wc_flags = sroce_read_flags;
	ex->read_completion_ts = sroce_read_monotonic_time;
	ex->read_completion_wallclock_ns = sroce_read_wallclock_time;
	ex->read_vendor_err = sroce_read_zero_word;
	ex->read_slid = sroce_read_zero_word;
	ex->read_sl = sroce_read_header_type;
	ex->read_dlid_path_bits = sroce_read_zero_byte;
	return ex;
}

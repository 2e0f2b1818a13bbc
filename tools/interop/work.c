// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Posts a step's work requests, and checks their completions. */

#include <endian.h>
#include <string.h>
#include <sys/param.h>

#include "qp.h"
#include "work.h"

#define VENDOR_BROADCOM 0x14e4

bool is_atomic(const struct operation *operation)
{
	return operation->opcode == IBV_WR_ATOMIC_CMP_AND_SWP ||
	       operation->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
}

/* In the wire's order. Its bytes differ, so that a swap would show. */
static uint32_t immediate_of(const struct trial *trial, uint32_t nth)
{
	return htobe32(0xa1b2c300 + (trial->session->steps_made << 8) + nth);
}

static struct ibv_sge sge_of(const struct trial *trial, const struct step *step,
			     uint32_t nth)
{
	return (struct ibv_sge){
		.addr = (uintptr_t)data_of(trial) + nth * step->size,
		.length = step->size,
		.lkey = trial->session->device.mr->lkey,
	};
}

static void aim_request(struct ibv_send_wr *wr, const struct trial *trial,
			const struct step *step)
{
	uint64_t address =
		trial->peer.address + GUARD_BYTES + wr->wr_id * step->size;

	if (is_datagram(trial)) {
		wr->wr.ud.ah = trial->ah;
		wr->wr.ud.remote_qpn = trial->peer.qpn;
		wr->wr.ud.remote_qkey = QKEY;
	} else if (is_atomic(step->operation)) {
		wr->wr.atomic.remote_addr = address;
		wr->wr.atomic.rkey = trial->peer.rkey;
		wr->wr.atomic.compare_add = step->compare_add;
		wr->wr.atomic.swap = step->swap;
	} else {
		wr->wr.rdma.remote_addr = address;
		wr->wr.rdma.rkey = trial->peer.rkey;
	}
}

static bool post_requests(struct trial *trial, const struct step *step)
{
	struct ibv_send_wr list[QUEUE_DEPTH], *bad;
	struct ibv_sge sges[QUEUE_DEPTH];

	for (uint32_t i = 0; i < step->count; i++) {
		uint32_t immediate = immediate_of(trial, i);

		sges[i] = sge_of(trial, step, i);
		list[i] = (struct ibv_send_wr){
			.wr_id = i,
			.next = i + 1 < step->count ? &list[i + 1] : NULL,
			.sg_list = &sges[i],
			/* To some NICs, an SGE of no bytes means 2 GiB. */
			.num_sge = step->size > 0,
			.opcode = step->operation->opcode,
		};
		memcpy(&list[i].imm_data, &immediate, sizeof(immediate));
		aim_request(&list[i], trial, step);
	}
	return verb_worked(trial, "ibv_post_send",
			   ibv_post_send(trial->qp, list, &bad));
}

static bool check_field(struct trial *trial, const char *field, uint64_t found,
			uint64_t wanted)
{
	return found == wanted ||
	       end_trial(trial, FAILED, "a completion's %s is %llu, not %llu",
			 field, (unsigned long long)found,
			 (unsigned long long)wanted);
}

static bool await_request(struct trial *trial, const struct step *step,
			  uint32_t nth, int64_t deadline)
{
	struct ibv_wc wc;

	return await_completion(trial, &wc, deadline) &&
	       check_field(trial, "wr_id", wc.wr_id, nth) &&
	       check_field(trial, "opcode", wc.opcode,
			   step->operation->completion);
}

/* Keeps the queue full until the time is up, and counts its draining too. */
static void measure_speed(struct trial *trial, const struct step *step)
{
	int64_t start = now_us(), end = deadline_in(trial->session->speed_ms);
	int64_t deadline = end + trial->session->timeout_ms * 1000LL;
	uint64_t posted = 0, done = 0, bits;

	do {
		uint64_t limit = now_us() < end ? done + QUEUE_DEPTH : 1;

		for (; posted < limit; posted++)
			if (!post_requests(trial, step))
				return;
		if (!await_request(trial, step, 0, deadline))
			return;
	} while (++done < posted);
	bits = done * step->size * 8;
	trial->outcome.kbit_per_s = bits * 1000 / MAX(now_us() - start, 1);
}

void make_requests(struct trial *trial, const struct step *step)
{
	int64_t deadline = deadline_in(trial->session->timeout_ms);

	if (step->timed)
		measure_speed(trial, step);
	else if (post_requests(trial, step))
		for (uint32_t i = 0; i < step->count; i++)
			if (!await_request(trial, step, i, deadline))
				break;
}

static bool is_write(const struct step *step)
{
	return step->operation->completion == IBV_WC_RDMA_WRITE;
}

void post_receives(struct trial *trial, const struct step *step)
{
	for (uint32_t i = 0; i < step->count; i++) {
		struct ibv_sge sge = sge_of(trial, step, i);
		struct ibv_recv_wr *bad, wr = { .wr_id = i, .sg_list = &sge };

		if (is_datagram(trial)) {
			sge.addr -= GRH_BYTES;
			sge.length += GRH_BYTES;
		}
		wr.num_sge = sge.length && !is_write(step);
		if (!verb_worked(trial, "ibv_post_recv",
				 ibv_post_recv(trial->qp, &wr, &bad)))
			return;
	}
}

/* bnxt_re's provider loses most of the top byte of a completion's src_qp. */
static bool check_source(struct trial *trial, const struct ibv_wc *wc)
{
	uint32_t vendor = trial->session->device.attr.vendor_id;
	uint32_t mask = vendor == VENDOR_BROADCOM ? 0xffff : UINT32_MAX;

	return check_field(trial, "src_qp", wc->src_qp & mask,
			   trial->peer.qpn & mask);
}

static bool check_receive(struct trial *trial, const struct step *step,
			  const struct ibv_wc *wc, uint32_t nth)
{
	bool has_immediate = wc->wc_flags & IBV_WC_WITH_IMM;
	uint32_t immediate;

	memcpy(&immediate, &wc->imm_data, sizeof(immediate));
	return check_field(trial, "wr_id", wc->wr_id, nth) &&
	       check_field(trial, "opcode", wc->opcode,
			   is_write(step) ? IBV_WC_RECV_RDMA_WITH_IMM :
					    IBV_WC_RECV) &&
	       check_field(trial, "byte_len", wc->byte_len,
			   step->size + is_datagram(trial) * GRH_BYTES) &&
	       check_field(trial, "IBV_WC_WITH_IMM", has_immediate,
			   step->operation->has_immediate) &&
	       (!has_immediate ||
		check_field(trial, "imm_data", be32toh(immediate),
			    be32toh(immediate_of(trial, nth)))) &&
	       (!is_datagram(trial) || check_source(trial, wc));
}

bool await_receives(struct trial *trial, const struct step *step)
{
	int64_t deadline = deadline_in(trial->session->timeout_ms);
	struct ibv_wc wc;

	for (uint32_t i = 0; i < step->count; i++)
		if (!await_completion(trial, &wc, deadline) ||
		    !check_receive(trial, step, &wc, i))
			return false;
	return true;
}

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Moves payload between packets and registered memory. */
#ifndef SROCE_QP_COPY_H
#define SROCE_QP_COPY_H

#include "pass.h"

/* Copies a scatter list out of a shared ring, and returns its length. */
static inline u64 sroce_copy_list(struct sroce_sge *list,
				  const struct sroce_sge *shared, u32 count)
{
	u64 length = 0;
	u32 i;

	for (i = 0; i < count; i++) {
		list[i].addr = READ_ONCE(shared[i].addr);
		list[i].length = READ_ONCE(shared[i].length);
		list[i].lkey = READ_ONCE(shared[i].lkey);
		length += list[i].length;
	}
	return length;
}

/*
 * These move @len bytes at the pass's cursor, whose list must have that many
 * left. They return false when a key does not allow it, or the memory is
 * absent: sroce_qp_is_paging() tells which. With no @rx, the payload is that
 * of the pass's loopback peer.
 */
bool sroce_copy_to_packet(struct sroce_pass *pass, u32 len);
bool sroce_copy_from_packet(struct sroce_pass *pass, struct sroce_rx *rx,
			    u32 len);
bool sroce_copy_end_of_write(struct sroce_pass *pass, struct sroce_rx *rx,
			     u32 len);
bool sroce_copy_from_buffer(struct sroce_pass *pass, const void *src, u32 len);

/* These two stay within the cursor's io_cleared bytes, so they cannot fail. */
void sroce_copy_from_device(struct sroce_pass *pass, void *dst, u32 len);
/* Places the payloads of @count packets in a row, which is not 0. */
void sroce_copy_to_device(struct sroce_pass *pass, const struct sroce_rx *rx,
			  const u8 *payload, u32 len, u32 count);
/* For a pass that has a deadline. If that has come, the pass winds up. */
void sroce_copy_check_device_time(struct sroce_pass *runner);

bool sroce_copy_to_loopback_peer(struct sroce_pass *pass, u32 len);

/* Runs @pkt's atomic on a word of a device, and returns what that held. */
u64 sroce_copy_device_atomic(struct sroce_pass *pass, struct sroce_piece word,
			     const struct sroce_packet *pkt, u64 operand);

void sroce_copy_read_back(struct sroce_qp *qp);

/* Before anybody is told of them, bytes written to a device have reached it. */
static inline void sroce_copy_flush_mmio(struct sroce_qp *qp)
{
	if (unlikely(qp->posted_byte))
		sroce_copy_read_back(qp);
}

void sroce_copy_seek_swqe(struct sroce_pass *pass, struct sroce_swqe *swqe,
			  u32 offset);
/* Appends the next part of that WQE's message, which is at @offset. */
bool sroce_copy_from_swqe(struct sroce_pass *pass, struct sroce_swqe *swqe,
			  u32 offset, u32 len);

#endif

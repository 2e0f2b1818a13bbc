/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Moves payload between packets and registered memory. */
#ifndef SROCE_TRANSPORT_COPY_H
#define SROCE_TRANSPORT_COPY_H

#include "qp.h"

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
 * of the pass's visitor.
 */
bool sroce_copy_to_packet(struct sroce_pass *pass, u32 len);
bool sroce_copy_from_packet(struct sroce_pass *pass, struct sroce_rx *rx,
			    u32 len);
bool sroce_copy_end_of_write(struct sroce_pass *pass, struct sroce_rx *rx,
			     u32 len);
bool sroce_copy_from_buffer(struct sroce_pass *pass, const void *src, u32 len);

bool sroce_copy_to_visitor(struct sroce_pass *pass, u32 len);

void sroce_copy_await_device(struct sroce_qp *qp);

/* Before anybody is told of them, bytes written to a device have reached it. */
static inline void sroce_copy_settle(struct sroce_qp *qp)
{
	if (unlikely(qp->posted.last))
		sroce_copy_await_device(qp);
}

/*
 * Just after @pkt has been placed: places the packets of its run that go on
 * from it with nothing new to check, at most @max and none that ends an element
 * of the list. Returns how many, and raises pkt->ack_request if one of them does.
 */
u32 sroce_copy_train(struct sroce_pass *pass, struct sroce_rx *rx,
		     struct sroce_packet *pkt, u32 max);

void sroce_copy_seek_work(struct sroce_pass *pass, struct sroce_work *work,
			  u32 offset);
/* Appends the next part of that work's message, which is at @offset. */
bool sroce_copy_from_work(struct sroce_pass *pass, struct sroce_work *work,
			  u32 offset, u32 len);

#endif

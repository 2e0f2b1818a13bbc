/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Packets that came out of order, and the gap in front of them. A responder has
 * one of these for requests, and a requester for responses.
 */
#ifndef SROCE_QP_OOO_QUEUE_H
#define SROCE_QP_OOO_QUEUE_H

#include <linux/rbtree.h>

#include "../../clock.h"
#include "../../loss/psn_set.h"
#include "../../loss/reorder.h"
#include "../../net/rx.h"
#include "port.h"

struct sroce_ooo_queue {
	struct rb_root skbs; /* by PSN */
	u32 bytes;
	struct sroce_psn_set held; /* each packet's own PSN, as far as they fit */
	struct sroce_gap gap;
};

/*
 * Keeps the current packet, which takes @psns, if the limits allow. Returns false
 * if it has been kept before.
 */
bool sroce_ooo_add(struct sroce_ooo_queue *ooo, struct sroce_port *port,
		   struct sroce_rx *rx, u32 psn, u32 psns);
/* The first skb, unless it still starts after @next. */
struct sk_buff *sroce_ooo_take(struct sroce_ooo_queue *ooo,
			       struct sroce_port *port, u32 next);
void sroce_ooo_discard(struct sroce_ooo_queue *ooo, struct sroce_port *port);
/* The first PSN that is kept, or @otherwise. */
u32 sroce_ooo_first_psn(const struct sroce_ooo_queue *ooo, u32 otherwise);

static inline bool sroce_ooo_is_empty(const struct sroce_ooo_queue *ooo)
{
	return RB_EMPTY_ROOT(&ooo->skbs);
}

static inline void sroce_ooo_suspect_gap(struct sroce_ooo_queue *ooo)
{
	if (!ooo->gap.suspected)
		sroce_gap_open(&ooo->gap, sroce_now());
}

/* @psn, which was next, has come. */
static inline void sroce_ooo_on_in_order(struct sroce_ooo_queue *ooo, u32 psn)
{
	if (unlikely(ooo->gap.suspected))
		sroce_gap_close(&ooo->gap, psn, sroce_now());
}

/*
 * Returns true once for each gap, when it is time to report it. Discards the
 * packets if the gap has been open for too long.
 */
bool sroce_ooo_review(struct sroce_ooo_queue *ooo, struct sroce_port *port);
/* When to call that next; 0 for never. */
u64 sroce_ooo_deadline(const struct sroce_ooo_queue *ooo);

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Packets that came before an earlier one, and the gap in front of them. A
 * responder has one of these for requests, and a requester for responses.
 *
 * A gap may be loss or reordering. It is reported at once until a report turns
 * out to have been needless; from then on it is given time to close by itself.
 */
#ifndef SROCE_TRANSPORT_EARLY_H
#define SROCE_TRANSPORT_EARLY_H

#include <linux/rbtree.h>

#include "../net/rx.h"

struct sroce_port;

struct sroce_early {
	struct rb_root runs; /* skbs, by PSN */
	u32 bytes;

	bool suspected; /* something shows that the next packet is missing */
	bool reported;
	u64 since; /* of the suspicion */
	u32 wait_ns;

	/* A gap that was reported and closed, whose resent packet may follow. */
	struct {
		u32 psn;
		u32 open_ns;
		u64 since;
	} closed;
};

/* Keeps the current packet, which takes @psns, if there is room. */
void sroce_early_keep(struct sroce_early *early, struct sroce_port *port,
		      struct sroce_rx *rx, u32 psn, u32 psns);
/* The first run, unless it still starts after @next. */
struct sk_buff *sroce_early_take(struct sroce_early *early,
				 struct sroce_port *port, u32 next);
void sroce_early_discard(struct sroce_early *early, struct sroce_port *port);
/* The first PSN that is kept, or @otherwise. */
u32 sroce_early_first(const struct sroce_early *early, u32 otherwise);

static inline bool sroce_early_any(const struct sroce_early *early)
{
	return !RB_EMPTY_ROOT(&early->runs);
}

void sroce_gap_suspect(struct sroce_early *early);
void sroce_gap_close(struct sroce_early *early, u32 psn);
/* @psn has come a second time. */
void sroce_gap_duplicate(struct sroce_early *early, u32 psn);
/* Returns true once for each gap, when it is time to report it. */
bool sroce_gap_due(struct sroce_early *early, struct sroce_port *port);
/* When sroce_gap_due() must be called next; 0 for never. */
u64 sroce_gap_deadline(const struct sroce_early *early);

/* @psn, which was next, has come. */
static inline void sroce_gap_filled(struct sroce_early *early, u32 psn)
{
	if (unlikely(early->suspected))
		sroce_gap_close(early, psn);
}

#endif

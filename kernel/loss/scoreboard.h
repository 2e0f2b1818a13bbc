/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Says which PSNs are overdue, for a requester whose peer sends SACKs. The rule
 * is RACK's (RFC 8985): something that was sent later has arrived, and the
 * reordering window has passed since.
 *
 * New packets leave in the order of their PSNs, so they need no record. Each
 * repair has one, with its place among them. What counts as "sent later" is a
 * new packet or a POLL. A repair never does, since nobody can tell which copy
 * has arrived.
 *
 *             a gap shows, or a probe is sent
 *   CLOSED -----------------------------------> OPEN
 *      ^------ una_psn has passed every gap -----+
 *
 * While it is closed, it has no memory and its PSNs mean nothing.
 */
#ifndef SROCE_LOSS_SCOREBOARD_H
#define SROCE_LOSS_SCOREBOARD_H

#include <linux/list.h>

#include "psn_set.h"

/* Further repairs have no record. If one is lost, the next probe finds it. */
#define SROCE_MAX_REPAIRS 1024

/* A place in the order of sending: after so many new packets and repairs. */
struct sroce_send_order {
	u32 psn;
	u32 repairs;
};

struct sroce_repair {
	struct list_head list;
	struct sroce_psn_range range;
	struct sroce_send_order sent;
	u8 tries; /* how often it has been resent */
};

struct sroce_scoreboard {
	bool open;

	/* From the latest SACK. */
	bool truncated; /* nothing is known beyond the PSNs held */
	bool not_ready; /* the peer is in an RNR wait */
	u32 serial;
	struct sroce_psn_set held;
	u16 duplicates;

	u16 repair_count;
	u32 repairs_sent;
	struct list_head repairs; /* the oldest first */
	u32 judged_psn; /* what is missing before it has a record */
	u32 answered_psn; /* the peer has sent all responses before it */

	/* What was sent before each has been overtaken: overdue <= aging <= seen. */
	struct sroce_send_order seen;
	struct sroce_send_order aging;
	struct sroce_send_order overdue;
	u64 aged_at; /* when "aging" becomes "overdue"; 0 if they are equal */

	u32 reorder_ns; /* the reordering window */
	u8 suspect_rounds; /* in which a duplicate shows a spurious repair */
	bool spurious; /* in this round */
};

void sroce_scoreboard_init(struct sroce_scoreboard *sb);
/* Frees its memory. */
void sroce_scoreboard_close(struct sroce_scoreboard *sb);

/* The packet before @psn has arrived. Responses before @answered have left. */
void sroce_scoreboard_on_arrival(struct sroce_scoreboard *sb, u32 una_psn,
				 u32 psn, u32 answered);
/* So has a POLL that was sent after so many repairs. */
void sroce_scoreboard_on_poll(struct sroce_scoreboard *sb, u32 repairs);
/* Returns whether the duplicate may come from a repair that was spurious. */
bool sroce_scoreboard_on_duplicate(struct sroce_scoreboard *sb);
void sroce_scoreboard_on_round(struct sroce_scoreboard *sb, u32 srtt);

/* While it is open: takes in what has arrived. The window is @least or more. */
void sroce_scoreboard_review(struct sroce_scoreboard *sb, u32 una_psn,
			     u32 peer_epsn, u32 least, u64 now);

/* Copies the next PSNs to look at, some of which may have arrived. */
bool sroce_scoreboard_next_overdue(struct sroce_scoreboard *sb,
				   struct sroce_repair *overdue);
/* Those before @psn have been dealt with. */
void sroce_scoreboard_judged(struct sroce_scoreboard *sb, u32 psn);
/* Looks at @range again, once something that is sent from now on has arrived. */
void sroce_scoreboard_watch(struct sroce_scoreboard *sb,
			    struct sroce_psn_range range, u32 next_psn,
			    u8 tries);

static inline void sroce_scoreboard_on_repair(struct sroce_scoreboard *sb)
{
	/* The duplicate is reported in this round, the next, or a late one. */
	sb->suspect_rounds = 3;
}

/*
 * A probe resends @una_psn, and its POLL's answer judges all the rest afresh.
 * That also finds what the peer has reported and then had to drop.
 */
void sroce_scoreboard_on_probe(struct sroce_scoreboard *sb, u32 una_psn,
			       u32 next_psn);

#endif

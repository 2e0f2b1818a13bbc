// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Keeps the order in which things were sent, and ages what has been overtaken. */

#include <linux/slab.h>

#include "scoreboard.h"

/* A round with repairs and no duplicate narrows the window by a part in this. */
#define REORDER_DECAY 32
#define MAX_REORDER_RTTS 2

static bool sent_before(struct sroce_send_order a, struct sroce_send_order b)
{
	return sroce_psn_before(a.psn, b.psn) ||
	       (s32)(a.repairs - b.repairs) < 0;
}

static struct sroce_repair *oldest_repair(const struct sroce_scoreboard *sb)
{
	return sb->repair_count ? list_first_entry(&sb->repairs,
						   struct sroce_repair, list) :
				  NULL;
}

static void free_repair(struct sroce_scoreboard *sb,
			struct sroce_repair *repair)
{
	list_del(&repair->list);
	kfree(repair);
	sb->repair_count--;
}

static void forget_repairs(struct sroce_scoreboard *sb)
{
	while (sb->repair_count)
		free_repair(sb, oldest_repair(sb));
}

static void forget_sack(struct sroce_scoreboard *sb)
{
	sroce_psn_set_clear(&sb->held);
	sb->truncated = false;
	sb->not_ready = false;
}

void sroce_scoreboard_init(struct sroce_scoreboard *sb)
{
	*sb = (struct sroce_scoreboard){};
	INIT_LIST_HEAD(&sb->repairs);
}

void sroce_scoreboard_close(struct sroce_scoreboard *sb)
{
	forget_repairs(sb);
	forget_sack(sb);
	sb->aged_at = 0;
	sb->open = false;
}

static void start_judging(struct sroce_scoreboard *sb, u32 una_psn)
{
	if (!sb->open)
		sb->answered_psn = una_psn;
	sb->open = true;
	sb->judged_psn = una_psn;
	sb->seen = (struct sroce_send_order){ una_psn, sb->repairs_sent };
	sb->aging = sb->seen;
	sb->overdue = sb->seen;
	sb->aged_at = 0;
}

void sroce_scoreboard_on_arrival(struct sroce_scoreboard *sb, u32 una_psn,
				 u32 psn, u32 answered)
{
	if (!sb->open)
		start_judging(sb, una_psn);
	sb->seen.psn = sroce_psn_max(sb->seen.psn, psn);
	sb->answered_psn = sroce_psn_max(sb->answered_psn, answered);
}

void sroce_scoreboard_on_poll(struct sroce_scoreboard *sb, u32 repairs)
{
	if (repairs - sb->seen.repairs <= sb->repairs_sent - sb->seen.repairs)
		sb->seen.repairs = repairs;
}

bool sroce_scoreboard_on_duplicate(struct sroce_scoreboard *sb)
{
	sb->spurious |= !!sb->suspect_rounds;
	return sb->suspect_rounds;
}

void sroce_scoreboard_on_round(struct sroce_scoreboard *sb, u32 srtt)
{
	if (!sb->suspect_rounds)
		return;
	if (sb->spurious)
		sb->reorder_ns += srtt / 4;
	else
		sb->reorder_ns -= sb->reorder_ns / REORDER_DECAY;
	sb->reorder_ns = min(sb->reorder_ns, MAX_REORDER_RTTS * srtt);
	sb->spurious = false;
	sb->suspect_rounds--;
}

/* One place ages at a time, so a gap waits for one window, and less than two. */
static void age_arrivals(struct sroce_scoreboard *sb, u32 window, u64 now)
{
	if (now < sb->aged_at)
		return;
	sb->overdue = window ? sb->aging : sb->seen;
	sb->aging = sb->seen;
	sb->aged_at = sent_before(sb->overdue, sb->seen) ? now + window : 0;
}

void sroce_scoreboard_review(struct sroce_scoreboard *sb, u32 una_psn,
			     u32 peer_epsn, u32 least, u64 now)
{
	struct sroce_repair *repair;

	sroce_psn_set_remove_before(&sb->held, peer_epsn);
	while ((repair = oldest_repair(sb)) &&
	       !sroce_psn_before(una_psn, repair->range.end))
		free_repair(sb, repair);
	if (!repair && !sb->held.count &&
	    !sroce_psn_before(una_psn, sb->seen.psn)) {
		sroce_scoreboard_close(sb);
		return;
	}
	sroce_scoreboard_on_arrival(sb, una_psn, una_psn, una_psn);
	sb->judged_psn = sroce_psn_max(sb->judged_psn, una_psn);
	age_arrivals(sb, max(sb->reorder_ns, least), now);
}

static struct sroce_repair *overdue_repair(const struct sroce_scoreboard *sb)
{
	struct sroce_repair *repair = oldest_repair(sb);

	return repair && sent_before(repair->sent, sb->overdue) ? repair : NULL;
}

bool sroce_scoreboard_next_overdue(struct sroce_scoreboard *sb,
				   struct sroce_repair *overdue)
{
	const struct sroce_repair *repair = overdue_repair(sb);

	if (repair) {
		*overdue = *repair;
		return true;
	}
	overdue->range =
		(struct sroce_psn_range){ sb->judged_psn, sb->overdue.psn };
	overdue->sent.psn = sb->judged_psn;
	overdue->tries = 0;
	return sroce_psn_before(sb->judged_psn, sb->overdue.psn);
}

void sroce_scoreboard_judged(struct sroce_scoreboard *sb, u32 psn)
{
	struct sroce_repair *repair = overdue_repair(sb);

	if (!repair)
		sb->judged_psn = psn;
	else if (sroce_psn_before(psn, repair->range.end))
		repair->range.first = psn;
	else
		free_repair(sb, repair);
}

static bool extend_newest_repair(struct sroce_scoreboard *sb,
				 struct sroce_psn_range range, u32 next_psn,
				 u8 tries)
{
	struct sroce_repair *newest;

	if (!sb->repair_count)
		return false;
	newest = list_last_entry(&sb->repairs, struct sroce_repair, list);
	if (newest->range.end != range.first || newest->sent.psn != next_psn ||
	    newest->tries != tries || sent_before(newest->sent, sb->seen))
		return false;
	newest->range.end = range.end;
	newest->sent.repairs = sb->repairs_sent++;
	return true;
}

void sroce_scoreboard_watch(struct sroce_scoreboard *sb,
			    struct sroce_psn_range range, u32 next_psn,
			    u8 tries)
{
	struct sroce_repair *repair;

	if (extend_newest_repair(sb, range, next_psn, tries) ||
	    sb->repair_count == SROCE_MAX_REPAIRS)
		return;
	repair = kmalloc(sizeof(*repair), GFP_ATOMIC | __GFP_NOWARN);
	if (!repair)
		return;
	repair->range = range;
	repair->sent =
		(struct sroce_send_order){ next_psn, sb->repairs_sent++ };
	repair->tries = tries;
	list_add_tail(&repair->list, &sb->repairs);
	sb->repair_count++;
}

void sroce_scoreboard_on_probe(struct sroce_scoreboard *sb, u32 una_psn,
			       u32 next_psn)
{
	struct sroce_psn_range oldest = { una_psn, una_psn + 1 };

	forget_repairs(sb);
	forget_sack(sb);
	start_judging(sb, una_psn);
	sroce_scoreboard_watch(sb, oldest, next_psn, 1);
	sb->judged_psn = oldest.end;
	/* A probe often makes a duplicate, which says nothing of reordering. */
	sb->suspect_rounds = 0;
}

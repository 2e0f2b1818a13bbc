/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Doorbell coalescing: lets single posts in quick succession pile up into
 * batches.
 *
 * When doorbells come faster than they are served, the next one sends its own
 * work and then stays away for about as long as that took. The program posts
 * on, with no system call, and a timer sends the pile. If none gathers, the
 * program was waiting for completions, and the next try comes ever later.
 */
#ifndef SROCE_QP_DB_COALESCE_H
#define SROCE_QP_DB_COALESCE_H

#include <linux/types.h>

struct sroce_db_coalesce {
	/* Threads that share a QP race for these, to no harm. */
	u64 rang_at; /* when the last doorbell returned */
	u32 took_ns;
	u32 quick; /* doorbells in a row */
	u8 misses; /* pauses in a row in which nothing gathered */
	bool worthwhile; /* the last pause gathered a batch */

	u32 fetched; /* the send queue's index at the start of the pause */
	u64 until; /* its end; 0 if there is none */
};

/* A doorbell has been served. Returns whether to pause now. */
bool sroce_db_coalesce_rang(struct sroce_db_coalesce *dbc, u64 began, u64 now);

/* These are for the runner. */
void sroce_db_coalesce_start(struct sroce_db_coalesce *dbc, u64 now,
			     u32 fetched);
/* Ends the pause if its time has come. Returns whether it goes on. */
bool sroce_db_coalesce_poll(struct sroce_db_coalesce *dbc, u64 now,
			    u32 fetched);

#endif

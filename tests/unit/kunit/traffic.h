/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Random work between two hosts, with a check on every effect that it has. */
#ifndef SROCE_TEST_TRAFFIC_H
#define SROCE_TEST_TRAFFIC_H

#include <kunit/test.h>

#include "host.h"

/* A host's memory: data to send, a word for atomics, and where data lands. */
#define TRAFFIC_SOURCE SZ_256K
#define TRAFFIC_LANDING SZ_1M
#define TRAFFIC_MEMORY (TRAFFIC_SOURCE + sizeof(u64) + TRAFFIC_LANDING)

struct traffic_plan {
	u32 opcodes; /* BIT() of each IB_WR_* to choose from */
	u32 count;
	u32 packets; /* all the work together has about so many */
	u32 pause_ns; /* the most between two posts */
	u32 receive_pause_ns; /* the same, for the peer's receives */
};

struct traffic_work {
	u8 opcode;
	bool fenced;
	bool forwarded; /* a READ, whose data the next work sends back */
	u32 length;
	u32 data; /* where in the source its bytes are */
	u32 landing;
	u64 compare_add;
	u64 swap;
	u64 original;
};

/* A host, and the work that it asks for. */
struct traffic_side {
	struct host host;
	struct traffic_plan plan;
	struct traffic_side *peer;
	struct traffic_work work[HOST_MAX_WORK];
	u32 psns;
	u32 landing_used; /* in its own memory */
	u64 word; /* what the peer's is to end as */

	/* Indices of work. Its receives are the peer's. */
	u32 posted;
	u32 receives_posted;
	u32 landed;
	u32 received;
	u32 completed;
	u64 post_at;
	u64 post_receive_at;

	enum ib_wc_status error; /* the first */
	u64 finished_at; /* the last completion */
};

struct traffic {
	struct kunit *test;
	u32 seed;
	bool wrong;
	u32 revoke_after_ns; /* the second host's memory; 0 for never */
	u64 started_at;
	struct wire wire;
	struct traffic_side sides[2];
};

#define traffic_expect(t, condition) \
	traffic_check(t, condition, #condition, __FILE__, __LINE__)
/* Reports only a seed's first fault. Returns @holds. */
bool traffic_check(struct traffic *t, bool holds, const char *what,
		   const char *file, int line);

/* The hosts are connected. Runs their plans until nothing more happens. */
void traffic_run(struct traffic *t);

#endif

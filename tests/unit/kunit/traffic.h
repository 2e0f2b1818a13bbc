/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Random work between two hosts, with a check on every effect that it has. */
#ifndef SROCE_TEST_TRAFFIC_H
#define SROCE_TEST_TRAFFIC_H

#include "vnet/endpoint.h"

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
	struct endpoint_settings settings;
	bool keeps_nothing; /* that comes out of order, like rxe */
	bool is_nic; /* the model in nic/, and not sroce */
	struct nic_quirks quirks;
	struct traffic_plan plan;
	u8 *memory;

	struct endpoint *end;
	struct traffic_side *peer;
	u32 next_psn; /* where the last run ended */
	u32 last_msn; /* that it has put on the wire */

	/* The rest is about one run. */
	struct traffic_work work[ENDPOINT_MAX_WR];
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
	char failure[256]; /* the seed's first; empty if there is none */

	struct vnet_shape wire; /* the same in both directions */
	u32 local_queue; /* its first limit, in bytes */
	u32 dies_after; /* so many packets; 0 for never */
	u32 revoke_after_ns; /* the second host's memory; 0 for never */

	u64 started_at;
	u32 packets; /* that have been put on the wire */
	u32 lost; /* of those */
	u32 digest; /* of those, and of when */
	struct traffic_side sides[2];
};

#define for_each_side(side, t) \
	for ((side) = (t)->sides; (side) < (t)->sides + 2; (side)++)

static inline bool traffic_is_plain(const struct traffic *t)
{
	return t->sides[0].settings.plain || t->sides[1].settings.plain;
}

static inline bool traffic_is_multipath(const struct traffic *t)
{
	return t->sides[0].settings.multipath || t->sides[1].settings.multipath;
}

static inline bool traffic_has_nic(const struct traffic *t)
{
	return t->sides[0].is_nic || t->sides[1].is_nic;
}

static inline bool traffic_has_failed(const struct traffic *t)
{
	return t->sides[0].error || t->sides[1].error;
}

/* These two count only at sroce's ends. */
#define AT(side, counter) \
	((side).is_nic ? 0 : port_counter((side).end->host->port, counter))
#define BOTH(t, counter) \
	(AT((t)->sides[0], counter) + AT((t)->sides[1], counter))
/* The NIC's counter, which is 0 if there is none. */
#define NIC(t, counter) (traffic_nic(t) ? traffic_nic(t)->counters.counter : 0)
#define ALL(t, counter) (BOTH(t, counter) + NIC(t, counter))

/* The traffic is connected, and at most one side is a NIC. */
static inline struct nic *traffic_nic(const struct traffic *t)
{
	return t->sides[0].end->host->rnic ?: t->sides[1].end->host->rnic;
}

#define traffic_expect(t, condition) \
	traffic_check(t, condition, #condition, __FILE__, __LINE__)
/* Notes only a seed's first failure. Returns @holds. */
bool traffic_check(struct traffic *t, bool holds, const char *what,
		   const char *file, int line);

/* Makes the two hosts, and connects their QPs. */
void traffic_connect(struct traffic *t);
/*
 * Does that if need be, and runs the plans until nothing more happens. After a
 * run with no error, another may follow, with other plans and faults.
 */
void traffic_run(struct traffic *t);

#endif

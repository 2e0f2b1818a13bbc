// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Makes each seed's choices, and reports the seeds that fail. */

#include <linux/vmalloc.h>

#include "property.h"
#include "seeds.h"

#define MAX_REPORTS 50

/* What the two sides of a property's traffic are. */
enum pairing {
	NO_NIC,
	NIC_FIRST,
	NIC_SECOND,
};

struct fixture {
	enum pairing pairing;
	struct traffic traffic;
	u8 memory[2][TRAFFIC_MEMORY] __aligned(8);
};

static void choose_side(struct traffic *t, struct traffic_side *side)
{
	struct endpoint_settings *settings = &side->settings;

	settings->batching = ONE_OF(SROCE_BATCHING_AUTO, SROCE_BATCHING_AUTO,
				    SROCE_BATCHING_ON, SROCE_BATCHING_OFF);
	settings->attr.max_rd_atomic = ONE_OF(1, 2, 3, 16, 128);
	settings->plain = vnet_chance(100);
	settings->multipath = vnet_chance(100);
	settings->attr.min_rnr_timer = ONE_OF(8, 12, 16);

	side->plan.opcodes = ONE_OF(ANY_OPCODE, ANY_OPCODE, ANY_OPCODE,
				    RD_ATOMIC, BIT(IB_WR_RDMA_READ),
				    ANY_OPCODE & ~RD_ATOMIC);
	side->plan.count = ONE_OF(4, 16, 48);
	side->plan.packets = 150;
	side->plan.pause_ns = ONE_OF(0, 8 * t->wire.delay_ns);
}

/* Everything but faults. */
static void choose(struct traffic *t)
{
	struct endpoint_settings settings = endpoint_defaults;
	struct traffic_side *side;

	settings.mtu_shift = ONE_OF(8, 9, 10, 11, 12);
	settings.ipv6 = ONE_OF(false, true);
	t->wire.delay_ns = ONE_OF(5000, 100000, 1000000);
	t->wire.mbps = ONE_OF(8000, 1000, 200);
	t->wire.tick_ns = ONE_OF(1, 50000);
	t->wire.keeps_batches = ONE_OF(false, true, true);
	t->local_queue = ONE_OF(SZ_16K, SZ_1M, SZ_1M);
	for_each_side(side, t) {
		side->settings = settings;
		choose_side(t, side);
	}
}

/* This follows the other choices, so that a seed's are alike in each suite. */
static void choose_nic(struct traffic *t, struct traffic_side *nic)
{
	struct traffic_side *side;

	nic->is_nic = true;
	nic->quirks.refuses_checksums = vnet_chance(250);
	nic->quirks.refuses_partial_repeats = vnet_chance(500);
	for_each_side(side, t)
		if (side->settings.attr.max_rd_atomic > NIC_MAX_RD_ATOMIC)
			side->settings.attr.max_rd_atomic = NIC_MAX_RD_ATOMIC;
}

void property_restart(struct traffic *t)
{
	struct fixture *f = container_of(t, struct fixture, traffic);

	vnet_open(t->test, t->seed);
	memset_after(t, 0, failure);
	t->sides[0].memory = f->memory[0];
	t->sides[1].memory = f->memory[1];
	choose(t);
	if (f->pairing != NO_NIC)
		choose_nic(t, &t->sides[f->pairing == NIC_SECOND]);
}

bool property_try_seed(struct kunit *test, void (*try)(struct traffic *t),
		       u32 seed)
{
	struct fixture *f = test->priv;
	struct traffic *t = &f->traffic;

	t->test = test;
	t->seed = seed;
	t->failure[0] = '\0';
	property_restart(t);
	try(t);
	if (!t->failure[0])
		return true;
	KUNIT_FAIL(test, "seed=%u%s%s%s%s: %s", seed,
		   traffic_is_plain(t) ? ", plain" : "",
		   traffic_is_multipath(t) ? ", multipath" : "",
		   NIC(t, refused_checksums) ? ", checksums refused" : "",
		   NIC(t, refused_repeats) ? ", repeats refused" : "",
		   t->failure);
	return false;
}

void property_try_seeds(struct kunit *test, void (*try)(struct traffic *t))
{
	u32 seed, failures = 0;

	for_each_seed(seed, 1) {
		failures += !property_try_seed(test, try, seed);
		if (failures == MAX_REPORTS)
			return;
	}
}

static void free_fixture(void *fixture)
{
	vfree(fixture);
}

static int init_fixture(struct kunit *test, enum pairing pairing)
{
	struct fixture *f = vzalloc(sizeof(*f));

	if (!f)
		return -ENOMEM;
	get_random_bytes(f->memory[0], TRAFFIC_SOURCE);
	memcpy(f->memory[1], f->memory[0], TRAFFIC_SOURCE);
	f->pairing = pairing;
	test->priv = f;
	return kunit_add_action_or_reset(test, free_fixture, f);
}

int property_init(struct kunit *test)
{
	return init_fixture(test, NO_NIC);
}

int property_init_nic_first(struct kunit *test)
{
	return init_fixture(test, NIC_FIRST);
}

int property_init_nic_second(struct kunit *test)
{
	return init_fixture(test, NIC_SECOND);
}

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Cases that run checked traffic between two hosts, once for each seed. */
#ifndef SROCE_TEST_PROPERTY_H
#define SROCE_TEST_PROPERTY_H

#include "traffic.h"

#define ANY_OPCODE GENMASK(IB_WR_ATOMIC_FETCH_AND_ADD, 0)
#define RD_ATOMIC GENMASK(IB_WR_ATOMIC_FETCH_AND_ADD, IB_WR_RDMA_READ)

/*
 * Defines a case, whose body follows. It is given traffic whose wire, settings
 * and plans the seed has chosen. It adds faults, runs it, and checks the result.
 */
#define PROPERTY(name)                                \
	static void try_##name(struct traffic *t);    \
	static void name(struct kunit *test)          \
	{                                             \
		property_try_seeds(test, try_##name); \
	}                                             \
	static void try_##name(struct traffic *t)

/* A suite's init function is one of these. vnet_close() is its exit function. */
int property_init(struct kunit *test);
int property_init_nic_first(struct kunit *test);
int property_init_nic_second(struct kunit *test);
void property_try_seeds(struct kunit *test, void (*try)(struct traffic *t));
/* Returns whether the seed passed. */
bool property_try_seed(struct kunit *test, void (*try)(struct traffic *t),
		       u32 seed);
/* Starts the seed afresh, with the same choices. */
void property_restart(struct traffic *t);

#endif

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The test's own thread runs the first action, and a kthread the second. */

#include <linux/delay.h>
#include <linux/kthread.h>

#include "race.h"

/*
 * These only bound how long a CPU spins for the other, which may be waiting for
 * its lock or may have lost the host's CPU.
 */
#define MAX_SPIN_US 200
#define MAX_LINGER_US 1000

static bool has_finished(struct race *race)
{
	return atomic_read_acquire(&race->finished) ==
	       atomic_read_acquire(&race->started);
}

static void spin_until(struct race *race, bool finished, u32 most_us)
{
	u64 end = ktime_get_ns() + most_us * NSEC_PER_USEC;

	while (has_finished(race) != finished && ktime_get_ns() < end)
		cpu_relax();
}

/* A thread that spins starts sooner than one that must be woken. */
static void await(struct race *race, bool finished)
{
	spin_until(race, finished, MAX_SPIN_US);
	wait_event_idle(race->waiters, has_finished(race) == finished ||
					       kthread_should_stop());
}

static void advance(struct race *race, atomic_t *rounds)
{
	/* Its barrier pairs with has_finished(). */
	atomic_inc_return(rounds);
	if (wq_has_sleeper(&race->waiters))
		wake_up_all(&race->waiters);
}

static int run_seconds(void *data)
{
	struct race *race = data;

	for (await(race, false); !kthread_should_stop(); await(race, false)) {
		race->second(race->context);
		advance(race, &race->finished);
		cond_resched();
	}
	return 0;
}

void race_pass_point(struct race *race)
{
	if (atomic_dec_return(&race->points_left))
		return;
	advance(race, &race->started);
	spin_until(race, true, race->linger_us);
}

void race_run(void (*first)(void *context), void (*second)(void *context),
	      void *context)
{
	struct race *race = vnet.race;
	int round = atomic_read(&race->started) + 1;
	int start = 1 + vnet_random(race->points + 1), left;

	race->second = second;
	race->context = context;
	race->linger_us = ONE_OF(0, 1, MAX_LINGER_US, MAX_LINGER_US);
	/* A timer may be passing points already. */
	atomic_set_release(&race->points_left, start);
	first(context);

	left = atomic_xchg(&race->points_left, 0);
	race->points = max(race->points, start - max(left, 0));
	if (left > 0)
		advance(race, &race->started);
	wait_event_idle(race->waiters, atomic_read(&race->started) == round);
	await(race, true);
}

static void release_race(void *object)
{
	struct race *race = object;

	if (race->thread)
		kthread_stop(race->thread);
	vnet.race = NULL;
}

void race_open(struct kunit *test)
{
	u32 cpu = cpumask_first(cpu_online_mask);
	struct task_struct *thread;
	struct race *race;

	if (num_online_cpus() < 2)
		kunit_skip(test, "a race needs two CPUs, and one is online");
	vnet_open(test, 1);
	race = vnet_alloc(sizeof(*race), release_race);
	init_waitqueue_head(&race->waiters);
	KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(current, cpumask_of(cpu)),
			0);
	thread = kthread_run_on_cpu(run_seconds, race,
				    cpumask_next(cpu, cpu_online_mask),
				    "sroce_race/%u");
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, thread);
	race->thread = thread;
	vnet.race = race;
}

bool race_deliver(struct vnet_host *host)
{
	struct sk_buff *skb;
	bool any = false;

	while ((skb = skb_dequeue(&host->rx_ring))) {
		vnet_host_receive(host, skb);
		any = true;
	}
	return any;
}

static void flush_workers(struct endpoint *end)
{
	if (!end->qp)
		return;
	flush_work(&end->qp->schedule.bh_work);
	flush_work(&end->qp->schedule.work);
}

/* A worker that queues another has counted that by the time it is flushed. */
void race_flush(struct endpoint *a, struct endpoint *b)
{
	int activity;

	do {
		activity = atomic_read(&vnet.race->activity);
		flush_workers(a);
		flush_workers(b);
	} while (atomic_read(&vnet.race->activity) != activity);
}

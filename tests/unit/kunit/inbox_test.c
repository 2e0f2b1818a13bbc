// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Waiting packets hold no more memory than a QP and a device may. */

#include <kunit/test.h>

#include "wire.h"

/* The skbs only claim to be so large. */
#define RUN_BYTES SZ_1M
#define RUN_PACKETS 3
#define RUNS_PER_INBOX (SROCE_MAX_INBOX_BYTES / RUN_BYTES)
#define FULL_INBOXES (SROCE_MAX_STALLED_BYTES / SROCE_MAX_INBOX_BYTES)

struct fixture {
	struct wire_end end;
	struct sroce_inbox inboxes[FULL_INBOXES + 1];
};

static void add_runs(struct kunit *test, int inbox, int count)
{
	struct fixture *f = test->priv;

	while (count--) {
		struct sk_buff *skb = alloc_skb(0, GFP_KERNEL);

		KUNIT_ASSERT_NOT_NULL(test, skb);
		skb->truesize = RUN_BYTES;
		sroce_run(skb)->packets = RUN_PACKETS;
		local_bh_disable();
		sroce_inbox_add(&f->inboxes[inbox], &f->end.port, skb);
		local_bh_enable();
	}
}

static void set_stalled(struct fixture *f, int inbox, bool stalled)
{
	local_bh_disable();
	if (stalled)
		sroce_inbox_stall(&f->inboxes[inbox], &f->end.port);
	else
		sroce_inbox_unstall(&f->inboxes[inbox], &f->end.port);
	local_bh_enable();
}

static void expect_runs(struct kunit *test, int inbox, int kept, int dropped)
{
	struct fixture *f = test->priv;

	KUNIT_EXPECT_EQ(test, skb_queue_len(&f->inboxes[inbox].runs), kept);
	KUNIT_EXPECT_EQ(test, f->inboxes[inbox].bytes, kept * RUN_BYTES);
	KUNIT_EXPECT_EQ(test, wire_counter(&f->end, rx_overruns),
			dropped * RUN_PACKETS);
}

static void an_inbox_is_bounded(struct kunit *test)
{
	add_runs(test, 0, RUNS_PER_INBOX + 2);
	expect_runs(test, 0, RUNS_PER_INBOX, 2);
}

static void stalled_inboxes_share_a_bound(struct kunit *test)
{
	struct fixture *f = test->priv;

	for (int i = 1; i <= FULL_INBOXES; i++) {
		add_runs(test, i, 2);
		set_stalled(f, i, true);
		add_runs(test, i, RUNS_PER_INBOX - 2);
	}
	/* One that is not stalled is none the worse. */
	add_runs(test, 0, 4);
	expect_runs(test, 0, 4, 0);

	set_stalled(f, 0, true);
	expect_runs(test, 0, 1, 3);
	add_runs(test, 0, 1);
	expect_runs(test, 0, 1, 4);

	for (int i = 1; i <= FULL_INBOXES; i++)
		set_stalled(f, i, false);
	add_runs(test, 0, 1);
	expect_runs(test, 0, 2, 4);
	set_stalled(f, 0, false);
	KUNIT_EXPECT_EQ(test, atomic_long_read(&f->end.port.stalled_bytes), 0);
}

static int set_up(struct kunit *test)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);

	if (!f)
		return -ENOMEM;
	for (int i = 0; i < ARRAY_SIZE(f->inboxes); i++)
		skb_queue_head_init(&f->inboxes[i].runs);
	test->priv = f;
	f->end.port.link.counters = alloc_percpu(struct sroce_counters);
	return f->end.port.link.counters ? 0 : -ENOMEM;
}

static void tear_down(struct kunit *test)
{
	struct fixture *f = test->priv;

	if (!f)
		return;
	for (int i = 0; i < ARRAY_SIZE(f->inboxes); i++)
		__skb_queue_purge(&f->inboxes[i].runs);
	free_percpu(f->end.port.link.counters);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(an_inbox_is_bounded),
	KUNIT_CASE(stalled_inboxes_share_a_bound),
	{},
};

static struct kunit_suite inbox_suite = {
	.name = "sroce_inbox",
	.init = set_up,
	.exit = tear_down,
	.test_cases = cases,
};

kunit_test_suite(inbox_suite);

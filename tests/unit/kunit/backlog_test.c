// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Waiting packets hold no more memory than a QP and a device may. */

#include <kunit/test.h>

#include "limits.h"
#include "vnet/endpoint.h"

/* The skbs only claim to be so large. */
#define SKB_BYTES SZ_1M
#define SKB_PACKETS 3
#define SKBS_PER_BACKLOG (SROCE_MAX_BACKLOG_BYTES / SKB_BYTES)
#define FULL_BACKLOGS (SROCE_MAX_STALLED_BYTES / SROCE_MAX_BACKLOG_BYTES)

struct fixture {
	struct sroce_port port;
	struct sroce_backlog backlogs[FULL_BACKLOGS + 1];
};

static void add_skbs(struct kunit *test, int backlog, int count)
{
	struct fixture *f = test->priv;

	while (count--) {
		struct sk_buff *skb = alloc_skb(0, GFP_KERNEL);

		KUNIT_ASSERT_NOT_NULL(test, skb);
		skb->truesize = SKB_BYTES;
		sroce_skb_cb(skb)->packets = SKB_PACKETS;
		local_bh_disable();
		sroce_backlog_add(&f->backlogs[backlog], &f->port, skb);
		local_bh_enable();
	}
}

static void set_stalled(struct fixture *f, int backlog, bool stalled)
{
	local_bh_disable();
	if (stalled)
		sroce_backlog_stall(&f->backlogs[backlog], &f->port);
	else
		sroce_backlog_unstall(&f->backlogs[backlog], &f->port);
	local_bh_enable();
}

static void expect_skbs(struct kunit *test, int backlog, int kept, int dropped)
{
	struct fixture *f = test->priv;

	KUNIT_EXPECT_EQ(test, skb_queue_len(&f->backlogs[backlog].skbs), kept);
	KUNIT_EXPECT_EQ(test, f->backlogs[backlog].bytes, kept * SKB_BYTES);
	KUNIT_EXPECT_EQ(test, port_counter(&f->port, rx_overruns),
			dropped * SKB_PACKETS);
}

static void a_backlog_is_bounded(struct kunit *test)
{
	add_skbs(test, 0, SKBS_PER_BACKLOG + 2);
	expect_skbs(test, 0, SKBS_PER_BACKLOG, 2);
}

static void stalled_backlogs_share_a_bound(struct kunit *test)
{
	struct fixture *f = test->priv;

	for (int i = 1; i <= FULL_BACKLOGS; i++) {
		add_skbs(test, i, 2);
		set_stalled(f, i, true);
		add_skbs(test, i, SKBS_PER_BACKLOG - 2);
	}
	/* One that is not stalled is none the worse. */
	add_skbs(test, 0, 4);
	expect_skbs(test, 0, 4, 0);

	set_stalled(f, 0, true);
	expect_skbs(test, 0, 1, 3);
	add_skbs(test, 0, 1);
	expect_skbs(test, 0, 1, 4);

	for (int i = 1; i <= FULL_BACKLOGS; i++)
		set_stalled(f, i, false);
	add_skbs(test, 0, 1);
	expect_skbs(test, 0, 2, 4);
	set_stalled(f, 0, false);
	KUNIT_EXPECT_EQ(test, atomic_long_read(&f->port.stalled_bytes), 0);
}

static int set_up(struct kunit *test)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);

	if (!f)
		return -ENOMEM;
	for (int i = 0; i < ARRAY_SIZE(f->backlogs); i++)
		skb_queue_head_init(&f->backlogs[i].skbs);
	test->priv = f;
	f->port.link.counters = alloc_percpu(struct sroce_counters);
	return f->port.link.counters ? 0 : -ENOMEM;
}

static void tear_down(struct kunit *test)
{
	struct fixture *f = test->priv;

	if (!f)
		return;
	for (int i = 0; i < ARRAY_SIZE(f->backlogs); i++)
		__skb_queue_purge(&f->backlogs[i].skbs);
	free_percpu(f->port.link.counters);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_backlog_is_bounded),
	KUNIT_CASE(stalled_backlogs_share_a_bound),
	{},
};

static struct kunit_suite backlog_suite = {
	.name = "sroce_backlog",
	.init = set_up,
	.exit = tear_down,
	.test_cases = cases,
};

kunit_test_suite(backlog_suite);

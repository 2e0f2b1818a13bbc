// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The hand-offs that take no lock, on two CPUs. After each round, everything
 * that was asked for must have been done, with no further prompting.
 */

#include "seeds.h"
#include "transport/engine/port_link.h"
#include "vnet/race.h"

#define ROUNDS (100 + seeds / 4)
#define MESSAGE 64
/* It is more than a pass may copy, so a worker has to finish it. */
#define LONG_MESSAGE (SZ_1M + SZ_8K)
#define DESTROY_ROUND_SHARE 4
#define DESTROY_MESSAGES 4
#define DESTROY_TIMER_NS (200 * NSEC_PER_USEC)

struct pair {
	struct endpoint *a, *b;
	void *memory;
	u32 message; /* its length */
	atomic_t cq_events;
	u32 completions;
};

static void count_cq_event(struct ib_cq *cq, void *context)
{
	struct pair *p = context;

	atomic_inc(&p->cq_events);
	race_point();
}

static struct endpoint *open_end(struct pair *p, struct vnet_host *host)
{
	struct endpoint *end = endpoint_open(host, &endpoint_defaults,
					     p->memory, 2 * p->message);

	end->cq.ibcq.comp_handler = count_cq_event;
	end->cq.ibcq.cq_context = p;
	return end;
}

static void connect_pair(struct pair *p, struct vnet_host *a,
			 struct vnet_host *b)
{
	p->a = open_end(p, a);
	p->b = open_end(p, b);
	endpoints_connect(p->a, p->b);
}

static struct pair *open_pair(struct kunit *test, bool loopback, u32 message)
{
	struct vnet_host *host;
	struct pair *p;

	race_open(test);
	p = vnet_alloc(sizeof(*p), NULL);
	p->message = message;
	p->memory = vnet_alloc(2 * message, NULL);
	host = vnet_add_host(NULL, NULL);
	connect_pair(p, host, loopback ? host : vnet_add_host(NULL, NULL));
	return p;
}

static void post(struct pair *p, struct endpoint *from, u8 opcode)
{
	struct sroce_send_wqe wqe = {
		.opcode = opcode,
		.rdma.addr = p->message,
		.rdma.rkey = (from == p->a ? p->b : p->a)->region->key,
	};

	endpoint_post_send(from, &wqe, 0, p->message);
}

static void post_receive(struct pair *p, struct endpoint *end)
{
	endpoint_post_receive(end, 0, p->message, p->message);
}

/* Takes all completions, and returns how many there were. */
static u32 reap(struct endpoint *end, enum ib_wc_status status)
{
	struct sroce_cqe cqe;
	u32 count;

	for (count = 0; endpoint_poll(end, &cqe); count++)
		KUNIT_EXPECT_EQ(vnet.test, cqe.status, status);
	return count;
}

static void run_round(struct pair *p, void (*first)(void *context),
		      void (*second)(void *context))
{
	race_run(first, second, p);
	race_flush(p->a, p->b);
}

/* Lets all packets through, and checks the completions that this leads to. */
static void finish_round(struct kunit *test, struct pair *p, u32 at_a, u32 at_b)
{
	while (race_deliver(p->a->host) || race_deliver(p->b->host))
		race_flush(p->a, p->b);
	KUNIT_ASSERT_EQ(test, reap(p->a, IB_WC_SUCCESS), at_a);
	KUNIT_ASSERT_EQ(test, reap(p->b, IB_WC_SUCCESS), at_b);
}

static void a_writes(void *context)
{
	struct pair *p = context;

	post(p, p->a, IB_WR_RDMA_WRITE);
}

static void a_sends(void *context)
{
	struct pair *p = context;

	post(p, p->a, IB_WR_SEND);
}

static void b_sends(void *context)
{
	struct pair *p = context;

	post(p, p->b, IB_WR_SEND);
}

static void a_posts_receive(void *context)
{
	struct pair *p = context;

	post_receive(p, p->a);
}

static void a_takes_input(void *context)
{
	struct pair *p = context;

	race_deliver(p->a->host);
}

/* The poster rings no doorbell while the flag says that the QP is looking. */
static void post_during_a_pass(struct kunit *test)
{
	struct pair *p = open_pair(test, false, MESSAGE);
	struct sroce_port *port = p->a->host->port;

	for (u32 round = 1; round <= ROUNDS; round++) {
		run_round(p, a_writes, a_writes);
		KUNIT_ASSERT_EQ(test, port_counter(port, sent_packets),
				2 * round + port_counter(port, hellos_sent));
		finish_round(test, p, 2, 0);
	}
}

static void a_posts_receive_and_takes_input(void *context)
{
	a_posts_receive(context);
	a_takes_input(context);
}

/* The receiver finds the QP locked, and leaves the packet to its holder. */
static void race_input_with(struct kunit *test, void (*holder)(void *context),
			    u32 writes)
{
	struct pair *p = open_pair(test, false, MESSAGE);

	for (u32 round = 0; round < ROUNDS; round++) {
		b_sends(p);
		run_round(p, holder, a_posts_receive_and_takes_input);
		KUNIT_ASSERT_EQ(test, reap(p->a, IB_WC_SUCCESS), 1);
		finish_round(test, p, writes, 1);
	}
}

static void input_during_a_pass(struct kunit *test)
{
	race_input_with(test, a_writes, 1);
}

static void a_is_queried(void *context)
{
	struct pair *p = context;

	sroce_qp_lock(p->a->qp);
	race_point();
	sroce_qp_unlock_and_run(p->a->qp);
}

static void input_during_a_verb(struct kunit *test)
{
	race_input_with(test, a_is_queried, 0);
}

/* It sleeps, so that its CPU is free for the worker. */
static void await_worker(void *context)
{
	struct pair *p = context;

	flush_work(&p->a->qp->schedule.work);
}

/* The worker may come before the runner that called it has unlocked. */
static void worker_takes_over(struct kunit *test)
{
	struct pair *p = open_pair(test, true, LONG_MESSAGE);

	for (u32 round = 0; round < ROUNDS; round++) {
		run_round(p, a_writes, await_worker);
		KUNIT_ASSERT_EQ(test, reap(p->a, IB_WC_SUCCESS), 1);
	}
}

/* Each QP's runner wants the other's lock, while it holds its own. */
static void loopback_both_ways(struct kunit *test)
{
	struct pair *p = open_pair(test, true, MESSAGE);

	for (u32 round = 0; round < ROUNDS; round++) {
		post_receive(p, p->a);
		post_receive(p, p->b);
		endpoint_arm(p->a);
		endpoint_arm(p->b);
		run_round(p, a_sends, b_sends);
		KUNIT_ASSERT_EQ(test, reap(p->a, IB_WC_SUCCESS), 2);
		KUNIT_ASSERT_EQ(test, reap(p->b, IB_WC_SUCCESS), 2);
		/* Only the QP at the lower address waits for the other. */
		swap(p->a, p->b);
	}
	KUNIT_EXPECT_EQ(test, port_counter(p->a->host->port, sent_packets), 0);
}

static void a_completes(void *context)
{
	struct sroce_completion done = {};
	struct pair *p = context;

	local_bh_disable();
	race_point();
	sroce_cq_post(&p->a->cq, &done, false);
	local_bh_enable();
}

static void a_arms_and_polls(void *context)
{
	struct pair *p = context;

	endpoint_arm(p->a);
	p->completions = reap(p->a, IB_WC_SUCCESS);
}

/* A consumer that arms, and then finds the CQ empty, sleeps until the event. */
static void arm_during_a_completion(struct kunit *test)
{
	struct pair *p = open_pair(test, false, MESSAGE);

	for (u32 round = 0; round < 10 * ROUNDS; round++) {
		p->a->cq.ring.header->notify = 0;
		atomic_set(&p->cq_events, 0);
		race_run(a_completes, a_arms_and_polls, p);
		KUNIT_ASSERT_TRUE(test,
				  p->completions || atomic_read(&p->cq_events));
		KUNIT_ASSERT_EQ(test,
				p->completions + reap(p->a, IB_WC_SUCCESS), 1);
	}
}

static void a_fails(void *context)
{
	struct pair *p = context;

	race_point();
	sroce_port_fail_qps(p->a->host->port, true);
}

static void a_posts_both(void *context)
{
	a_posts_receive(context);
	a_writes(context);
}

/* What misses the flush must ring the doorbell, on the receive queue too. */
static void post_during_a_flush(struct kunit *test)
{
	struct pair *p = open_pair(test, false, MESSAGE);

	for (u32 round = 0; round < ROUNDS; round++) {
		a_posts_both(p);
		if (round % 2)
			endpoint_arm(p->a);
		run_round(p, a_fails, a_posts_both);
		KUNIT_ASSERT_EQ(test, reap(p->a, IB_WC_WR_FLUSH_ERR), 4);
		skb_queue_purge(&p->b->host->rx_ring);
		endpoints_connect(p->a, p->b);
	}
}

static void a_is_destroyed(void *context)
{
	struct pair *p = context;

	race_point();
	endpoint_destroy_qp(p->a);
	p->completions = reap(p->a, IB_WC_SUCCESS);
}

/* The QP's timer runs too. KASAN sees any use of what has been freed. */
static void destroy_during_input(struct kunit *test)
{
	struct pair *p = open_pair(test, false, MESSAGE);

	vnet.race->timer_ns = DESTROY_TIMER_NS;
	for (u32 round = 0; round < ROUNDS / DESTROY_ROUND_SHARE; round++) {
		for (int i = 0; i < DESTROY_MESSAGES; i++) {
			a_posts_receive(p);
			b_sends(p);
		}
		endpoint_destroy_qp(p->b);
		endpoint_arm(p->a);
		a_writes(p);
		if (round % 4)
			race_run(a_takes_input, a_is_destroyed, p);
		else
			race_run(a_is_destroyed, a_takes_input, p);
		KUNIT_ASSERT_LE(test, p->completions, DESTROY_MESSAGES);
		/* Nothing completes once the QP is gone. */
		KUNIT_ASSERT_EQ(test, reap(p->a, IB_WC_SUCCESS), 0);
		connect_pair(p, p->a->host, p->b->host);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE_SLOW(post_during_a_pass),
	KUNIT_CASE_SLOW(input_during_a_pass),
	KUNIT_CASE_SLOW(input_during_a_verb),
	KUNIT_CASE_SLOW(worker_takes_over),
	KUNIT_CASE_SLOW(loopback_both_ways),
	KUNIT_CASE_SLOW(arm_during_a_completion),
	KUNIT_CASE_SLOW(post_during_a_flush),
	KUNIT_CASE_SLOW(destroy_during_input),
	{},
};

static struct kunit_suite race_suite = {
	.name = "sroce_race",
	.exit = vnet_close,
	.test_cases = cases,
};

kunit_test_suite(race_suite);

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Moderated completion events. A busy machine may take longer than any period,
 * so the cases check that no event is early, and that none waits needlessly.
 */

#include <poll.h>

#include "harness.h"

#define LONGEST_PERIOD UINT16_MAX

static double armed_at;

static void moderate(__u16 count, __u16 period)
{
	struct ibv_modify_cq_attr attr = {
		.attr_mask = IBV_CQ_ATTR_MODERATE,
		.moderate = { count, period },
	};

	check_equal(ibv_modify_cq(server.recv_cq, &attr), 0);
}

static void arm(bool solicited_only)
{
	check_equal(ibv_req_notify_cq(server.recv_cq, solicited_only), 0);
	armed_at = seconds_now();
}

/* Its receive has raised any event by the time that a SEND has completed. */
static void receive(int count)
{
	while (count--)
		transfer_run(IBV_WR_SEND, 10);
}

static bool event_is_there(void)
{
	struct pollfd entry = { .fd = server.channel->fd, .events = POLLIN };

	return poll(&entry, 1, 0) == 1;
}

static void check_not_early(void)
{
	check(!event_is_there() ||
		      seconds_now() - armed_at >= LONGEST_PERIOD / 1e6,
	      "the event came too early");
}

static void take_event(void)
{
	struct ibv_cq *cq;
	void *context;

	check(event_is_there(), "no event");
	check_equal(ibv_get_cq_event(server.channel, &cq, &context), 0);
	ibv_ack_cq_events(cq, 1);
	check(!event_is_there(), "an event too many");
}

static void advertised(void)
{
	struct ibv_device_attr_ex attr;

	check_equal(ibv_query_device_ex(server.context, NULL, &attr), 0);
	check_equal(attr.cq_mod_caps.max_cq_count, UINT16_MAX);
	check_equal(attr.cq_mod_caps.max_cq_period, LONGEST_PERIOD);
}

static void by_count(void)
{
	pair_connect();
	for (int count = 2; count <= 5; count++) {
		moderate(count, LONGEST_PERIOD);
		/* Completions count only once the CQ is armed. */
		receive(1);
		arm(false);
		receive(count - 1);
		check_not_early();
		receive(1);
		take_event();
	}
}

static void by_period(void)
{
	pair_connect();
	moderate(100, LONGEST_PERIOD);
	for (int round = 0; round < 2; round++) {
		arm(false);
		check(stays_quiet(server.channel->fd), "an event for nothing");
		armed_at = seconds_now();
		receive(3);
		check(becomes_readable(server.channel->fd), "no event");
		check_not_early();
		take_event();
	}
}

/* The period runs from the first completion, however many follow. */
static void steady_traffic(void)
{
	double since = seconds_now();

	pair_connect();
	moderate(UINT16_MAX, 20000);
	arm(false);
	for (int sent = 0; !event_is_there(); sent++) {
		check(sent < 200, "no event after 100 ms or more");
		receive(1);
		keep_waiting(since, "an event");
	}
	take_event();
}

static void solicited_only(void)
{
	struct transfer t;

	pair_connect();
	moderate(2, LONGEST_PERIOD);
	arm(true);
	receive(3);
	let_stragglers_arrive();
	check(stays_quiet(server.channel->fd),
	      "an event that was not solicited");
	armed_at = seconds_now();
	for (int i = 0; i < 2; i++) {
		check_not_early();
		transfer_init(&t, IBV_WR_SEND, 10);
		t.send.send_flags |= IBV_SEND_SOLICITED;
		transfer_finish(&t);
	}
	take_event();
}

static void zero_turns_it_off(void)
{
	pair_connect();
	for (int i = 0; i < 2; i++) {
		moderate(100, LONGEST_PERIOD);
		moderate(i ? 0 : 100, i ? LONGEST_PERIOD : 0);
		arm(false);
		receive(1);
		take_event();
	}
}

static void failure_is_not_held(void)
{
	struct transfer t;

	pair_connect();
	moderate(100, LONGEST_PERIOD);
	transfer_init(&t, IBV_WR_SEND, 10);
	transfer_post_recv(&t);
	arm(false);
	qp_move(&server, IBV_QPS_ERR);
	take_event();
	transfer_recv_ends(&t, IBV_WC_WR_FLUSH_ERR);
}

/* The debug kernels would see a timer that outlives its CQ. */
static void destroyed_while_holding(void)
{
	pair_connect();
	moderate(100, 40000);
	arm(false);
	receive(1);
	qp_destroy(&server);
	check(stays_quiet(server.channel->fd), "an event of a CQ that is gone");
}

const struct test_case moderation_cases[] = {
	CASE(advertised),
	CASE(by_count),
	CASE(by_period),
	CASE(steady_traffic),
	CASE(solicited_only),
	CASE(zero_turns_it_off),
	CASE(failure_is_not_held),
	CASE(destroyed_while_holding),
	{},
};

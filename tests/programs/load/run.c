// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The event loop. It never spins, for the driver needs the same CPU. */

#include <sys/epoll.h>
#include <sys/param.h>

#include "load.h"

#define POLL_BATCH 32

static long began_us, end_us;
static int epoll;

static bool group_busy(const struct group *group)
{
	for (int i = 0; i < group->count; i++)
		if (group->flows[i].in_flight)
			return true;
	return false;
}

static void fill(struct flow *flow)
{
	while (!flow->status && flow->in_flight < flow->depth)
		flow_post_request(flow);
}

/* Starts the streams, or a round that is due. Returns when to come back. */
static long schedule(struct group *group, long now)
{
	if (group->next_round_us && now >= group->next_round_us) {
		group->next_round_us = 0;
		for (int i = 0; i < group->count; i++) {
			group->flows[i].round_began_us = now;
			fill(&group->flows[i]);
		}
	}
	if (group->gap_us && !group->next_round_us && !group_busy(group))
		group->next_round_us = now + group->gap_us;
	return group->next_round_us ?: end_us;
}

static void record_round(struct flow *flow, long now)
{
	flow->round_us = made(reallocarray(flow->round_us, flow->rounds + 1,
					   sizeof(long)),
			      "realloc");
	flow->round_us[flow->rounds++] = now - flow->round_began_us;
}

static void request_done(struct flow *flow, enum ibv_wc_status status, long now)
{
	const struct group *group = flow == probe.flows ? &probe : &load;
	long interval = (now - began_us) / 1000 / options.interval_ms;

	flow->in_flight--;
	flow->status = flow->status ?: status;
	if (status)
		return;
	flow->total_bytes += flow->size;
	if (interval < interval_count())
		flow->interval_bytes[interval] += flow->size;
	if (group->gap_us && !flow->in_flight)
		record_round(flow, now);
	else if (!group->gap_us && now < end_us)
		fill(flow);
}

static void complete(const struct host *host, const struct ibv_wc *wc, long now)
{
	struct flow *flow = (void *)(uintptr_t)wc->wr_id;

	if (host == flow->requester.host)
		request_done(flow, wc->status, now);
	else if (!wc->status)
		flow_post_receive(flow);
}

static void serve(struct host *host)
{
	struct ibv_wc wcs[POLL_BATCH];
	struct ibv_cq *cq;
	void *context;
	int count;

	done(ibv_get_cq_event(host->channel, &cq, &context),
	     "reading an event");
	ibv_ack_cq_events(cq, 1);
	done(ibv_req_notify_cq(cq, 0), "arming a CQ");
	do {
		count = ibv_poll_cq(cq, POLL_BATCH, wcs);
		if (count < 0)
			errx(1, "polling a CQ failed");
		for (int i = 0; i < count; i++)
			complete(host, &wcs[i], now_us());
	} while (count == POLL_BATCH);
}

static void serve_or_sleep(long us)
{
	struct epoll_event events[MAX_SENDERS];
	int count = epoll_wait(epoll, events, MAX_SENDERS, howmany(us, 1000));

	if (count < 0 && errno != EINTR)
		err(1, "epoll_wait");
	for (int i = 0; i < count; i++)
		serve(events[i].data.ptr);
}

void watch_hosts(void)
{
	epoll = epoll_create1(0);
	for (struct host *host = hosts; host < hosts + host_count; host++) {
		struct epoll_event event = { EPOLLIN, { .ptr = host } };

		done(epoll_ctl(epoll, EPOLL_CTL_ADD, host->channel->fd, &event),
		     "epoll_ctl");
	}
}

/* Returns when the flows began. */
long run(void)
{
	long now;

	began_us = now_us();
	end_us = began_us + options.duration_ms * 1000;
	load.next_round_us = began_us;
	probe.next_round_us = began_us;

	while ((now = now_us()) < end_us) {
		long load_due = schedule(&load, now);
		long probe_due = schedule(&probe, now);

		serve_or_sleep(MIN(MIN(load_due, probe_due), end_us) - now);
	}
	/* Leaving a slow round or a half-sent message out would flatter. */
	while (group_busy(&load) || group_busy(&probe)) {
		long left = end_us + options.drain_ms * 1000 - now_us();

		if (left <= 0)
			break;
		serve_or_sleep(left);
	}
	return began_us;
}

/* Returns how many microseconds they took. */
long run_one_message_each(void)
{
	began_us = now_us();
	end_us = began_us; /* so that no completion posts another */
	for (int i = 0; i < load.count; i++)
		flow_post_request(&load.flows[i]);
	while (group_busy(&load))
		serve_or_sleep(1000000);
	return now_us() - began_us;
}

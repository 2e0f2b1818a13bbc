// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Waits for completions and asynchronous events, and for their absence. */

#include "harness.h"

struct ibv_wc completion_await(struct ibv_cq *cq)
{
	double since = seconds_now();
	struct ibv_wc wc;
	int polled;

	while (!(polled = ibv_poll_cq(cq, 1, &wc)))
		keep_waiting(since, "a completion");
	check_equal(polled, 1);
	return wc;
}

struct ibv_wc completion_expect(struct ibv_cq *cq, __u64 wr_id,
				enum ibv_wc_status status)
{
	const struct host *host = cq->cq_context;
	struct ibv_wc wc = completion_await(cq);

	check(wc.status == status, "the %s's %s ended with '%s', not '%s'",
	      host == &client ? "client" : "server",
	      cq == host->send_cq ? "request" : "receive",
	      ibv_wc_status_str(wc.status), ibv_wc_status_str(status));
	check_equal(wc.wr_id, wr_id);
	check_equal(wc.qp_num, host->qp->qp_num);
	return wc;
}

void completion_expect_none(struct ibv_cq *cq)
{
	struct ibv_wc wc;

	let_stragglers_arrive();
	check_equal(ibv_poll_cq(cq, 1, &wc), 0);
}

/* "object" is the QP, CQ or SRQ that the event must name. */
void event_expect(const struct host *host, enum ibv_event_type type,
		  const void *object)
{
	struct ibv_async_event event;

	check(becomes_readable(host->context->async_fd), "no event '%s'",
	      ibv_event_type_str(type));
	check_equal(ibv_get_async_event(host->context, &event), 0);
	ibv_ack_async_event(&event);
	check(event.event_type == type, "the event is '%s', not '%s'",
	      ibv_event_type_str(event.event_type), ibv_event_type_str(type));
	check(event.element.qp == object, "another object's event");
}

void event_expect_none(const struct host *host)
{
	check(stays_quiet(host->context->async_fd), "an event too many");
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Waits for completions, and for their absence. */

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

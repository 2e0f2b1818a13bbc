// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * When to send such a NAK, and what it names.
 *
 * An RNR NAK fails a peer whose rnr_retry is 0, which silence would not. So it
 * comes as late as it can, and asks for as long a wait as there has been.
 *
 * It is sent only in answer to a request, and so names the PSN that the peer is
 * waiting for. An unprompted NAK in the middle of a READ would fail an rxe QP.
 */

#include "busy.h"
#include "resources.h"

/* For a QP that has stayed in RTR, and so has none of its own: perftest's. */
static const struct sroce_retry_attr usual_retry = {
	.timeout = 14,
	.retry_cnt = 7,
};

/*
 * The peer's timeout and retry count are unknown, but are usually the same as
 * ours. After three quarters of seven retries, two are left to be answered.
 */
bool sroce_busy_is_overdue(const struct sroce_qp *qp)
{
	const struct sroce_retry_attr *retry =
		qp->state == IB_QPS_RTR ? &usual_retry : &qp->attr.retry;

	return qp->resp.busy_since && retry->timeout &&
	       sroce_now() - qp->resp.busy_since >
		       sroce_timers_patience(retry) / 4 * 3;
}

/* A NAK acknowledges all before it, so it cannot name anything later. */
static u32 first_unanswered_psn(const struct sroce_responder *resp)
{
	const struct sroce_resp_res *res =
		sroce_resources_next_to_send(&resp->resources);

	return res ? res->next_psn : resp->epsn;
}

void sroce_busy_on_request(struct sroce_responder *resp, u32 psn)
{
	u32 latest = resp->busy_nak_due ? resp->busy_nak_psn :
					  first_unanswered_psn(resp);

	if (sroce_psn_before(latest, psn))
		return;
	resp->busy_nak_psn = psn;
	resp->busy_nak_due = true;
}

void sroce_busy_take_nak(struct sroce_responder *resp, struct sroce_packet *nak)
{
	const struct sroce_resp_res *res =
		sroce_resources_next_to_send(&resp->resources);

	nak->psn = resp->busy_nak_psn;
	nak->msn = res ? res->msn - (res->next_psn == res->request_psn) :
			 resp->msn;
	nak->syndrome = SROCE_AETH_RNR |
			sroce_timers_rnr_code(sroce_now() - resp->busy_since);
	resp->busy_nak_due = false;
}

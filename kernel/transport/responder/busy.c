// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * When to send such a NAK, and what it names.
 *
 * An RNR NAK fails a peer whose rnr_retry is 0, which silence would not. So it
 * comes as late as it can, and asks for as long a wait as there has been.
 *
 * It only ever answers a request. That way it names the PSN which the peer is
 * waiting for, and reaches rxe between two READ responses only after a retry,
 * the one time when that does not fail its QP.
 */

#include "busy.h"
#include "resources.h"

/* For a QP that says nothing of its peer's: perftest's, and the most usual. */
static const struct sroce_retry_attr usual_retry = {
	.timeout = 14,
	.retry_cnt = 7,
};

/* The two ends mostly agree, so the peer has two retries of seven left. */
bool sroce_busy_is_overdue(const struct sroce_qp *qp)
{
	const struct sroce_retry_attr *retry =
		qp->attr.retry.timeout ? &qp->attr.retry : &usual_retry;

	return qp->resp.busy_since &&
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

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * When a responder that cannot answer sends an RNR NAK, and which PSN it names.
 *
 * An RNR NAK fails a peer whose rnr_retry is 0, which a short silence would not.
 * So the responder stays silent for as long as it safely can. The NAK then asks
 * the peer to wait as long again as the responder has been busy.
 *
 * The NAK only ever answers a request, and names that request's PSN. One that
 * came unprompted in the middle of a READ would fail an rxe QP.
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
void sroce_busy_on_request(struct sroce_responder *resp, u32 psn)
{
	u32 latest = resp->busy_nak_due ?
			     resp->busy_nak_psn :
			     sroce_resources_first_unanswered(resp);

	if (sroce_psn_before(latest, psn))
		return;
	resp->busy_nak_psn = psn;
	resp->busy_nak_due = true;
}

void sroce_busy_take_nak(struct sroce_qp *qp, struct sroce_packet *nak)
{
	struct sroce_responder *resp = &qp->resp;
	const struct sroce_resp_res *res =
		sroce_resources_unanswered(&resp->resources);

	nak->psn = resp->busy_nak_psn;
	nak->msn = res ? res->msn - (sroce_res_first_never_sent(res) ==
				     res->request_psn) :
			 resp->msn;
	nak->syndrome = SROCE_AETH_RNR |
			sroce_timers_rnr_code(sroce_now() - resp->busy_since,
					      qp->attr.min_rnr_timer);
	resp->busy_nak_due = false;
}

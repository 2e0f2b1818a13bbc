// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Keeps ACKs clear of the READs and atomics that the peer still waits for. */

#include "ack.h"
#include "resources.h"

/* How long a peer that goes back may take from one duplicate to the next. */
#define ACK_HOLD_NS NSEC_PER_MSEC

void sroce_ack_queue_fatal(struct sroce_responder *resp, u8 syndrome)
{
	resp->failed = true;
	sroce_ack_queue(resp, syndrome);
}

void sroce_ack_fail_read(struct sroce_responder *resp,
			 const struct sroce_resp_res *res, u32 psn)
{
	resp->epsn = psn;
	resp->msn = res->msn - 1;
	sroce_ack_queue_fatal(resp, SROCE_NAK_REMOTE_ACCESS);
}

static bool last_request_was_rd_atomic(const struct sroce_responder *resp)
{
	return resp->resources.count &&
	       sroce_resources_by_age(&resp->resources, 1)->request_end ==
		       resp->epsn;
}

/*
 * An ACK that is older than the last response can reach rxe in the middle of a
 * READ, which then fails if it was asked for twice. But a peer that goes back
 * is about to repeat that READ, whose response makes the ACK needless. So hold
 * the ACK for a while.
 */
void sroce_ack_on_duplicate(struct sroce_responder *resp)
{
	/* A NAK that is due acknowledges as much. */
	if (resp->ack_due)
		return;
	if (!last_request_was_rd_atomic(resp))
		sroce_ack_queue(resp, SROCE_ACK_NO_CREDITS);
	else if (!resp->ack_held_until)
		resp->ack_held_until = sroce_now() + ACK_HOLD_NS;
}

void sroce_ack_on_replay(struct sroce_responder *resp)
{
	resp->ack_held_until = 0;
}

void sroce_ack_release_held(struct sroce_responder *resp)
{
	if (sroce_now() < resp->ack_held_until)
		return;
	resp->ack_held_until = 0;
	if (!resp->ack_due)
		sroce_ack_queue(resp, SROCE_ACK_NO_CREDITS);
}

/*
 * The ACK of a duplicate would name the newest request, whatever that is. But
 * rxe completes a READ or an atomic on an ACK that names it, with no data, so
 * stop short of those that the peer may still be waiting for.
 */
static void stop_before_rd_atomics(const struct sroce_resp_resources *resources,
				   struct sroce_packet *ack)
{
	u32 age;

	for (age = 1; age <= resources->count; age++) {
		const struct sroce_resp_res *res =
			sroce_resources_by_age(resources, age);

		if (res->request_end != ack->psn + 1)
			return;
		ack->psn = res->request_psn - 1;
		ack->msn = res->msn - 1;
	}
}

void sroce_ack_describe(const struct sroce_responder *resp,
			struct sroce_packet *ack)
{
	bool positive = (resp->syndrome & SROCE_AETH_KIND) == SROCE_AETH_ACK;

	ack->psn = resp->epsn - positive;
	ack->msn = resp->msn;
	ack->syndrome = resp->syndrome;
	if (positive)
		stop_before_rd_atomics(&resp->resources, ack);
}

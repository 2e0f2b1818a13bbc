// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * sroce resends a lost batch as single packets, so a transfer succeeds whether
 * or not the peer takes batches. Only the sender's counters tell.
 */

#include "batches.h"
#include "counters.h"
#include "operations.h"
#include "qp.h"
#include "step.h"

/* Two batches at every MTU, since the first packet has a longer header. */
#define PACKETS 15
/* One at a time, and more than the 12 losses after which any QP gives up. */
#define MESSAGES 24
/* Over half of an average batch's packets. */
#define RESENT_IF_REFUSED 4
/* 48 bytes from the BTH on: some NICs drop only batches of such packets. */
#define SHORT_MESSAGE 16

const char *const evidence_names[EVIDENCE_COUNT] = {
	[SENT_BATCHES] = "sent_batches",
	[RETRANSMITTED] = "retransmitted_packets",
	[REFUSED] = "batching_refused",
};

/*
 * batching_refused alone would miss READ responses, and a path that lets only
 * each batch's first packet through. So weigh the retransmissions too.
 */
static const char *judge_batches(const struct batch_result *result)
{
	uint64_t batches = result->evidence[SENT_BATCHES];
	uint64_t resent = result->evidence[RETRANSMITTED];

	if (result->evidence[REFUSED])
		return "refused";
	if (result->outcome.status != PASSED)
		return "failed";
	if (!batches)
		return "not sent";
	if (resent < batches)
		return "accepted";
	return resent >= batches * RESENT_IF_REFUSED ? "refused" : "unclear";
}

static void watch_transfers(struct trial *trial, const struct step *step,
			    struct batch_result *result)
{
	struct session *session = trial->session;
	struct counters before, rises[END_COUNT];

	read_counters(&session->device, &before);
	for (int i = 0; i < MESSAGES && trial->outcome.status == PASSED; i++)
		take_transfer_step(trial, step);
	read_rises(&session->device, &before, &rises[session->me]);
	if (!exchange_counters(&session->channel, &rises[session->me],
			       &rises[other_end(session->me)]))
		end_trial(trial, FAILED, CUT_SHORT);
	for (int i = 0; i < EVIDENCE_COUNT; i++)
		result->evidence[i] = counter_value(&rises[result->sender],
						    evidence_names[i]);
	result->outcome = trial->outcome;
	result->verdict = judge_batches(result);
}

/* One QP serves all: it batches responses once its requests' batches pass. */
void try_batches(struct session *session, enum end sender,
		 struct batch_result results[BATCH_RESULTS])
{
	static const char *const names[BATCH_RESULTS] = { "requests",
							  "responses",
							  "short requests" };
	const struct step steps[BATCH_RESULTS] = {
		{ .operation = &operations[OP_WRITE],
		  .requester = sender,
		  .size = PACKETS * session->mtu,
		  .count = 1 },
		{ .operation = &operations[OP_READ],
		  .requester = other_end(sender),
		  .size = PACKETS * session->mtu,
		  .count = 1 },
		{ .operation = &operations[OP_WRITE],
		  .requester = sender,
		  .size = SHORT_MESSAGE,
		  .count = QUEUE_DEPTH },
	};
	struct trial trial = { .session = session };

	open_qp(&trial, IBV_QPT_RC);
	for (int i = 0; i < BATCH_RESULTS; i++) {
		results[i].packets = names[i];
		results[i].sender = sender;
		watch_transfers(&trial, &steps[i], &results[i]);
		if (i && results[i - 1].outcome.status != PASSED)
			results[i].verdict = "not tried";
	}
	close_qp(&trial);
}

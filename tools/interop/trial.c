// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Records a trial's outcome, and shares it with the peer. */

#include <endian.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "trial.h"

bool end_trial(struct trial *trial, enum status status, const char *format, ...)
{
	struct outcome *outcome = &trial->outcome;
	va_list arguments;

	if (outcome->status != PASSED)
		return false;
	outcome->status = status;
	outcome->witness = trial->session->me;
	va_start(arguments, format);
	vsnprintf(outcome->reason, sizeof(outcome->reason), format, arguments);
	va_end(arguments);
	return false;
}

bool verb_worked(struct trial *trial, const char *verb, int err)
{
	return !err || end_trial(trial, FAILED, "%s: %s", verb, strerror(err));
}

static void merge_outcome(struct outcome *outcome,
			  struct outcome_message *theirs, enum end peer)
{
	enum status status = be32toh(theirs->status);

	/* Only the requester has measured one. */
	outcome->kbit_per_s = outcome->kbit_per_s ?:
						    be32toh(theirs->kbit_per_s);
	/* Of two equals, both ends keep the near one. */
	if (status < outcome->status ||
	    (status == outcome->status && (status == PASSED || peer == FAR)))
		return;
	make_printable(theirs->reason, sizeof(theirs->reason));
	memcpy(outcome->reason, theirs->reason, sizeof(outcome->reason));
	outcome->status = status;
	outcome->witness = peer;
}

bool agree(struct trial *trial)
{
	struct channel *channel = &trial->session->channel;
	struct outcome *outcome = &trial->outcome;
	struct outcome_message theirs, mine = {
		.status = htobe32(outcome->status),
		.kbit_per_s = htobe32(outcome->kbit_per_s),
	};

	memcpy(mine.reason, outcome->reason, sizeof(mine.reason));
	if (exchange(channel, MESSAGE_OUTCOME, &mine, &theirs, sizeof(mine)) &&
	    be32toh(theirs.status) > FAILED)
		break_channel(channel, "the peer sent an unknown outcome");
	if (*channel->error)
		return end_trial(trial, FAILED, CUT_SHORT);
	merge_outcome(outcome, &theirs, other_end(trial->session->me));
	return outcome->status == PASSED;
}

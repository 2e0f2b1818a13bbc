/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Finds out whether an sroce end's batches are accepted. */
#ifndef SROCE_INTEROP_BATCHES_H
#define SROCE_INTEROP_BATCHES_H

#include "trial.h"

/* The sender's counters that a verdict rests on. */
enum evidence {
	SENT_BATCHES,
	RETRANSMITTED,
	REFUSED,
	EVIDENCE_COUNT
};

extern const char *const evidence_names[EVIDENCE_COUNT];

struct batch_result {
	enum end sender;
	const char *packets; /* "requests", "responses" or "short requests" */
	const char *verdict;
	uint64_t evidence[EVIDENCE_COUNT];
	struct outcome outcome;
};

#define BATCH_RESULTS 3

void try_batches(struct session *session, enum end sender,
		 struct batch_result results[BATCH_RESULTS]);

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* All that a run has found. Both ends have the same, and print it. */
#ifndef SROCE_INTEROP_REPORT_H
#define SROCE_INTEROP_REPORT_H

#include "batches.h"
#include "operations.h"

/* In pairs: with the near end as the requester, and then the far end. */
struct results {
	struct result list[TRANSPORT_COUNT * OP_COUNT * END_COUNT];
	int count;
};

struct report {
	const struct session *session;
	struct results operations, speeds;
	struct batch_result batches[END_COUNT * BATCH_RESULTS];
	int batch_count;
	struct counters rises[END_COUNT];
	int failures;
};

static inline bool all_passed(const struct report *report)
{
	return !report->failures && !*report->session->channel.error;
}

static inline const char *status_name(enum status status)
{
	if (status == UNSUPPORTED)
		return "unsupported";
	return status == PASSED ? "passed" : "failed";
}

/* text.c */
void print_text(const struct report *report);
/* json.c */
void print_json(const struct report *report);

#endif

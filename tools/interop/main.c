// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * sroce-interop checks two RoCEv2 devices against each other. This file is the
 * plan that both ends follow. The folder needs only ../common to build:
 *
 *	cc -O2 -o sroce-interop *.c ../common/parse*.c -libverbs
 */

#include <stdlib.h>
#include <string.h>

#include "counters.h"
#include "report.h"

static struct session session;
static struct report report = { .session = &session };

static void try_both_ways(struct results *results,
			  void (*try)(struct session *, struct result *),
			  const struct transport *transport, int operation)
{
	if (*session.channel.error)
		return;
	for (enum end end = NEAR; end < END_COUNT; end++) {
		struct result *result = &results->list[results->count++];

		result->transport = transport;
		result->step.operation = &operations[operation];
		result->step.requester = end;
		try(&session, result);
		report.failures += result->outcome.status == FAILED;
	}
}

static void try_batches_of(enum end end)
{
	struct batch_result *results = &report.batches[report.batch_count];

	if (*session.channel.error ||
	    strcmp(session.hellos[end].facts[FACT_DRIVER], "sroce"))
		return;
	try_batches(&session, end, results);
	report.batch_count += BATCH_RESULTS;
	for (int i = 0; i < BATCH_RESULTS; i++)
		report.failures += results[i].outcome.status == FAILED;
}

static void follow_plan(void)
{
	struct counters before;

	read_counters(&session.device, &before);
	for (int i = 0; i < TRANSPORT_COUNT; i++)
		for (int op = 0; op < transports[i].operations; op++)
			try_both_ways(&report.operations, try_operation,
				      &transports[i], op);
	try_batches_of(NEAR);
	try_batches_of(FAR);
	try_both_ways(&report.speeds, try_speed, transports, OP_WRITE);
	try_both_ways(&report.speeds, try_speed, transports, OP_READ);
	read_rises(&session.device, &before, &report.rises[session.me]);
	exchange_counters(&session.channel, &report.rises[session.me],
			  &report.rises[other_end(session.me)]);
}

int main(int argc, char **argv)
{
	struct options options;

	parse_options(&options, argc, argv);
	open_session(&session, &options);
	follow_plan();
	if (*session.channel.error)
		note("%s", session.channel.error);
	if (options.json)
		print_json(&report);
	else
		print_text(&report);
	flush_and_exit(all_passed(&report) ? EXIT_SUCCESS : EXIT_FAILURE);
}

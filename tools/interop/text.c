// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The report, for people. */

#include <inttypes.h>
#include <stdio.h>

#include "counters.h"
#include "facts.h"
#include "report.h"

static void print_end(const struct hello *hello, enum end end)
{
	printf("\nThe %s end\n", end_name(end));
	for (int i = 0; i < FACT_COUNT; i++)
		if (*hello->facts[i])
			printf("  %-20s %s\n", fact_names[i], hello->facts[i]);
	printf("  %-20s %u\n", "netdev_mtu", hello->netdev_mtu);
	printf("  %-20s %u\n", "port_mtu", hello->port_mtu);
}

static void print_cell(const struct result *result, int width)
{
	char speed[32];

	snprintf(speed, sizeof(speed), "%.1f Mb/s",
		 result->outcome.kbit_per_s / 1000.0);
	printf(" %-*s", width,
	       result->step.timed && result->outcome.status == PASSED ?
		       speed :
		       status_name(result->outcome.status));
}

static void print_reason(const struct outcome *outcome)
{
	printf("the %s end says: %s\n", end_name(outcome->witness),
	       outcome->reason);
}

static void explain_result(const struct result *result)
{
	const struct step *step = &result->step;

	if (result->outcome.status == PASSED)
		return;
	printf("      posted by %s, ", end_name(step->requester));
	if (step->count)
		printf("%u x %u bytes, ", step->count, step->size);
	print_reason(&result->outcome);
}

static void print_results(const char *title, const struct results *results)
{
	if (results->count)
		printf("\n%-22s %-16s %s\n", title, "Posted by near",
		       "Posted by far");
	for (int i = 0; i < results->count; i += END_COUNT) {
		const struct result *pair = &results->list[i];

		printf("  %s %-17s", pair->transport->name,
		       pair->step.operation->name);
		print_cell(&pair[NEAR], 16);
		print_cell(&pair[FAR], 0);
		putchar('\n');
		explain_result(&pair[NEAR]);
		explain_result(&pair[FAR]);
	}
}

static void print_batches(const struct batch_result *result)
{
	printf("  %s of the %s end: %s\n      ", result->packets,
	       end_name(result->sender), result->verdict);
	for (int i = 0; i < EVIDENCE_COUNT; i++)
		printf("%s %" PRIu64 "%s", evidence_names[i],
		       result->evidence[i],
		       i + 1 < EVIDENCE_COUNT ? ", " : "\n");
	if (result->outcome.status != PASSED) {
		printf("      ");
		print_reason(&result->outcome);
	}
}

static void print_rises(const struct counters *rises, enum end end)
{
	if (COUNTER_EXISTS(rises, 0))
		printf("\nCounters that rose at the %s end\n", end_name(end));
	for (int i = 0; COUNTER_EXISTS(rises, i); i++)
		printf("  %-28s %" PRIu64 "\n", rises->list[i].name,
		       rises->list[i].value);
}

void print_text(const struct report *report)
{
	const struct session *session = report->session;

	printf("sroce-interop report\nRoCEv2 over IPv%d, path MTU %u, READ depth %u\n",
	       ip_version(&session->hellos[NEAR]), session->mtu,
	       session->read_depth);
	for (enum end end = NEAR; end < END_COUNT; end++)
		print_end(&session->hellos[end], end);
	print_results("Operations", &report->operations);
	if (report->batch_count)
		puts("\nBatches");
	for (int i = 0; i < report->batch_count; i++)
		print_batches(&report->batches[i]);
	print_results("Speed", &report->speeds);
	for (enum end end = NEAR; end < END_COUNT; end++)
		print_rises(&report->rises[end], end);

	if (*session->channel.error)
		printf("\nFAILED: %s\n", session->channel.error);
	else if (report->failures)
		printf("\nFAILED: %d of the checks\n", report->failures);
	else
		puts("\nPASSED");
}

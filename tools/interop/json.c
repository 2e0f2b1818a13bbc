// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The report, for programs. */

#include <inttypes.h>
#include <stdio.h>

#include "counters.h"
#include "facts.h"
#include "report.h"

static int depth;
static bool follows_a_value;

/* All texts are printable ASCII by now. */
static void put_quoted(const char *text)
{
	putchar('"');
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			putchar('\\');
		putchar(*text);
	}
	putchar('"');
}

/* An array's elements have no name. */
static void begin_value(const char *name)
{
	if (depth)
		printf("%s\n%*s", follows_a_value ? "," : "", 2 * depth, "");
	if (name) {
		put_quoted(name);
		printf(": ");
	}
	follows_a_value = true;
}

static void open_bracket(const char *name, char bracket)
{
	begin_value(name);
	putchar(bracket);
	depth++;
	follows_a_value = false;
}

static void close_bracket(char bracket)
{
	printf("\n%*s%c", 2 * --depth, "", bracket);
	follows_a_value = true;
}

static void put_string(const char *name, const char *text)
{
	begin_value(name);
	put_quoted(text);
}

static void put_number(const char *name, uint64_t number)
{
	begin_value(name);
	printf("%" PRIu64, number);
}

static void put_end(const struct report *report, enum end end)
{
	const struct hello *hello = &report->session->hellos[end];
	const struct counters *rises = &report->rises[end];

	open_bracket(end_name(end), '{');
	for (int i = 0; i < FACT_COUNT; i++)
		put_string(fact_names[i], hello->facts[i]);
	put_number("netdev_mtu", hello->netdev_mtu);
	put_number("port_mtu", hello->port_mtu);
	open_bracket("counters", '{');
	for (int i = 0; COUNTER_EXISTS(rises, i); i++)
		put_number(rises->list[i].name, rises->list[i].value);
	close_bracket('}');
	close_bracket('}');
}

static void put_outcome(const struct outcome *outcome)
{
	put_string("status", status_name(outcome->status));
	if (outcome->status != PASSED) {
		put_string("witness", end_name(outcome->witness));
		put_string("reason", outcome->reason);
	} else if (outcome->kbit_per_s) {
		put_number("kbit_per_s", outcome->kbit_per_s);
	}
}

static void put_results(const char *name, const struct results *results)
{
	open_bracket(name, '[');
	for (int i = 0; i < results->count; i++) {
		const struct result *result = &results->list[i];

		open_bracket(NULL, '{');
		put_string("transport", result->transport->name);
		put_string("operation", result->step.operation->name);
		put_string("requester", end_name(result->step.requester));
		put_number("messages", result->step.count);
		put_number("size_bytes", result->step.size);
		put_outcome(&result->outcome);
		close_bracket('}');
	}
	close_bracket(']');
}

static void put_batches(const struct batch_result *result)
{
	open_bracket(NULL, '{');
	put_string("sender", end_name(result->sender));
	put_string("packets", result->packets);
	put_string("verdict", result->verdict);
	for (int i = 0; i < EVIDENCE_COUNT; i++)
		put_number(evidence_names[i], result->evidence[i]);
	put_outcome(&result->outcome);
	close_bracket('}');
}

void print_json(const struct report *report)
{
	const struct session *session = report->session;

	open_bracket(NULL, '{');
	put_string("status", status_name(all_passed(report) ? PASSED : FAILED));
	if (*session->channel.error)
		put_string("error", session->channel.error);
	put_number("ip_version", ip_version(&session->hellos[NEAR]));
	put_number("path_mtu", session->mtu);
	put_number("read_depth", session->read_depth);
	put_end(report, NEAR);
	put_end(report, FAR);
	put_results("operations", &report->operations);
	open_bracket("batches", '[');
	for (int i = 0; i < report->batch_count; i++)
		put_batches(&report->batches[i]);
	close_bracket(']');
	put_results("speeds", &report->speeds);
	close_bracket('}');
	putchar('\n');
}

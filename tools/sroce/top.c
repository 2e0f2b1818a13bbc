// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* sroce top: what each QP has done between two dumps. */

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "command.h"
#include "escape.h"
#include "link.h"
#include "output.h"
#include "system.h"

#define HEADING_LINES 3
#define MAX_INTERVAL_MS (7 * 24 * 3600 * 1000)

struct totals {
	uint64_t sent_bytes, rcvd_bytes;
	uint64_t retransmissions, cnps_received, cnps_sent;
};

struct flow {
	char link[LINK_NAME_SIZE];
	char peer[INET6_ADDRSTRLEN];
	uint32_t qpn, rtt;
	pid_t pid;
	bool user;
	struct totals total, recent;
};

struct sample {
	struct flow *flows;
	size_t count;
	double time;
};

static void add_flow(const struct reply *qp, void *context)
{
	struct sample *sample = context;
	struct flow *flow;

	/* Its room doubles. */
	if (!(sample->count & (sample->count - 1)))
		sample->flows = allocated(reallocarray(
			sample->flows, 2 * sample->count + 1, sizeof(*flow)));
	flow = &sample->flows[sample->count++];
	*flow = (struct flow){
		.qpn = reply_number(qp, SROCE_A_QPN),
		.rtt = reply_number(qp, SROCE_A_RTT),
		.pid = reply_number(qp, SROCE_A_PID),
		.user = qp->attrs[SROCE_A_PID],
		.total = { reply_number(qp, SROCE_A_SENT_BYTES),
			   reply_number(qp, SROCE_A_RCVD_BYTES),
			   reply_number(qp, SROCE_A_RETRANSMISSIONS),
			   reply_number(qp, SROCE_A_CNPS_RECEIVED),
			   reply_number(qp, SROCE_A_CNPS_SENT) },
	};
	snprintf(flow->link, sizeof(flow->link), "%s",
		 reply_string(qp, SROCE_A_LINK));
	if (qp->attrs[SROCE_A_PEER])
		format_address(flow->peer, nla_data(qp->attrs[SROCE_A_PEER]));
}

static int by_name(const void *left, const void *right)
{
	const struct flow *a = left, *b = right;

	return strcmp(a->link, b->link) ?: (int)(a->qpn - b->qpn);
}

static uint64_t recent_bytes(const struct flow *flow)
{
	return flow->recent.sent_bytes + flow->recent.rcvd_bytes;
}

static int by_bytes(const void *left, const void *right)
{
	uint64_t a = recent_bytes(left), b = recent_bytes(right);

	return a == b ? by_name(left, right) : a > b ? -1 : 1;
}

static struct sample take_sample(const char *link)
{
	struct sample sample = { .flows = allocated(malloc(1)) };
	struct timespec now;

	send_request(new_request(SROCE_CMD_QP_GET, link), add_flow, &sample);
	clock_gettime(CLOCK_MONOTONIC, &now);
	sample.time = now.tv_sec + now.tv_nsec / 1e9;
	return sample;
}

/* A QP that was reset has started again from 0. */
static uint64_t since(uint64_t now, uint64_t then)
{
	return now >= then ? now - then : now;
}

static void subtract(struct sample *now, struct sample *then)
{
	qsort(then->flows, then->count, sizeof(struct flow), by_name);
	for (struct flow *f = now->flows; f < now->flows + now->count; f++) {
		const struct flow *old = bsearch(f, then->flows, then->count,
						 sizeof(*f), by_name);
		struct totals was = old ? old->total : (struct totals){};

		f->recent = (struct totals){
			since(f->total.sent_bytes, was.sent_bytes),
			since(f->total.rcvd_bytes, was.rcvd_bytes),
			since(f->total.retransmissions, was.retransmissions),
			since(f->total.cnps_received, was.cnps_received),
			since(f->total.cnps_sent, was.cnps_sent),
		};
	}
	qsort(now->flows, now->count, sizeof(struct flow), by_bytes);
}

static double kbps(uint64_t bytes, double seconds)
{
	return bytes * 8 / 1e3 / seconds;
}

static void print_json(const struct sample *sample, double seconds)
{
	begin_list();
	for (size_t i = 0; i < sample->count; i++) {
		const struct flow *flow = &sample->flows[i];

		begin_record();
		print_string("link", flow->link);
		print_number("qpn", flow->qpn);
		if (flow->peer[0])
			print_string("peer", flow->peer);
		print_string("owner", flow->user ? "user" : "kernel");
		if (flow->pid) {
			print_number("pid", flow->pid);
			print_string("command", command_of(flow->pid));
		}
		print_number("interval_ns", seconds * 1e9);
		print_rate("rate", kbps(flow->recent.sent_bytes, seconds),
			   NULL);
		print_rate("receive_rate",
			   kbps(flow->recent.rcvd_bytes, seconds), NULL);
		print_time("rtt", flow->rtt, "unknown");
		print_number("retransmissions", flow->recent.retransmissions);
		print_number("cnps_received", flow->recent.cnps_received);
		print_number("cnps_sent", flow->recent.cnps_sent);
		end_record();
	}
	end_list();
}

static void print_cell(const char *text, int width)
{
	int used = strlen(text);

	write_printable(stdout, text);
	printf("%*s", used < width ? width - used : 1, "");
}

static void print_row(const struct flow *flow, double seconds)
{
	print_cell(flow->link, 12);
	printf("%8u ", flow->qpn);
	print_cell(flow->peer[0] ? flow->peer : "-", 16);
	printf("%8.1f %8.1f %7.0f %8.0f %5.0f ",
	       kbps(flow->recent.sent_bytes, seconds) / 1e3,
	       kbps(flow->recent.rcvd_bytes, seconds) / 1e3, flow->rtt / 1e3,
	       flow->recent.retransmissions / seconds,
	       flow->recent.cnps_received / seconds);
	if (flow->pid)
		printf("%d/", flow->pid);
	write_printable(stdout, flow->pid  ? command_of(flow->pid) :
				flow->user ? "?" :
					     "kernel");
	putchar('\n');
}

/* On a terminal, as many of the busiest as fit. */
static void print_table(const struct sample *sample, double seconds)
{
	size_t rows = sample->count;
	struct winsize window;
	uint64_t sent = 0, received = 0;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &window)) {
		fputs("\033[H\033[J", stdout);
		if (window.ws_row > HEADING_LINES &&
		    rows + HEADING_LINES > window.ws_row)
			rows = window.ws_row - HEADING_LINES;
	}
	for (size_t i = 0; i < sample->count; i++) {
		sent += sample->flows[i].recent.sent_bytes;
		received += sample->flows[i].recent.rcvd_bytes;
	}
	printf("%zu QPs send %.1f Mb/s and receive %.1f Mb/s\n", sample->count,
	       kbps(sent, seconds) / 1e3, kbps(received, seconds) / 1e3);
	printf("%-12s%8s %-16s%8s %8s %7s %8s %5s %s\n", "LINK", "QPN", "PEER",
	       "TX-Mb/s", "RX-Mb/s", "RTT/us", "RESENT/s", "CNP/s", "PROCESS");
	for (size_t i = 0; i < rows; i++)
		print_row(&sample->flows[i], seconds);
}

static void run(char **words)
{
	uint32_t interval_ms = 1000, count = 0;
	const char *link = NULL;
	struct sample then, now;

	while (*words) {
		const char *word = take_word(&words, "a word");

		if (!strcmp(word, "interval"))
			interval_ms = take_quantity(&words, word, QUANTITY_MS,
						    1, MAX_INTERVAL_MS);
		else if (!strcmp(word, "count"))
			count = take_quantity(&words, word, QUANTITY_COUNT, 1,
					      UINT32_MAX);
		else if (link)
			usage_error("unexpected \"%s\"", word);
		else
			link = word;
	}

	then = take_sample(link);
	do {
		poll(NULL, 0, interval_ms);
		now = take_sample(link);
		subtract(&now, &then);
		(output_is_json() ? print_json :
				    print_table)(&now, now.time - then.time);
		flush_output();
		free(then.flows);
		then = now;
	} while (!count || --count);
	free(then.flows);
}

static const struct verb verbs[] = {
	{ "", "[LINK] [interval TIME] [count N]", run },
	{},
};

const struct object top_object = {
	.name = "top",
	.help = "What each QP has sent and received over the last interval, the busiest first,\n"
		"with its round trip, resent packets and CNPs. Transfers within this host count.",
	.verbs = verbs,
};

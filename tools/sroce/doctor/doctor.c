// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* sroce doctor: the order of the checks, and their report. */

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "../command.h"
#include "../escape.h"
#include "../output.h"
#include "doctor.h"

static bool any_problem;

static void print_finding(const char *status, const char *check,
			  const char *finding, const char *fix)
{
	if (output_is_json()) {
		begin_record();
		print_string("check", check);
		print_string("status", status);
		print_string("finding", finding);
		if (fix)
			print_string("fix", fix);
		end_record();
		return;
	}
	printf("%-8s %-9s ", status, check);
	write_printable(stdout, finding);
	if (fix) {
		printf("\n%-8s %-9s ", "", "fix:");
		write_printable(stdout, fix);
	}
	putchar('\n');
	flush_output();
}

void report(enum verdict verdict, const char *check, const char *format, ...)
{
	static const char *const statuses[] = { "ok", "warning", "problem" };
	char text[1024], *fix = text;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	strsep(&fix, FIX);
	print_finding(statuses[verdict], check, text, fix);
	any_problem |= verdict == VERDICT_PROBLEM;
}

static void check_links(const char *name, const struct addrinfo *peer)
{
	struct link *links = get_local_links(NULL);
	bool usable = links->name[0];

	if (!usable) {
		report_problem("link", "this namespace has no link" FIX
				       "sroce link add netdev NETDEV");
		check_port();
	} else {
		check_cm_node();
	}
	for (const struct link *link = links; link->name[0]; link++) {
		check_netdev(link);
		if (check_provider(link))
			check_gids(link);
		else
			usable = false;
	}
	check_gpu(links);
	if (peer && usable)
		check_peer(links, name, peer);
	free(links);
}

static void run(char **words)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_DGRAM };
	const char *name = optional_word(words);
	struct addrinfo *peer = NULL;
	/* The discard port, on which nobody is expected to listen. */
	int err = name ? getaddrinfo(name, "9", &hints, &peer) : 0;

	if (err)
		fail("cannot find %s: %s", name, gai_strerror(err));
	begin_list();
	if (check_module())
		check_links(name, peer);
	else
		check_port();
	check_locked_memory();
	check_rules();
	end_list();
	flush_output();
	exit(any_problem ? EXIT_FAILURE : EXIT_SUCCESS);
}

static const struct verb verbs[] = {
	{ "", "[PEER]", run },
	{},
};

const struct object doctor_object = {
	.name = "doctor",
	.help = "Looks for what keeps RDMA from working, and says how to fix it. With a PEER\n"
		"it also tries the path there; the peer needs a RoCE device, but no program.\n"
		"It exits with 1 if it finds a problem.",
	.verbs = verbs,
};

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* sroce doctor: the order of the checks, and their report. */

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../command.h"
#include "../escape.h"
#include "../libraries.h"
#include "../output.h"
#include "doctor.h"

/* Nobody is expected to listen there. */
#define DISCARD_PORT 9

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

/* What the command line has asked about. */
struct subject {
	const char *peer_name;
	struct addrinfo *peer;
	char **libraries; /* of the program or the environment; may be NULL */
};

static void check_libraries(char **libraries, const struct link *link)
{
	for (; libraries && *libraries; libraries++)
		check_library(*libraries, link);
}

static void check_links(const struct subject *subject)
{
	struct link *links = get_local_links(NULL);
	bool usable = links->name[0];

	if (!usable) {
		report_problem("link", "this namespace has no link" FIX
				       "sroce link add netdev NETDEV");
		check_port();
	} else {
		check_cm_node();
		check_loopback();
	}
	for (const struct link *link = links; link->name[0]; link++) {
		check_netdev(link);
		if (check_provider(link)) {
			check_gids(link);
			check_libraries(subject->libraries, link);
		} else {
			usable = false;
		}
	}
	check_subnets(links);
	check_gpu(links);
	if (subject->peer && usable)
		check_peer(links, subject->peer_name, subject->peer);
	free(links);
}

static const char *active_environment(void)
{
	const char *folder = getenv("VIRTUAL_ENV") ?: getenv("CONDA_PREFIX");

	return folder && !access(folder, F_OK) ? folder : NULL;
}

static struct addrinfo *resolve_peer(const char *name)
{
	struct address address;
	const char *complaint = parse_address(name, 0, &address);
	struct addrinfo *peer;
	int err;

	if (complaint)
		usage_error("the peer %s", complaint);
	/* An address that was copied from another command may have its port. */
	address.port = 0;
	err = resolve_address(&address, DISCARD_PORT, &peer);
	if (err)
		fail("cannot find %s: %s", address.host, gai_strerror(err));
	return peer;
}

static struct subject take_subject(char **words)
{
	const char *program = active_environment();
	struct subject subject = {};

	while (*words) {
		const char *word = take_word(&words, "a word");

		if (!strcmp(word, "program"))
			program = take_word(&words, "the program");
		else if (subject.peer_name)
			usage_error("unexpected \"%s\"", word);
		else
			subject.peer_name = word;
	}
	if (subject.peer_name)
		subject.peer = resolve_peer(subject.peer_name);
	if (program)
		subject.libraries = find_libraries(program);
	return subject;
}

static void run(char **words)
{
	struct subject subject = take_subject(words);

	begin_list();
	if (check_module())
		check_links(&subject);
	else
		check_port();
	check_locked_memory();
	check_rules();
	end_list();
	flush_output();
	exit(any_problem ? EXIT_FAILURE : EXIT_SUCCESS);
}

static const struct verb verbs[] = {
	{ "", "[PEER] [program PATH]", run },
	{},
};

const struct object doctor_object = {
	.name = "doctor",
	.help = "Looks for what keeps RDMA from working, and says how to fix it. With a PEER\n"
		"it also tries the path there; the peer needs a RoCE device, but no program.\n"
		"It tries the libibverbs that the program or environment at PATH would load, or\n"
		"else that of the active conda or Python environment.\n"
		"It exits with 1 if it finds a problem.",
	.verbs = verbs,
};

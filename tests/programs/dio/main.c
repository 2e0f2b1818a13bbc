// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Runs cases of libsroce-dio against storage whose backing file it can see. */

#include <stdio.h>
#include <unistd.h>

#include "rig.h"

static const char usage[] =
	"usage: sroce-dio-test {-a ADDRESS [-q NQN] [-d DEPTH] | -f PATH [-S]}\n"
	"       [-b BACKING] [-Q QUEUES] [-t TIMEOUT_MS] [-m ram|udmabuf|/PATH]\n"
	"       [-s SPOIL -e MEND] CASE...\n";

static const struct {
	const char *name;
	void (*run)(struct rig *rig);
} cases[] = {
	{ "alignments", test_alignments },
	{ "batches", test_batches },
	{ "copies", test_copies },
	{ "arguments", test_arguments },
	{ "threads", test_threads },
	{ "threads_and_restarts", test_threads_and_restarts },
	{ "file_ranges", test_file_ranges },
	{ "file_ends", test_file_ends },
	{ "file_cache", test_file_cache },
	{ "mapped_file", test_mapped_file },
	{ "both_ways", test_both_ways },
	{ "file_arguments", test_file_arguments },
	{ "full_disk", test_full_disk },
	{ "permissions", test_permissions },
	{ "stale_handle", test_stale_handle },
	{ "dead_server", test_dead_server },
	{ "unpinned", test_unpinned },
	{ "failed_commands", test_failed_commands },
	{ "idle_handle", test_idle_handle },
	{ "lost_namespace", test_lost_namespace },
	{ "lost_target", test_lost_target },
	{ "replaced_drive", test_replaced_drive },
	{ "mock_targets", test_mock_targets },
};

static int run(struct rig *rig, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		if (strcmp(name, cases[i].name))
			continue;
		cases[i].run(rig);
		if (rig->dio)
			rig_check(rig);
		printf("%s: ok\n", name);
		return fflush(stdout);
	}
	fputs(usage, stderr);
	return 2;
}

int main(int argc, char **argv)
{
	struct rig rig = { .memory = "ram" };
	int letter, status = 0;

	while ((letter = getopt(argc, argv, "a:q:b:d:f:SQ:t:m:s:e:")) >= 0) {
		if (letter == 'a')
			rig.options.address = optarg;
		else if (letter == 'q')
			rig.options.subsystem_nqn = optarg;
		else if (letter == 'b')
			rig.backing = optarg;
		else if (letter == 'd')
			rig.options.queue_depth = atoi(optarg);
		else if (letter == 'f')
			rig.path = optarg;
		else if (letter == 'S')
			rig.is_staged = true;
		else if (letter == 'Q')
			rig.options.queues = atoi(optarg);
		else if (letter == 't')
			rig.options.timeout_ms = atoi(optarg);
		else if (letter == 'm')
			rig.memory = optarg;
		else if (letter == 's')
			rig.spoil = optarg;
		else if (letter == 'e')
			rig.mend = optarg;
		else
			return run(&rig, "");
	}
	if (!rig.options.address == !rig.path || optind == argc)
		return run(&rig, "");
	if (rig.backing)
		rig_open(&rig);
	while (!status && optind < argc)
		status = run(&rig, argv[optind++]);
	sroce_dio_close(rig.dio);
	return status;
}

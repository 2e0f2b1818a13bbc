// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Runs cases of libsroce-dio against a target whose backing file it can see. */

#include <stdio.h>
#include <unistd.h>

#include "rig.h"

static const char usage[] =
	"usage: sroce-dio-test -a ADDRESS [-q NQN -b BACKING] [-d DEPTH]\n"
	"       [-m ram|udmabuf|/PATH] [-s SPOIL -e MEND] CASE...\n";

static const struct {
	const char *name;
	void (*run)(struct rig *rig);
} cases[] = {
	{ "alignments", test_alignments },
	{ "batches", test_batches },
	{ "copies", test_copies },
	{ "arguments", test_arguments },
	{ "failed_command", test_failed_command },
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

	while ((letter = getopt(argc, argv, "a:q:b:d:m:s:e:")) >= 0) {
		if (letter == 'a')
			rig.options.address = optarg;
		else if (letter == 'q')
			rig.options.subsystem_nqn = optarg;
		else if (letter == 'b')
			rig.backing = optarg;
		else if (letter == 'd')
			rig.options.queue_depth = atoi(optarg);
		else if (letter == 'm')
			rig.memory = optarg;
		else if (letter == 's')
			rig.spoil = optarg;
		else if (letter == 'e')
			rig.mend = optarg;
		else
			return run(&rig, "");
	}
	if (!rig.options.address || optind == argc)
		return run(&rig, "");
	if (rig.backing)
		rig_open(&rig);
	while (!status && optind < argc)
		status = run(&rig, argv[optind++]);
	sroce_dio_close(rig.dio);
	return status;
}

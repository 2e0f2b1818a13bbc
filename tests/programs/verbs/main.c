// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* sroce-verbs-test: chooses cases from the command line and runs each. */

#include <getopt.h>
#include <unistd.h>
#include <sys/wait.h>

#include "kinds.h"

/* Of a case, and of the program if it skipped some and none failed. */
#define EXIT_SKIPPED 77

static const struct group {
	const char *name;
	const struct test_case *cases;
	bool only_if_named;
} groups[] = {
	{ "fresh", fresh_cases, false },
	{ "data", data_cases, false },
	{ "posting", posting_cases, false },
	{ "events", events_cases, false },
	{ "errors", errors_cases, false },
	{ "protection", protection_cases, false },
	{ "ud", ud_cases, false },
	{ "uc", uc_cases, false },
	{ "multicast", multicast_cases, false },
	{ "atomics", atomics_cases, false },
	{ "flush", flush_cases, false },
	{ "srq", srq_cases, false },
	{ "cq", cq_cases, false },
	{ "moderation", moderation_cases, false },
	{ "overrun", overrun_cases, false },
	{ "domains", domains_cases, false },
	{ "import", import_cases, false },
	{ "wr", wr_cases, false },
	{ "windows", windows_cases, false },
	{ "regions", regions_cases, false },
	{ "states", states_cases, false },
	{ "xrc", xrc_cases, false },
	{ "paging", paging_cases, false },
	{ "limits", limits_cases, false },
	{ "isolation", isolation_cases, false },
	{ "commands", commands_cases, false },
	{ "rings", rings_cases, false },
	{ "allocations", allocations_cases, true },
	{ "quotas", quotas_cases, true },
	{ "blocked", blocked_cases, true },
	{ "counts", counts_cases, true },
	{ "lossy", lossy_cases, true },
	{ "huge", huge_cases, true },
	{ "removal", removal_cases, true },
	{ "order", order_cases, true },
	{ "peer", peer_cases, true },
	{ "probes", probes_cases, true },
	{ "mappings", mappings_cases, true },
	{ "revocation", revocation_cases, true },
	{ NULL, NULL, false },
};

static const char usage[] =
	"usage: sroce-verbs-test [OPTION]... CLIENT SERVER [GROUP[.CASE]]...\n"
	"       sroce-verbs-test --list\n"
	"CLIENT and SERVER are RDMA devices. With no case named, all run but\n"
	"those that need a special path, machine or kind of memory.\n"
	"It exits with 77 if some cases were skipped and none failed.\n"
	"  --gid ipv4|ipv6    the kind of address to use (ipv4)\n"
	"  --seed N           for sizes, addresses, contents and PSNs (1)\n"
	"  --mtu BYTES        keep to one path MTU\n"
	"  --memory KIND,KIND the client's and the server's memory (ram,ram)\n"
	"  --ack-timeout N    the QPs' timeout, 4.096 us << N (18)\n"
	"  --retry-count N    the QPs' retry_cnt (7)\n"
	"  --patience SECONDS how long to wait for a completion (60)\n";

struct options options = { .patience = 60 };
static __u64 seed = 1;
static unsigned int passed, failed, skipped;
static const char *running_case;

void skip(const char *why)
{
	printf("skipped %s: %s\n", running_case, why);
	exit(EXIT_SKIPPED);
}

static unsigned long parse_number(unsigned long max)
{
	char *end;
	unsigned long value = strtoul(optarg, &end, 0);

	if (end == optarg || *end || value > max)
		errx(2, "%s is not a number from 0 to %lu", optarg, max);
	return value;
}

static enum ibv_mtu parse_mtu(void)
{
	for (int mtu = IBV_MTU_256; mtu <= IBV_MTU_4096; mtu++)
		if (mtu_bytes(mtu) == parse_number(UINT32_MAX))
			return mtu;
	errx(2, "the MTU is one of 256, 512, 1024, 2048 and 4096");
}

static void list_cases(void)
{
	for (const struct group *g = groups; g->name; g++)
		for (const struct test_case *c = g->cases; c->name; c++)
			printf("%s.%s\n", g->name, c->name);
}

static void parse_options(int argc, char **argv)
{
	static const struct option known[] = {
		{ "gid", required_argument, NULL, 'g' },
		{ "seed", required_argument, NULL, 's' },
		{ "mtu", required_argument, NULL, 'm' },
		{ "memory", required_argument, NULL, 'k' },
		{ "ack-timeout", required_argument, NULL, 't' },
		{ "retry-count", required_argument, NULL, 'r' },
		{ "patience", required_argument, NULL, 'p' },
		{ "list", no_argument, NULL, 'l' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	int option;

	while ((option = getopt_long(argc, argv, "h", known, NULL)) != -1) {
		switch (option) {
		case 'g':
			options.ipv6 = !strcmp(optarg, "ipv6");
			if (!options.ipv6 && strcmp(optarg, "ipv4"))
				errx(2, "--gid takes ipv4 or ipv6");
			break;
		case 's':
			seed = parse_number(UINT32_MAX);
			break;
		case 'm':
			options.mtu = parse_mtu();
			setup.mtu = options.mtu;
			break;
		case 'k':
			client.memory.kind = kind_named(strsep(&optarg, ","));
			server.memory.kind = kind_named(optarg ?: "");
			break;
		case 't':
			setup.ack_timeout = parse_number(31);
			break;
		case 'r':
			setup.retry_count = parse_number(7);
			break;
		case 'p':
			options.patience = parse_number(100000);
			break;
		case 'l':
			list_cases();
			exit(0);
		default:
			fputs(usage, stderr);
			exit(option == 'h' ? 0 : 2);
		}
	}
	if (argc - optind < 2) {
		fputs(usage, stderr);
		exit(2);
	}
}

static struct ibv_device *find_device(struct ibv_device **all, const char *name)
{
	for (; all && *all; all++)
		if (!strcmp(ibv_get_device_name(*all), name))
			return *all;
	errx(2, "no RDMA device %s", name);
}

static void run_in_child(const char *name, const struct test_case *c)
{
	running_case = name;
	random_seed(seed);
	setup.psn = random_below(PSN_MASK + 1);
	host_open(&client);
	host_open(&server);
	if (c->around)
		c->around(c->run);
	else if (c->run)
		c->run();
	else
		c->run_with(c->argument);
	snprintf(activity, sizeof(activity), "cleaning up");
	host_close(&client);
	host_close(&server);
	exit(0);
}

static void run_case(const char *name, const struct test_case *c)
{
	double start = seconds_now();
	pid_t child = fork();
	int status;

	if (!child)
		run_in_child(name, c);
	if (child < 0 || waitpid(child, &status, 0) < 0)
		err(2, "running %s", name);
	if (WIFSIGNALED(status))
		warnx("%s", strsignal(WTERMSIG(status)));
	if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SKIPPED) {
		skipped++;
		return;
	}
	printf("%s %s (%.1f s)\n", status ? "FAIL" : "ok  ", name,
	       seconds_now() - start);
	if (status)
		failed++;
	else
		passed++;
}

/* Runs a group or a case, or given NULL the default ones. */
static void run_cases(const char *wanted)
{
	unsigned int before = passed + failed + skipped;
	char name[80];

	for (const struct group *g = groups; g->name; g++) {
		bool all = wanted ? !strcmp(wanted, g->name) :
				    !g->only_if_named;

		for (const struct test_case *c = g->cases; c->name; c++) {
			snprintf(name, sizeof(name), "%s.%s", g->name, c->name);
			if (all || (wanted && !strcmp(wanted, name)))
				run_case(name, c);
		}
	}
	if (wanted && passed + failed + skipped == before)
		errx(2, "no group or case %s: see --list", wanted);
}

int main(int argc, char **argv)
{
	struct ibv_device **devices;

	setvbuf(stdout, NULL, _IOLBF, 0);
	parse_options(argc, argv);
	/* So that the removal cases can clean up like the others. */
	setenv("RDMAV_ALLOW_DISASSOC_DESTROY", "1", 1);
	devices = ibv_get_device_list(NULL);
	client.device = find_device(devices, argv[optind++]);
	server.device = find_device(devices, argv[optind++]);

	if (optind == argc)
		run_cases(NULL);
	while (optind < argc)
		run_cases(argv[optind++]);
	printf("%u cases passed, %u failed, %u skipped, seed %llu\n", passed,
	       failed, skipped, seed);
	ibv_free_device_list(devices);
	if (failed)
		return 1;
	return skipped ? EXIT_SKIPPED : 0;
}

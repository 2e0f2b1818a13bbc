// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* sroce-packets-test: checks the rules, or runs a storm of wrong packets. */

#include <sched.h>
#include <unistd.h>

#include "packets.h"

static const char usage[] =
	"usage: sroce-packets-test [OPTION]... CLIENT SERVER NETDEV MAC PEER\n"
	"                          STRANGER [RULE]...\n"
	"CLIENT and SERVER are RDMA devices on the two ends of a veth. NETDEV is\n"
	"the client's end, and MAC the server's address. PEER and STRANGER are\n"
	"unused IP addresses; the server must know PEER as a neighbour.\n"
	"  -r ROUNDS   run a storm, and not the rules\n"
	"  -s SEED     for all choices (1)\n"
	"  -p SECONDS  how long to wait for what must happen (60)\n";

enum {
	CLIENT,
	SERVER,
	NETDEV,
	MAC,
	PEER,
	STRANGER,
	FIRST_RULE
};

struct options options = { .patience = 60 };

static void open_host(struct host *host, const char *name)
{
	struct ibv_device **device = check_made(ibv_get_device_list(NULL));

	while (*device && strcmp(ibv_get_device_name(*device), name))
		device++;
	check(*device, "no RDMA device %s", name);
	host->device = *device;
	host_open(host);
}

/* Frames that are sent from two CPUs may overtake each other. */
static void keep_to_one_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	check_equal(sched_setaffinity(0, sizeof(cpus), &cpus), 0);
}

/* All of them, if there is no @name. */
static void check_rules(const char *name)
{
	bool found = false;

	for (const struct test_case *rule = rules; rule->name; rule++) {
		if (name && strcmp(name, rule->name))
			continue;
		found = true;
		snprintf(activity, sizeof(activity), "%s", rule->name);
		if (rule->run)
			rule->run();
		else
			rule->run_with(rule->argument);
		subject_destroy();
		printf("ok %s\n", rule->name);
	}
	check(found, "no rule %s", name);
}

int main(int argc, char **argv)
{
	u32 rounds = 0, seed = 1;
	char **words;
	int option;

	setvbuf(stdout, NULL, _IOLBF, 0);
	while ((option = getopt(argc, argv, "r:s:p:")) != -1 && option != '?') {
		if (option == 'r')
			rounds = atoi(optarg);
		else if (option == 's')
			seed = atoi(optarg);
		else
			options.patience = atoi(optarg);
	}
	if (option == '?' || argc - optind < FIRST_RULE) {
		fputs(usage, stderr);
		return 2;
	}
	words = argv + optind;
	options.ipv6 = strchr(words[PEER], ':');

	random_seed(seed);
	setup.psn = random_below(PSN_MASK + 1);
	keep_to_one_cpu();
	open_host(&client, words[CLIENT]);
	open_host(&server, words[SERVER]);
	cable_open(words[NETDEV], words[MAC], words[PEER], words[STRANGER]);
	pair_connect();
	arena_create();
	/* Not what an earlier run's stragglers are addressed to. */
	subject.peer_qpn = getpid() % 128 << 16;

	if (rounds)
		storm(rounds);
	else if (!words[FIRST_RULE])
		check_rules(NULL);
	for (words += FIRST_RULE; *words; words++)
		check_rules(*words);
	transfer_run_each_opcode(3000);
	host_close(&client);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* sroce-load: reads the command line, and prints what the flows did as JSON. */

#include <getopt.h>

#include "load.h"

#define PROBE_SIZE 64
#define PROBE_GAP_US 3000

static const char usage[] =
	"usage: sroce-load [OPTION]... RECEIVER SENDER...\n"
	"Moves data from each SENDER to RECEIVER, which are RDMA devices.\n"
	"DEVICE/N uses the GID with index N, and not the first IPv4 one.\n"
	"  --op send|write|read  (send)\n"
	"  --size BYTES          of a message (65536)\n"
	"  --depth N             messages in flight for each QP (16)\n"
	"  --qps N               for each sender (1)\n"
	"  --mtu BYTES           the path MTU (1024)\n"
	"  --duration MS         for which new messages are posted (2000)\n"
	"  --drain MS            the longest wait for the last ones (20000)\n"
	"  --interval MS         over which bytes are summed (100)\n"
	"  --bursts MS           post in timed rounds, this far apart\n"
	"  --probe DEVICE        time small SENDs from it to RECEIVER\n"
	"  --checked             move one message on each QP, and check its\n"
	"                        bytes; do so again at each SIGUSR1\n"
	"  --rate-limit KBPS     for each QP\n"
	"  --service-level N     (0)\n"
	"  --traffic-class N     (0)\n"
	"  --ack-timeout N       the QPs' timeout, 4.096 us << N (14)\n";

struct options options = {
	.opcode = IBV_WR_SEND,
	.mtu = IBV_MTU_1024,
	.size = 65536,
	.depth = 16,
	.qps = 1,
	.drain_ms = 20000,
	.duration_ms = 2000,
	.interval_ms = 100,
	.ack_timeout = 14,
};

struct group load, probe;

static enum ibv_mtu parse_mtu(void)
{
	for (int mtu = IBV_MTU_256; mtu <= IBV_MTU_4096; mtu++)
		if (128 << mtu == parse_number(optarg, 256, 4096))
			return mtu;
	errx(2, "the MTU is a power of two");
}

static void parse_options(int argc, char **argv)
{
	static const struct option known[] = {
		{ "op", required_argument, NULL, 'o' },
		{ "size", required_argument, NULL, 's' },
		{ "depth", required_argument, NULL, 'q' },
		{ "qps", required_argument, NULL, 'n' },
		{ "drain", required_argument, NULL, 'w' },
		{ "mtu", required_argument, NULL, 'm' },
		{ "duration", required_argument, NULL, 'd' },
		{ "interval", required_argument, NULL, 'i' },
		{ "bursts", required_argument, NULL, 'b' },
		{ "probe", required_argument, NULL, 'p' },
		{ "checked", no_argument, NULL, 'k' },
		{ "rate-limit", required_argument, NULL, 'r' },
		{ "service-level", required_argument, NULL, 'l' },
		{ "traffic-class", required_argument, NULL, 'c' },
		{ "ack-timeout", required_argument, NULL, 't' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	int option;

	while ((option = getopt_long(argc, argv, "h", known, NULL)) != -1) {
		switch (option) {
		case 'o':
			options.opcode = parse_opcode(optarg);
			break;
		case 's':
			options.size =
				parse_number(optarg, PROBE_SIZE, 1 << 30);
			break;
		case 'q':
			options.depth = parse_number(optarg, 1, MAX_DEPTH);
			break;
		case 'n':
			options.qps = parse_number(optarg, 1, MAX_SENDER_QPS);
			break;
		case 'w':
			options.drain_ms = parse_number(optarg, 0, 600000);
			break;
		case 'm':
			options.mtu = parse_mtu();
			break;
		case 'd':
			options.duration_ms = parse_number(optarg, 1, 600000);
			break;
		case 'i':
			options.interval_ms = parse_number(optarg, 1, 600000);
			break;
		case 'b':
			options.burst_gap_ms = parse_number(optarg, 1, 600000);
			break;
		case 'p':
			options.probe = optarg;
			break;
		case 'k':
			options.checked = true;
			break;
		case 'r':
			options.rate_limit_kbps =
				parse_number(optarg, 1, UINT32_MAX);
			break;
		case 'l':
			options.service_level = parse_number(optarg, 0, 15);
			break;
		case 'c':
			options.traffic_class = parse_number(optarg, 0, 255);
			break;
		case 't':
			options.ack_timeout = parse_number(optarg, 0, 31);
			break;
		default:
			fputs(usage, stderr);
			exit(option == 'h' ? 0 : 2);
		}
	}
	if (argc - optind < 2 || argc - optind > MAX_SENDERS + 1)
		errx(2, "name a receiver and 1 to %d senders: see --help",
		     MAX_SENDERS);
	if (options.duration_ms % options.interval_ms)
		errx(2, "the duration must be a multiple of the interval");
	if (options.checked && (options.probe || options.burst_gap_ms))
		errx(2, "--checked goes with neither --probe nor --bursts");
}

static void add_flows(struct group *group, int count, struct flow settings,
		      const char *name, struct host *receiver)
{
	struct host *sender = host_open(name, count, settings.size);

	while (count--) {
		struct flow *flow = &group->flows[group->count++];

		*flow = settings;
		flow->interval_bytes =
			made(calloc(interval_count(), sizeof(long)), "calloc");
		flow_connect(flow, sender, receiver);
	}
}

static void print_list(const char *name, const long *values, long count)
{
	printf(", \"%s\": [", name);
	for (long i = 0; i < count; i++)
		printf("%s%ld", i ? ", " : "", values[i]);
	putchar(']');
}

static const char *failure(const struct flow *flow)
{
	if (flow->status)
		return ibv_wc_status_str(flow->status);
	return flow->in_flight ? "stalled" : "";
}

static void print_group(const char *name, const struct group *group)
{
	printf(", \"%s\": [", name);
	for (int i = 0; i < group->count; i++) {
		const struct flow *flow = &group->flows[i];

		printf("%s{\"failure\": \"%s\", \"total_bytes\": %ld",
		       i ? ", " : "", failure(flow), flow->total_bytes);
		print_list("interval_bytes", flow->interval_bytes,
			   interval_count());
		print_list("round_us", flow->round_us, flow->rounds);
		putchar('}');
	}
	putchar(']');
}

int main(int argc, char **argv)
{
	struct flow settings = {}, probe_flow;
	struct host *receiver;
	long flows;

	parse_options(argc, argv);
	flows = (argc - optind - 1) * options.qps;
	load.flows = made(calloc(flows, sizeof(*load.flows)), "calloc");
	receiver = host_open(argv[optind], flows + 1, options.size);

	settings.opcode = options.opcode;
	settings.size = options.size;
	settings.depth = options.depth;
	load.gap_us = options.burst_gap_ms * 1000;
	while (++optind < argc)
		add_flows(&load, options.qps, settings, argv[optind], receiver);

	if (options.probe) {
		settings.opcode = IBV_WR_SEND;
		settings.size = PROBE_SIZE;
		settings.depth = 1;
		probe.gap_us = PROBE_GAP_US;
		probe.flows = &probe_flow;
		add_flows(&probe, 1, settings, options.probe, receiver);
	}

	watch_hosts();
	if (options.checked)
		run_checked();
	printf("{\"began_us\": %ld", run());
	printf(", \"ended_us\": %ld", now_us());
	print_group("flows", &load);
	print_group("probes", &probe);
	puts("}");
	return 0;
}

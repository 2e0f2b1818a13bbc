// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The command line. */

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "options.h"
#include "util.h"

static const char help[] =
	"Usage:\n"
	"  sroce-interop [OPTION...]        first, on the far end\n"
	"  sroce-interop [OPTION...] PEER   then on the sroce host\n\n"
	"Checks two RoCEv2 devices against each other, and prints a report that has\n"
	"no addresses or host names in it.\n\n"
	"Options:\n"
	"  -l, --listen ADDRESS   where the far end waits (default: every address)\n"
	"  -p, --port PORT        its TCP port (default: 18791)\n"
	"  -d, --device NAME      the RDMA device, ...\n"
	"  -i, --ib-port NUMBER   ... its port, and ...\n"
	"  -x, --gid-index INDEX  ... its GID (default: the TCP connection's address)\n"
	"  -m, --mtu BYTES        use no larger path MTU\n"
	"  -r, --read-depth N     have no more READs in flight\n"
	"  -s, --seconds SECONDS  with PEER: measure each speed so long (default: 1)\n"
	"  -t, --timeout SECONDS  how long an operation may take (default: 5)\n"
	"  -j, --json             print JSON\n"
	"  -V, --version          print the version\n"
	"  -h, --help             print this\n\n"
	"Exit status: 0 if nothing failed, 1 otherwise, 2 for a wrong command line.";

static const struct option long_options[] = {
	{ "listen", required_argument, NULL, 'l' },
	{ "port", required_argument, NULL, 'p' },
	{ "device", required_argument, NULL, 'd' },
	{ "ib-port", required_argument, NULL, 'i' },
	{ "gid-index", required_argument, NULL, 'x' },
	{ "mtu", required_argument, NULL, 'm' },
	{ "read-depth", required_argument, NULL, 'r' },
	{ "seconds", required_argument, NULL, 's' },
	{ "timeout", required_argument, NULL, 't' },
	{ "json", no_argument, NULL, 'j' },
	{ "version", no_argument, NULL, 'V' },
	{ "help", no_argument, NULL, 'h' },
	{},
};

bool is_path_mtu(uint32_t bytes)
{
	return bytes >= 256 && bytes <= 4096 && !(bytes & (bytes - 1));
}

static uint32_t take_number(const char *name, uint32_t least, uint32_t most)
{
	char *end;
	unsigned long number = strtoul(optarg, &end, 10);

	if (!isdigit((unsigned char)*optarg) || *end || number < least ||
	    number > most)
		usage_error("%s must be a number from %u to %u, not \"%s\"",
			    name, least, most, optarg);
	return number;
}

static uint32_t take_ms(const char *name, uint32_t least, uint32_t most)
{
	char *end;
	double ms = strtod(optarg, &end) * 1000;

	if (*end || !(ms >= least && ms <= most))
		usage_error("%s must be from %g to %g seconds, not \"%s\"",
			    name, least / 1000.0, most / 1000.0, optarg);
	return ms;
}

static uint32_t take_mtu(void)
{
	uint32_t mtu = take_number("--mtu", 256, 4096);

	if (!is_path_mtu(mtu))
		usage_error("--mtu must be 256, 512, 1024, 2048 or 4096");
	return mtu;
}

static void take_option(struct options *options, int letter)
{
	switch (letter) {
	case 'l':
		options->listen = optarg;
		break;
	case 'p':
		options->tcp_port = take_number("--port", 1, UINT16_MAX);
		break;
	case 'd':
		options->device = optarg;
		break;
	case 'i':
		options->ib_port = take_number("--ib-port", 1, UINT8_MAX);
		break;
	case 'x':
		options->gid_index = take_number("--gid-index", 0, UINT8_MAX);
		break;
	case 'm':
		options->mtu = take_mtu();
		break;
	case 'r':
		options->read_depth =
			take_number("--read-depth", 1, MAX_READ_DEPTH);
		break;
	case 's':
		options->speed_ms =
			take_ms("--seconds", MIN_SPEED_MS, MAX_SPEED_MS);
		break;
	case 't':
		options->timeout_ms =
			take_ms("--timeout", MIN_TIMEOUT_MS, MAX_TIMEOUT_MS);
		break;
	case 'j':
		options->json = true;
		break;
	case 'V':
		puts("sroce-interop " SROCE_VERSION);
		flush_and_exit(EXIT_SUCCESS);
	case 'h':
		puts(help);
		flush_and_exit(EXIT_SUCCESS);
	}
}

void parse_options(struct options *options, int argc, char **argv)
{
	int letter;

	*options = (struct options){
		.tcp_port = 18791,
		.gid_index = -1,
		.mtu = 4096,
		.read_depth = MAX_READ_DEPTH,
		.timeout_ms = 5000,
		.speed_ms = 1000,
	};
	while ((letter = getopt_long(argc, argv, ":l:p:d:i:x:m:r:s:t:jVh",
				     long_options, NULL)) != -1) {
		if (letter == ':')
			usage_error("%s needs a value", argv[optind - 1]);
		if (letter == '?' && optopt)
			usage_error("wrong option \"-%c\"", optopt);
		if (letter == '?')
			usage_error("no option \"%s\"", argv[optind - 1]);
		take_option(options, letter);
	}
	if (argc - optind > 1)
		usage_error("one peer is enough, so \"%s\" is too much",
			    argv[optind + 1]);
	options->peer = argv[optind];
	if (options->peer && options->listen)
		usage_error("--listen is for the far end, which takes no peer");
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The command line. */

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "options.h"
#include "util.h"

#define DEFAULT_TCP_PORT 18791

static const char help[] =
	"Usage:\n"
	"  sroce-interop [OPTION...]        first, on the far end\n"
	"  sroce-interop [OPTION...] PEER   then on the sroce host, with the far end's ADDRESS\n\n"
	"Checks two RoCEv2 devices against each other, and prints a report that has\n"
	"no addresses or host names in it.\n\n"
	"Options:\n"
	"  -l, --listen ADDRESS   where the far end waits (default: every address)\n"
	"  -p, --port PORT        its TCP port (default: 18791)\n"
	"  -d, --device NAME      the RDMA device, ...\n"
	"  -i, --ib-port NUMBER   ... its port, and ...\n"
	"  -x, --gid-index INDEX  ... its GID (default: the TCP connection's address)\n"
	"  -m, --mtu SIZE         use no larger path MTU\n"
	"  -r, --read-depth N     have no more READs in flight\n"
	"  -s, --seconds TIME     on the sroce host: measure each speed so long\n"
	"                         (default: 1s)\n"
	"  -t, --timeout TIME     how long an operation may take (default: 5s)\n"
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

static uint32_t take_quantity(enum quantity quantity, const char *name,
			      uint32_t least, uint32_t most)
{
	uint64_t value;
	const char *complaint =
		parse_quantity(quantity, optarg, least, most, &value);

	if (complaint)
		usage_error("%s %s", name, complaint);
	return value;
}

static uint32_t take_number(const char *name, uint32_t least, uint32_t most)
{
	return take_quantity(QUANTITY_COUNT, name, least, most);
}

static uint32_t take_ms(const char *name, uint32_t least, uint32_t most)
{
	return take_quantity(QUANTITY_MS, name, least, most);
}

static uint32_t take_mtu(void)
{
	uint32_t mtu = take_quantity(QUANTITY_BYTES, "--mtu", 256, 4096);

	if (!is_path_mtu(mtu))
		usage_error("--mtu must be 256, 512, 1024, 2048 or 4096");
	return mtu;
}

static void take_option(struct options *options, int letter)
{
	switch (letter) {
	case 'p':
		options->address.port = take_number("--port", 1, UINT16_MAX);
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
		printf("%s\n\n" PARSE_HELP, help);
		flush_and_exit(EXIT_SUCCESS);
	}
}

static void take_address(struct address *address, const char *name,
			 const char *text)
{
	const char *complaint = parse_address(text, address->port, address);

	if (complaint)
		usage_error("%s %s", name, complaint);
}

void parse_options(struct options *options, int argc, char **argv)
{
	const char *listen = NULL;
	int letter;

	*options = (struct options){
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
		if (letter == 'l')
			listen = optarg;
		else
			take_option(options, letter);
	}
	if (argc - optind > 1)
		usage_error("one peer is enough, so \"%s\" is too much",
			    argv[optind + 1]);
	options->has_peer = optind < argc;
	if (options->has_peer && listen)
		usage_error("--listen is for the far end, which takes no peer");
	if (options->has_peer)
		take_address(&options->address, "the peer", argv[optind]);
	if (listen)
		take_address(&options->address, "--listen", listen);
	options->address.port = options->address.port ?: DEFAULT_TCP_PORT;
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * sroce-stream: reads the command line, times the work and checks its bytes.
 * One thread drives both ends, and sleeps whenever it has to wait, so the time
 * is what the transport costs.
 */

#include <getopt.h>
#include <arpa/inet.h>
#include <sys/param.h>

#include "stream.h"

#define PAGE 4096
/* An untimed share of the work opens the congestion window first. */
#define WARM_UP_SHARE 4

static const char usage[] =
	"usage: sroce-stream [OPTION]... ADDRESS SERVER_NETNS CLIENT_NETNS\n"
	"Moves data between two namespaces. The server has the IPv4 ADDRESS.\n"
	"  --op send|write|read  (write)\n"
	"  --size BYTES          of a message (65536)\n"
	"  --list N              messages that are posted together (8)\n"
	"  --lists N             that are timed (64)\n"
	"  --span BYTES          of each end's buffer (one list's)\n"
	"  --serial              keep one list in flight, and not two\n"
	"  --tcp                 use a TCP socket\n";

static struct stream stream = {
	.opcode = IBV_WR_RDMA_WRITE,
	.size = 65536,
	.list = 8,
	.lists_in_flight = 2,
	.address.sin_family = AF_INET,
};

static const struct transport *transport = &over_rdma;
static long lists = 64, span = 1;

static void parse_options(int argc, char **argv)
{
	static const struct option known[] = {
		{ "op", required_argument, NULL, 'o' },
		{ "size", required_argument, NULL, 's' },
		{ "list", required_argument, NULL, 'l' },
		{ "lists", required_argument, NULL, 'n' },
		{ "span", required_argument, NULL, 'b' },
		{ "serial", no_argument, NULL, '1' },
		{ "tcp", no_argument, NULL, 't' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	int option;

	while ((option = getopt_long(argc, argv, "h", known, NULL)) != -1) {
		switch (option) {
		case 'o':
			stream.opcode = parse_opcode(optarg);
			break;
		case 's':
			stream.size = parse_number(optarg, 1, 1 << 24);
			break;
		case 'l':
			stream.list = parse_number(optarg, 1, MAX_LIST);
			break;
		case 'n':
			lists = parse_number(optarg, 1, 1 << 30);
			break;
		case 'b':
			span = parse_number(optarg, 1, 1 << 30);
			break;
		case '1':
			stream.lists_in_flight = 1;
			break;
		case 't':
			transport = &over_tcp;
			break;
		default:
			fputs(usage, stderr);
			exit(option == 'h' ? 0 : 2);
		}
	}
	if (argc - optind != 3 ||
	    !inet_aton(argv[optind], &stream.address.sin_addr))
		errx(2, "name an address and two namespaces: see --help");
	stream.server_netns = argv[optind + 1];
	stream.client_netns = argv[optind + 2];
	stream.slots = howmany(span, stream.list * stream.size) * stream.list;
}

static void make_buffers(void)
{
	long length = roundup(buffer_length(&stream), PAGE);
	uint64_t *words = made(aligned_alloc(PAGE, length), "a buffer");

	/* No two words are equal, so a misplaced packet shows. */
	for (size_t i = 0; i < length / sizeof(*words); i++)
		words[i] = (i + 1) * 0x9e3779b97f4a7c15;
	stream.source = (char *)words;
	stream.sink = made(aligned_alloc(PAGE, length), "a buffer");
}

int main(int argc, char **argv)
{
	long began_us, ended_us, bytes;

	parse_options(argc, argv);
	bytes = lists * stream.list * stream.size;
	make_buffers();
	transport->connect(&stream);
	transport->move(&stream, howmany(lists, WARM_UP_SHARE));
	memset(stream.sink, 0, buffer_length(&stream));

	began_us = now_us();
	transport->move(&stream, lists);
	ended_us = now_us();

	if (memcmp(stream.source, stream.sink,
		   MIN(bytes, buffer_length(&stream))))
		errx(1, "the wrong bytes arrived");
	printf("{\"payload\": %ld, \"began_us\": %ld, \"ended_us\": %ld}\n",
	       bytes, began_us, ended_us);
	return 0;
}

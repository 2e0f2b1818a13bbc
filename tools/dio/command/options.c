// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The options, and the help that lists them. */

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <sroce-version.h>

#include "command.h"

#define DEFAULT_NQN "nqn.2014-08.invalid.sroce:dio"

static const char help[] =
	"Usage:\n"
	"  sroce-dio info ADDRESS          describe the target's namespace\n"
	"  sroce-dio read ADDRESS [FILE]   read it into memory, and on to FILE\n"
	"  sroce-dio write ADDRESS [FILE]  write memory to it, filled from FILE\n"
	"  sroce-dio verify ADDRESS FILE   compare it with FILE\n"
	"  sroce-dio bench ADDRESS         compare the direct and staged paths\n"
	"  sroce-dio serve ADDRESS DRIVE   make this host a target, for a drive or file\n"
	"  sroce-dio unserve               undo that\n\n"
	"The target:\n"
	"  --port N            default 4420\n"
	"  --nqn NAME          default " DEFAULT_NQN "\n"
	"  --host-nqn NAME     default a random one\n"
	"  --namespace N       default 1\n"
	"  --timeout SECONDS   for each command; default 30\n\n"
	"The transfer (sizes may end in K, M, G or T):\n"
	"  --offset SIZE       where it starts in the namespace\n"
	"  --length SIZE       default all of FILE, or the rest of the namespace\n"
	"  --memory KIND       ram (the default), mmap:PATH, udmabuf or dmabuf:FD\n"
	"  --memory-offset SIZE  where it starts in that file or dma-buf\n"
	"  --request-size SIZE default 1M\n"
	"  --depth N           requests in flight; default 4\n"
	"  --staged            go through a second buffer, in host RAM\n"
	"  --overwrite         bench writes, which destroys the range's data\n\n"
	"  -j, --json          print JSON\n"
	"  -V, --version       print the version\n"
	"  -h, --help          print this\n\n"
	"Exit status: 0 if done, 1 if failed, 2 for a wrong command line, 3 if verify\n"
	"found a difference, 4 if the connection was not made or was lost.";

static const struct option options[] = {
	{ "port", required_argument, NULL, 'p' },
	{ "nqn", required_argument, NULL, 'q' },
	{ "host-nqn", required_argument, NULL, 'Q' },
	{ "namespace", required_argument, NULL, 'n' },
	{ "timeout", required_argument, NULL, 't' },
	{ "offset", required_argument, NULL, 'o' },
	{ "length", required_argument, NULL, 'l' },
	{ "memory", required_argument, NULL, 'm' },
	{ "memory-offset", required_argument, NULL, 'M' },
	{ "request-size", required_argument, NULL, 'r' },
	{ "depth", required_argument, NULL, 'd' },
	{ "staged", no_argument, NULL, 's' },
	{ "overwrite", no_argument, NULL, 'w' },
	{ "json", no_argument, NULL, 'j' },
	{ "version", no_argument, NULL, 'V' },
	{ "help", no_argument, NULL, 'h' },
	{},
};

uint64_t parse_number(const char *what, const char *text, uint64_t least,
		      uint64_t most)
{
	static const char units[] = "KMGT";
	unsigned int shift = 0;
	const char *unit;
	uint64_t number;
	char *end;

	errno = 0;
	number = strtoull(text, &end, 10);
	unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
	if (unit) {
		shift = 10 * (unit - units + 1);
		end++;
	}
	if (!isdigit((unsigned char)*text) || errno || *end ||
	    number > most >> shift || number << shift < least)
		die(EXIT_USAGE,
		    "%s takes %" PRIu64 " to %" PRIu64 ", not \"%s\"", what,
		    least, most, text);
	return number << shift;
}

static void take_option(struct settings *s, int letter, const char *name)
{
	switch (letter) {
	case 'p':
		s->target.port = parse_number(name, optarg, 1, UINT16_MAX);
		break;
	case 'q':
		s->target.subsystem_nqn = optarg;
		break;
	case 'Q':
		s->target.host_nqn = optarg;
		break;
	case 'n':
		s->target.namespace_id =
			parse_number(name, optarg, 1, UINT32_MAX - 1);
		break;
	case 't':
		s->target.timeout_ms =
			1000 * parse_number(name, optarg, 1, INT_MAX / 1000);
		break;
	case 'o':
		s->offset = parse_number(name, optarg, 0, INT64_MAX);
		break;
	case 'l':
		s->length = parse_number(name, optarg, 0, INT64_MAX);
		break;
	case 'm':
		s->memory = optarg;
		break;
	case 'M':
		s->memory_offset = parse_number(name, optarg, 0, INT64_MAX);
		break;
	case 'r':
		s->request_size = parse_number(name, optarg, 1, 1024 * MIB);
		break;
	case 'd':
		s->depth = parse_number(name, optarg, 1,
					SROCE_DIO_MAX_QUEUE_DEPTH);
		break;
	case 's':
		s->staged = true;
		break;
	case 'w':
		s->overwrite = true;
		break;
	case 'j':
		s->json = true;
		break;
	case 'V':
		puts("sroce-dio " SROCE_VERSION);
		exit(EXIT_SUCCESS);
	case 'h':
		puts(help);
		exit(EXIT_SUCCESS);
	default:
		/* getopt_long() has said why. */
		exit(EXIT_USAGE);
	}
}

int parse_options(int argc, char **argv, struct settings *settings)
{
	int letter, index = 0;

	*settings = (struct settings){
		.target = { .subsystem_nqn = DEFAULT_NQN,
			    .port = SROCE_DIO_DEFAULT_PORT,
			    .namespace_id = 1 },
		.memory = "ram",
		.length = NOT_GIVEN,
		.request_size = MIB,
		.depth = 4,
	};
	while ((letter = getopt_long(argc, argv, "jVh", options, &index)) >= 0)
		take_option(settings, letter, options[index].name);
	/* A request may have a head and a tail besides its whole blocks. */
	settings->target.queue_depth =
		MIN(MAX(3 * settings->depth, 32), SROCE_DIO_MAX_QUEUE_DEPTH);
	return optind;
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The options, and the help that lists them. */

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <sroce-version.h>

#include "command.h"

#define DEFAULT_NQN "nqn.2014-08.invalid.sroce:dio"
#define MAX_TIMEOUT_MS (INT_MAX / 1000 * 1000)

static const char help[] =
	"Usage:\n"
	"  sroce-dio info ADDRESS          describe the target's namespace\n"
	"  sroce-dio read ADDRESS [FILE]   read it into memory, and on to FILE\n"
	"  sroce-dio write ADDRESS [FILE]  write memory to it, filled from FILE\n"
	"  sroce-dio verify ADDRESS FILE   compare it with FILE\n"
	"  sroce-dio bench ADDRESS         compare the direct and staged paths\n"
	"  sroce-dio serve ADDRESS DRIVE   make this host a target, for a drive or file\n"
	"  sroce-dio unserve               undo that\n\n"
	"In place of ADDRESS, the first five take the PATH of a file. It must have a\n"
	"slash, as ./data has. A file on an NFS over RDMA mount is read and written\n"
	"directly, and any other is staged. write creates it, and never shortens it.\n\n"
	"The target:\n"
	"  --port N            default that of ADDRESS, or 4420\n"
	"  --nqn NAME          default " DEFAULT_NQN "\n"
	"  --host-nqn NAME     default a random one\n"
	"  --namespace N       default 1\n"
	"  --timeout TIME      for each command; default 30s\n\n"
	"The transfer:\n"
	"  --offset SIZE       where it starts in the namespace or PATH\n"
	"  --length SIZE       default all of FILE, or all that follows\n"
	"  --memory KIND       ram (the default), mmap:PATH, udmabuf or dmabuf:FD\n"
	"  --memory-offset SIZE  where it starts in that file or dma-buf\n"
	"  --request-size SIZE default 1MiB\n"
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

uint64_t take_quantity(enum quantity quantity, const char *name,
		       const char *text, uint64_t least, uint64_t most)
{
	uint64_t value;
	const char *complaint =
		parse_quantity(quantity, text, least, most, &value);

	if (complaint)
		die(EXIT_USAGE, "%s %s", name, complaint);
	return value;
}

void take_address(struct settings *s, const char *text)
{
	const char *complaint =
		parse_address(text, s->target.port, &s->address);

	if (complaint)
		die(EXIT_USAGE, "the target %s", complaint);
	s->target.address = s->address.host;
	s->target.port = s->address.port ?: SROCE_DIO_DEFAULT_PORT;
}

void take_storage(struct settings *s, const char *text)
{
	if (!strchr(text, '/'))
		take_address(s, text);
	else if (s->has_target_option)
		die(EXIT_USAGE,
		    "a file takes no --port, --nqn, --host-nqn or --namespace");
	else
		s->path = text;
}

static uint64_t take_count(const char *name, uint64_t most)
{
	return take_quantity(QUANTITY_COUNT, name, optarg, 1, most);
}

static uint64_t take_size(const char *name, uint64_t least, uint64_t most)
{
	return take_quantity(QUANTITY_BYTES, name, optarg, least, most);
}

static void take_option(struct settings *s, int letter)
{
	s->has_target_option |= !!strchr("pqQn", letter);
	switch (letter) {
	case 'p':
		s->target.port = take_count("--port", UINT16_MAX);
		break;
	case 'q':
		s->target.subsystem_nqn = optarg;
		break;
	case 'Q':
		s->target.host_nqn = optarg;
		break;
	case 'n':
		s->target.namespace_id =
			take_count("--namespace", UINT32_MAX - 1);
		break;
	case 't':
		s->target.timeout_ms = take_quantity(QUANTITY_MS, "--timeout",
						     optarg, 1, MAX_TIMEOUT_MS);
		break;
	case 'o':
		s->offset = take_size("--offset", 0, INT64_MAX);
		break;
	case 'l':
		s->length = take_size("--length", 0, INT64_MAX);
		break;
	case 'm':
		s->memory = optarg;
		break;
	case 'M':
		s->memory_offset = take_size("--memory-offset", 0, INT64_MAX);
		break;
	case 'r':
		s->request_size = take_size("--request-size", 1, 1024 * MIB);
		break;
	case 'd':
		s->depth = take_count("--depth", SROCE_DIO_MAX_QUEUE_DEPTH);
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
		printf("%s\n\n" PARSE_HELP, help);
		exit(EXIT_SUCCESS);
	default:
		/* getopt_long() has said why. */
		exit(EXIT_USAGE);
	}
}

int parse_options(int argc, char **argv, struct settings *settings)
{
	int letter;

	*settings = (struct settings){
		.target = { .subsystem_nqn = DEFAULT_NQN, .namespace_id = 1 },
		.memory = "ram",
		.length = NOT_GIVEN,
		.request_size = MIB,
		.depth = 4,
	};
	while ((letter = getopt_long(argc, argv, "jVh", options, NULL)) >= 0)
		take_option(settings, letter);
	/* A request may have a head and a tail besides its whole blocks. */
	settings->target.queue_depth =
		MIN(MAX(3 * settings->depth, 32), SROCE_DIO_MAX_QUEUE_DEPTH);
	return optind;
}

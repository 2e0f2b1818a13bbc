// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* sroce-aggd: its options, and its loop. */

#include <err.h>
#include <fcntl.h>
#include <getopt.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <sroce-version.h>

#include "node.h"
#include "workers.h"

#define EXIT_USAGE 2
#define EVENTS 64
#define DEFAULT_THREADS 8 /* at most */
#define MAX_THREADS 64

struct node node = { .lock_queue = TAILQ_HEAD_INITIALIZER(node.lock_queue) };

static const char usage[] =
	"Usage: sroce-aggd [--listen ADDRESS] [--parent ADDRESS] [--key-file FILE]\n"
	"                  [--threads COUNT]\n"
	"       sroce-aggd --statistics ADDRESS [--key-file FILE] [--json]\n"
	"       sroce-aggd --version\n\n" PARSE_ADDRESS_HELP
	"The default port is " SROCE_AGG_DEFAULT_PORT
	". A node with no parent is its tree's root.\n";

static struct addrinfo *address_of(const char *option, const char *text)
{
	struct address address;
	const char *complaint = parse_address(text, 0, &address);
	struct addrinfo *found;
	int err;

	if (complaint)
		errx(EXIT_USAGE, "%s %s", option, complaint);
	err = find_node(&address, &found);
	if (err)
		errx(EXIT_FAILURE, "%s: %s", address.host, gai_strerror(err));
	return found;
}

static void read_key(const char *path)
{
	const char *complaint = key_read(path, &node.key);

	if (complaint)
		errx(EXIT_FAILURE, "%s: %s", path, complaint);
}

static void start_threads(const char *text)
{
	uint64_t count = DEFAULT_THREADS;
	const char *complaint = text ? parse_quantity(QUANTITY_COUNT, text, 1,
						      MAX_THREADS, &count) :
				       NULL;
	cpu_set_t cpus;
	int err;

	if (complaint)
		errx(EXIT_USAGE, "--threads %s", complaint);
	if (!text && !sched_getaffinity(0, sizeof(cpus), &cpus))
		count = MIN(CPU_COUNT(&cpus), DEFAULT_THREADS);
	err = workers_start(count);
	if (err)
		errx(EXIT_FAILURE, "cannot start a thread: %s", strerror(err));
}

/* IPv6's takes IPv4 too. */
static const char *every_address(void)
{
	return access("/proc/net/if_inet6", F_OK) ? "0.0.0.0" : "::";
}

static struct rdma_event_channel *listen_on(const char *text)
{
	struct rdma_event_channel *channel = rdma_create_event_channel();
	struct addrinfo *address = address_of("--listen", text);
	struct epoll_event event = { .events = EPOLLIN };
	struct rdma_cm_id *id;

	if (!channel)
		err(EXIT_FAILURE, "no RDMA device can be used");
	if (rdma_create_id(channel, &id, NULL, RDMA_PS_TCP) ||
	    rdma_bind_addr(id, address->ai_addr) ||
	    rdma_listen(id, MAX_EDGES) ||
	    fcntl(channel->fd, F_SETFL, O_NONBLOCK) ||
	    epoll_ctl(node.epoll, EPOLL_CTL_ADD, channel->fd, &event))
		err(EXIT_FAILURE, "cannot listen on %s", text);
	freeaddrinfo(address);
	printf("listening on %s\n", text);
	fflush(stdout);
	return channel;
}

/* One group's step may stir another, by freeing the lock. */
static void advance_groups(void)
{
	for (bool again = true; again;) {
		struct group *group, *next;

		again = false;
		for (group = LIST_FIRST(&node.groups); group; group = next) {
			next = LIST_NEXT(group, all);
			again |= group->stirred;
			if (group->stirred)
				group_advance(group);
		}
	}
}

static _Noreturn void serve(struct rdma_event_channel *listener)
{
	uint64_t all_polled_at = 0;

	for (;;) {
		struct epoll_event events[EVENTS];
		int count = epoll_wait(node.epoll, events, EVENTS, PING_MS / 4);
		struct edge *edge;

		for (int i = 0; i < count; i++) {
			struct link *link = events[i].data.ptr;

			if (link)
				edge_poll(link->owner);
			else
				edges_accept(listener);
		}
		if (now_ms() - all_polled_at >= PING_MS / 4) {
			all_polled_at = now_ms();
			LIST_FOREACH(edge, &node.edges, all)
				edge_poll(edge);
		}
		advance_groups();
		edges_sweep();
	}
}

/* A connection takes two files, and half a mebibyte of locked memory. */
static void raise_limit(int which)
{
	struct rlimit limit;

	getrlimit(which, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(which, &limit);
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "listen", required_argument, NULL, 'l' },
		{ "parent", required_argument, NULL, 'p' },
		{ "key-file", required_argument, NULL, 'k' },
		{ "threads", required_argument, NULL, 't' },
		{ "statistics", required_argument, NULL, 's' },
		{ "json", no_argument, NULL, 'j' },
		{ "version", no_argument, NULL, 'V' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	const char *listen = NULL, *parent = NULL, *asked = NULL;
	const char *key_file = NULL, *threads = NULL;
	bool json = false, wrong = false;
	int option;

	while ((option = getopt_long(argc, argv, "l:p:k:t:s:jVh", options,
				     NULL)) > 0) {
		if (option == 'l')
			listen = optarg;
		else if (option == 'p')
			parent = optarg;
		else if (option == 'k')
			key_file = optarg;
		else if (option == 't')
			threads = optarg;
		else if (option == 's')
			asked = optarg;
		else if (option == 'j')
			json = true;
		else if (option == 'V')
			return puts("sroce-aggd " SROCE_VERSION) < 0;
		else if (option != 'h')
			wrong = true;
		else
			return fputs(usage, stdout) < 0;
	}
	if (wrong || optind < argc ||
	    (asked ? listen || parent || threads : json)) {
		fputs(usage, stderr);
		return EXIT_USAGE;
	}

	node.epoll = epoll_create1(EPOLL_CLOEXEC);
	if (node.epoll < 0)
		err(EXIT_FAILURE, "epoll");
	if (key_file)
		read_key(key_file);
	if (asked)
		return statistics_show(address_of("--statistics", asked), json);
	node.parent = parent ? address_of("--parent", parent) : NULL;
	start_threads(threads);
	raise_limit(RLIMIT_NOFILE);
	raise_limit(RLIMIT_MEMLOCK);
	serve(listen_on(listen ?: every_address()));
}

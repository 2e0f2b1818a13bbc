/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* sroce-load: flows from several RDMA devices to one, in a single process. */
#ifndef SROCE_LOAD_H
#define SROCE_LOAD_H

#include <err.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <infiniband/verbs.h>

#include "clock.h"

#define MAX_SENDERS 64
#define MAX_SENDER_QPS 4096
#define MAX_DEPTH 128
#define ACCESS                                              \
	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | \
	 IBV_ACCESS_REMOTE_READ)

struct options {
	enum ibv_wr_opcode opcode;
	enum ibv_mtu mtu;
	long size, depth, qps;
	long duration_ms, interval_ms, drain_ms;
	long burst_gap_ms; /* 0 for streams */
	long traffic_class, service_level, ack_timeout;
	long rate_limit_kbps; /* 0 for none */
	const char *probe;
	bool checked;
};

/* Unless their contents are checked, a host's messages share one buffer. */
struct host {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_mr *mr;
	char *next_buffer;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct ibv_gid_entry gid;
	int max_reads;
};

struct end {
	struct host *host;
	struct ibv_qp *qp;
	char *buffer;
};

struct flow {
	struct end requester, responder;
	enum ibv_wr_opcode opcode;
	long size, depth;
	int in_flight;
	enum ibv_wc_status status; /* of the first request that failed */
	long total_bytes;
	long *interval_bytes;
	long round_began_us;
	long *round_us;
	int rounds;
};

/*
 * A group streams without a break, or works in rounds: every flow posts its
 * depth at once, and the next round begins a gap after the last has finished.
 */
struct group {
	struct flow *flows;
	int count;
	long gap_us; /* 0 for streams */
	long next_round_us; /* 0 during a round */
};

extern struct options options;
extern struct host hosts[MAX_SENDERS + 2];
extern int host_count;
extern struct group load, probe;

static inline long interval_count(void)
{
	return options.duration_ms / options.interval_ms;
}

static inline bool flow_reads(const struct flow *flow)
{
	return flow->opcode == IBV_WR_RDMA_READ;
}

static inline void *made(void *object, const char *what)
{
	if (!object)
		err(1, "%s", what);
	return object;
}

static inline void done(int error, const char *what)
{
	if (error)
		errx(1, "%s: %s", what, strerror(error > 0 ? error : errno));
}

/* parse.c */
long parse_number(const char *text, long min, long max);
enum ibv_wr_opcode parse_opcode(const char *text);

/* connect.c */
struct host *host_open(const char *name, int flows, long size);
void flow_connect(struct flow *flow, struct host *from, struct host *to);
void flow_post_request(struct flow *flow);
void flow_post_receive(struct flow *flow);

/* run.c */
void watch_hosts(void);
long run(void);
long run_one_message_each(void);

/* checked.c */
_Noreturn void run_checked(void);

#endif

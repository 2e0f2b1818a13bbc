/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the cases in cases/ are written with.
 *
 * A case runs in a process of its own, with both devices open. It adjusts
 * "setup", calls pair_connect(), and moves data from "client", the requester,
 * to "server". The first check that fails ends it. The harness keeps a model
 * of both hosts' memory, so any byte that changes unexpectedly fails the case.
 */
#ifndef HARNESS_H
#define HARNESS_H

#include <err.h>
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <infiniband/verbs.h>

#define KIB 1024U
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

#define PAGE 4096
#define MAX_PIECES 64
#define GRH_BYTES 40
#define QKEY 0x1badcafe
#define PSN_MASK 0xffffff
#define RNR_RETRY_FOREVER 7
#define NOBODY 65534
#define FULL_ACCESS                                         \
	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | \
	 IBV_ACCESS_REMOTE_READ)

/* main.c: cases and the command line */

struct test_case {
	const char *name;
	void (*run)(void);
	void (*run_with)(int argument);
	int argument;
	void (*around)(void (*run)(void)); /* if set, it calls run */
};

#define CASE(function) { .name = #function, .run = (function) }
#define CASE_WITH(label, function, value) \
	{ .name = (label), .run_with = (function), .argument = (value) }

/* Each is named after its file in cases/, and ends with an empty entry. */
extern const struct test_case atomics_cases[], counts_cases[], cq_cases[],
	data_cases[], errors_cases[], events_cases[], flush_cases[],
	fresh_cases[], huge_cases[], limits_cases[], lossy_cases[],
	multicast_cases[], paging_cases[], posting_cases[], protection_cases[],
	peer_cases[], mappings_cases[], probes_cases[], revocation_cases[],
	regions_cases[], removal_cases[], srq_cases[], states_cases[],
	uc_cases[], ud_cases[], windows_cases[], wr_cases[], xrc_cases[];
extern const struct test_case allocations_cases[], blocked_cases[],
	commands_cases[], isolation_cases[], order_cases[], quotas_cases[],
	rings_cases[];
extern const struct test_case domains_cases[], import_cases[],
	moderation_cases[], overrun_cases[];

struct options {
	bool ipv6;
	enum ibv_mtu mtu; /* 0 unless cases are to keep to one */
	unsigned int patience; /* seconds to wait for what must happen */
};

extern struct options options;

/* Ends a case that this kernel or rdma-core cannot run. */
_Noreturn void skip(const char *why);

/* check.c: failing, waiting, the kernel's files, and chance */

/* What the case is doing, for the message if it fails. */
extern char activity[128];

#define check(condition, format, ...)                                     \
	do {                                                              \
		if (!(condition))                                         \
			errx(1, "%s:%d: %s: " format, __FILE__, __LINE__, \
			     activity, ##__VA_ARGS__);                    \
	} while (0)

#define check_equal(actual, expected) \
	check_equal_at(__FILE__, __LINE__, #actual, (actual), (expected))

/* Yields the object that a call has made. */
#define check_made(call) check_made_at(__FILE__, __LINE__, #call, (call))

/* For a call that should make an object, and must not. */
#define check_refused(call, error)                     \
	do {                                           \
		check(!(call), "%s succeeded", #call); \
		check_equal(errno, error);             \
	} while (0)

void check_equal_at(const char *file, int line, const char *text,
		    long long actual, long long expected);
void *check_made_at(const char *file, int line, const char *text, void *object);

double seconds_now(void);
void keep_waiting(double since, const char *what);
void let_stragglers_arrive(void);
bool becomes_readable(int fd);
bool stays_quiet(int fd);

long long file_number(const char *path, const char *label);
void file_write(const char *path, const char *text);

void random_seed(__u64 seed);
__u32 random_below(__u32 bound);
void random_fill(void *bytes, size_t length);

/* host.c: the two devices */

struct memory {
	const struct memory_kind *kind;
	__u8 *bytes;
	__u8 *model;
	size_t size;
	size_t taken;
	struct ibv_mr *mr;
	/* What its kind needs, of these. */
	int dmabuf;
	int gpu;
	__u8 *gpu_address; /* which programs register, and do not touch */
};

struct host {
	struct ibv_device *device;
	struct ibv_context *context;
	struct ibv_device_attr limits;
	struct ibv_port_attr port;
	union ibv_gid gid;
	int gid_index;
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct memory memory;
	struct ibv_xrcd *xrcd;
	/* Takes the receives, if set. With XRC, it comes and goes with the QP. */
	struct ibv_srq *srq;

	/* From pair_create() on. */
	struct ibv_cq *send_cq;
	struct ibv_cq *recv_cq;
	struct ibv_qp *qp;
	struct ibv_qp_cap cap;
	struct ibv_ah *ah; /* of the other host, for UD */
};

extern struct host client, server;

void host_open(struct host *host);
void host_close(struct host *host);
void hosts_swap(void);
bool host_pages_on_demand(const struct host *host);
long long host_counter(const struct host *host, const char *name);
void host_await_count(const struct host *host, const char *name,
		      long long since);
struct ibv_ah_attr host_path(const struct host *host, union ibv_gid to);

/* pair.c: a QP on each host */

struct setup {
	enum ibv_qp_type type;
	struct ibv_qp_cap cap;
	int recv_cq_size; /* 0 for as many as the queue holds */
	size_t memory_size; /* read by a case's first pair_create() */
	int map_flags; /* likewise */
	unsigned int mr_access; /* likewise */
	unsigned int gpu_flags; /* likewise */
	bool wr_api; /* post with ibv_wr_*() */
	bool timestamps; /* make extended CQs */
	__u32 cq_flags; /* likewise */
	bool cqs_in_domain; /* likewise; each host's PD is a parent domain */
	enum ibv_mtu mtu;
	__u32 psn;
	unsigned int access;
	bool signal_all;
	__u8 ack_timeout;
	__u8 retry_count;
	__u8 rnr_retry;
	__u8 reads_in_flight;
};

extern struct setup setup;

/* Holds a host's QP while it has another. */
struct spare_qp {
	struct ibv_cq *send_cq;
	struct ibv_cq *recv_cq;
	struct ibv_qp *qp;
	struct ibv_ah *ah;
};

void pair_create(void);
void pair_start(void);
void pair_connect(void);
void qp_create(struct host *host);
void qp_swap(struct host *host, struct spare_qp *spare);
void qp_init(struct host *host);
int qp_try_rtr(struct host *host, const struct host *peer);
int qp_try_rts(struct host *host);
void qp_move(struct host *host, enum ibv_qp_state state);
enum ibv_qp_state qp_state(const struct host *host);
void qp_await_state(const struct host *host, enum ibv_qp_state state);
void qp_destroy(struct host *host);

static inline __u32 mtu_bytes(enum ibv_mtu mtu)
{
	return 128U << mtu;
}

/* shared.c: SRQs and XRC domains */

struct ibv_srq *srq_try_create(struct ibv_pd *pd, __u32 max_wr, __u32 max_sge);
struct ibv_xrcd *xrcd_open(struct host *host);
struct ibv_srq *xrc_srq_create(struct ibv_xrcd *xrcd, struct ibv_pd *pd,
			       struct ibv_cq *cq);
__u32 xrc_srq_number(struct ibv_srq *srq);

/* post.c: the two ways to post */

__u64 post_operations(enum ibv_qp_type type);
void post_build(struct ibv_qp_ex *qp, const struct ibv_send_wr *wr);
int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr,
	      struct ibv_send_wr **bad);

/* memory.c: registered memory and its model */

void *memory_map(size_t size);
void memory_create(struct host *host, size_t size);
void memory_destroy(struct host *host);
struct ibv_sge memory_take(struct host *host, __u32 length);
__u8 *memory_model(__u64 address);
void memory_accept(__u64 address, __u32 length);
void memory_check(void);
struct ibv_mr *memory_register(struct ibv_pd *pd, const struct ibv_sge *piece,
			       int access);
void check_same_bytes(const __u8 *actual, const __u8 *expected, size_t length);

static inline void *pointer_to(__u64 address)
{
	return (void *)(uintptr_t)address;
}

/* completion.c: completions and asynchronous events */

struct ibv_wc completion_await(struct ibv_cq *cq);
struct ibv_wc completion_expect(struct ibv_cq *cq, __u64 wr_id,
				enum ibv_wc_status status);
void completion_expect_none(struct ibv_cq *cq);
void event_expect(const struct host *host, enum ibv_event_type type,
		  const void *object);
void event_expect_none(const struct host *host);

/* transfer.c: one work request of the client's, and the server's part in it */

struct transfer {
	struct ibv_send_wr send;
	struct ibv_recv_wr recv;
	__u32 length;
	__u64 compare_add, swap;
	struct ibv_sge local[MAX_PIECES];
	/* The receive's pieces, or in [0] the RDMA range with its rkey. */
	struct ibv_sge remote[MAX_PIECES];
};

#define RC_OPCODE_COUNT 5
extern const enum ibv_wr_opcode rc_opcodes[RC_OPCODE_COUNT];

void transfer_init(struct transfer *t, enum ibv_wr_opcode opcode, __u32 length);
bool transfer_is_send(const struct transfer *t);
bool transfer_takes_recv(const struct transfer *t);
void transfer_address(struct transfer *t);
int transfer_try_send(struct transfer *t);
int transfer_try_recv(struct transfer *t);
void transfer_post_send(struct transfer *t);
void transfer_post_recv(struct transfer *t);
void transfer_post(struct transfer *t);
void transfer_await_send(const struct transfer *t);
struct ibv_wc transfer_await_recv(const struct transfer *t);
void transfer_model(const struct transfer *t);
void transfer_complete(const struct transfer *t);
void transfer_finish(struct transfer *t);
void transfer_refused(struct transfer *t, enum ibv_wc_status status);
void transfer_run(enum ibv_wr_opcode opcode, __u32 length);
void transfer_run_each_opcode(__u32 length);
void transfer_run_atomics(void);
void transfer_count(int total);
void transfer_send_ends(const struct transfer *t, enum ibv_wc_status status);
void transfer_recv_ends(const struct transfer *t, enum ibv_wc_status status);

/* cases/multicast.c */

void multicast_fill_groups(int count);

#endif /* HARNESS_H */

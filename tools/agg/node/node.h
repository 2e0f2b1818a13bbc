/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * An aggregation node. Messages only record what has come; group_advance() then
 * does whatever has become possible. One thread does all of that, but for the
 * summing and sending that streaming.c hands to workers while it waits.
 */
#ifndef AGG_NODE_H
#define AGG_NODE_H

#include <sys/queue.h>

#include "common/link.h"

#define MAX_GROUPS 256
#define MAX_CHILDREN 64 /* of a group, at one node */
#define MAX_EDGES 2048

struct ranks {
	uint64_t bits[SROCE_AGG_MAX_MEMBERS / 64];
	uint32_t count;
	uint32_t lowest;
};

/* A connection to a child, or to the parent. */
struct edge {
	LIST_ENTRY(edge) all;
	struct link link;
	struct group *group; /* NULL before it joins, and after the group's end */
	uint64_t made_at;
	struct ranks ranks;
	uint8_t *ring; /* while the group has the lock */
	bool requested;
	struct message request;
};

enum group_state {
	GROUP_FORMING,
	GROUP_COLLECTING, /* the children's requests */
	GROUP_ASKING, /* the parent has ours */
	GROUP_QUEUED, /* for this node's lock */
	GROUP_STREAMING,
	GROUP_ANSWERING,
};

struct group {
	LIST_ENTRY(group) all;
	TAILQ_ENTRY(group) queue;
	char name[SROCE_AGG_MAX_NAME + 1];
	uint32_t size;
	struct ranks ranks, announced;
	struct edge *parent; /* NULL at the root */
	struct edge *children[MAX_CHILDREN]; /* by lowest rank, once formed */
	uint32_t child_count;

	enum group_state state;
	enum fault fault;
	bool stirred; /* something has happened to it */
	bool parent_done; /* with forming, or with the operation */
	struct operation operation;
	uint64_t bytes;

	_Alignas(64) uint8_t vector[SMALL_BYTES];

	uint8_t *sums; /* a ring, and after it those of the edges */
	uint64_t summed; /* bytes */
	uint64_t progress, progress_at;
};

#define for_each_child(child, group)                                \
	for (struct edge *const *at_ = (group)->children, *(child); \
	     at_ < (group)->children + (group)->child_count &&      \
	     ((child) = *at_);                                      \
	     at_++)

struct statistics {
	uint64_t connections, refused_connections, refused_keys,
		protocol_errors;
	uint64_t groups, groups_formed, groups_failed;
	uint64_t small_operations, streamed_operations, bytes;
	uint64_t locks, lock_waits, ring_bytes;
};

struct node {
	LIST_HEAD(, edge) edges;
	LIST_HEAD(, group) groups;

	TAILQ_HEAD(, group) lock_queue;
	struct group *lock_holder;
	int epoll;
	struct addrinfo *parent;
	struct key key; /* for its children and its parent alike */
	struct statistics statistics;
};

extern struct node node;

/* edges.c. An edge is closed once it has a fault and no group. */
struct edge *edge_create(link_receiver *receive);
void edge_dismiss(struct edge *edge, enum fault fault);
void edges_accept(struct rdma_event_channel *listener);
void edge_poll(struct edge *edge);
void edges_sweep(void);

/* membership.c */
void group_join(struct edge *child, const struct message *message,
		size_t payload);
bool group_form(struct group *group);
void group_dissolve(struct group *group, enum fault fault);

/* operation.c */
link_receiver receive_from_child, receive_from_parent;
bool children_have_room(const struct group *group);
void tell_children(const struct group *group, enum message_kind kind);
/* It may dissolve the group. */
void group_advance(struct group *group);

/* lock.c */
void lock_request(struct group *group);
bool lock_take(struct group *group);
/* The next group may take it, if there is one. */
void lock_offer(void);
void lock_forget(struct group *group);

/* streaming.c. The second returns true when all chunks have been delivered. */
void streaming_begin(struct group *group);
bool streaming_advance(struct group *group);

/* statistics.c */
void statistics_send(struct link *link);
int statistics_show(const struct addrinfo *address, bool json);

static inline bool ranks_have(const struct ranks *ranks, uint32_t rank)
{
	return ranks->bits[rank / 64] >> rank % 64 & 1;
}

/* Whether these ranks contribute to the group's operation, or get its result. */
static inline bool gives(const struct group *group, const struct ranks *ranks)
{
	return operation_takes_from(&group->operation,
				    ranks_have(ranks, group->operation.root));
}

static inline bool gets(const struct group *group, const struct ranks *ranks)
{
	return operation_gives_to(&group->operation,
				  ranks_have(ranks, group->operation.root),
				  ranks->count);
}

#endif

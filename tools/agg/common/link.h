/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * One connection. Each has its own protection domain, so a key that one peer
 * is given is of no use to another.
 *
 * Nothing here blocks or returns an error. A fault is recorded, the link passes
 * on nothing more, and its owner looks for that after link_poll().
 */
#ifndef AGG_LINK_H
#define AGG_LINK_H

#include <netdb.h>
#include <rdma/rdma_cma.h>

#include "key.h"
#include "meter.h"
#include "parse.h"
#include "protocol.h"

#define LINK_DEPTH 32

/* One operation's vectors, in both directions. All counts are of bytes. */
struct stream {
	uint64_t bytes;
	struct ibv_mr *ring; /* that the peer writes to */
	uint64_t granted, arrived;
	struct ibv_mr *source; /* the ring that we write from */
	struct credit credit;
	uint64_t written, confirmed;
};

struct link;

/* The message has a valid header. It is gone when this returns. */
typedef void link_receiver(struct link *link, const struct message *message,
			   size_t payload_bytes);

struct link {
	link_receiver *receive;
	void *owner;
	const struct key *key; /* it may be empty */
	enum fault fault; /* the first */
	bool accepted; /* the peer is our child */
	bool awaits_proof; /* nothing else is passed on until then */
	bool usable; /* messages can be sent */
	bool heard;
	bool parting; /* it has sent its last one */
	int epoll; /* it reports the link's own address */
	uint64_t heard_at, sent_at;
	struct greeting ours, theirs;
	struct stream stream;
	struct meter meter;

	struct rdma_event_channel *events;
	struct rdma_cm_id *id;
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct link_buffers {
		struct message in[LINK_DEPTH], out[LINK_DEPTH];
	} *buffers;
	struct ibv_mr *mr;
	uint32_t posted, completed;
	struct meter_mark marks[LINK_DEPTH]; /* of the sends between those */
};

uint64_t now_us(void);

static inline uint64_t now_ms(void)
{
	return now_us() / 1000;
}

/* connection.c. Returns a getaddrinfo() error. */
int find_node(const struct address *address, struct addrinfo **list);
/* The link is zero but for receive, owner, key and epoll. Close it in any case. */
void link_connect(struct link *link, const struct addrinfo *address);
struct greeting greeting_of(const struct rdma_cm_event *event);
void link_accept(struct link *link, struct rdma_cm_id *id,
		 const struct greeting *theirs);
void link_close(struct link *link);
/* Takes in all that has happened. Call it when woken, and every PING_MS / 2. */
void link_poll(struct link *link);

/* messages.c */
void link_fail(struct link *link, enum fault fault);
/* The same, when the peer cannot be told. */
void link_break(struct link *link, enum fault fault);
void link_lose(struct link *link);
void link_post_receive(struct link *link, uint32_t slot);
void link_post(struct link *link, struct ibv_send_wr *wr, struct ibv_sge sge);
void link_take_completions(struct link *link);
bool link_has_room(const struct link *link);
/* If there is room: a zeroed header to fill in, and then to send. */
struct message *link_draft(struct link *link, enum message_kind kind);
void link_send(struct link *link, size_t payload_bytes);
/* Tells the peer why. Returns true once the link may be closed. */
bool link_say_goodbye(struct link *link, enum fault fault);

/* stream.c */
void stream_open(struct link *link, void *ring, void *source);
void stream_close(struct link *link);
void stream_begin(struct link *link, uint64_t bytes);
/* The peer has written a chunk to the ring. */
void stream_arrive(struct link *link, size_t bytes);
/* The first so many bytes have been taken from the ring. */
void stream_grant(struct link *link, uint64_t taken);
/* The first so many bytes have been put in the source. */
void stream_write(struct link *link, uint64_t ready);
/* How many of those are unsent, and have a credit. */
uint64_t stream_writable(const struct link *link, uint64_t ready);

#endif

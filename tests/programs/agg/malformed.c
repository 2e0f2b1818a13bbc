// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Sends a node what no member would, and expects each connection to be closed.
 *
 *   sroce-agg-malformed NODE [KEY_FILE]
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

#include "common/link.h"
#include "reference.h"

#define JOIN_BYTES (sizeof(struct join) + sizeof(uint32_t))
#define RANDOM_ROUNDS 20

static struct addrinfo *address;
static struct link uplink;
static struct key key;
static int last_kind;

static void note(struct link *unused, const struct message *message,
		 size_t size)
{
	last_kind = message->kind;
}

static void turn(void)
{
	struct epoll_event event;

	epoll_wait(uplink.epoll, &event, 1, 100);
	link_poll(&uplink);
}

static struct message *draft(enum message_kind kind)
{
	while (!uplink.fault && !link_has_room(&uplink))
		turn();
	check(!uplink.fault, "fault %d came early", uplink.fault);
	return link_draft(&uplink, kind);
}

static struct join *draft_join(uint32_t size, uint32_t rank)
{
	struct join *join = (void *)draft(MESSAGE_JOIN)->payload;

	*join = (struct join){ .name = "malformed", .size = size };
	join->ranks[0] = rank;
	return join;
}

static void await(enum message_kind kind)
{
	while (!uplink.fault && last_kind != (int)kind)
		turn();
}

static void request(struct operation operation, size_t payload)
{
	draft(MESSAGE_REQUEST)->operation = operation;
	link_send(&uplink, payload);
}

/* As the only member of a group. */
static void join_alone(void)
{
	draft_join(1, 0);
	link_send(&uplink, JOIN_BYTES);
	await(MESSAGE_START);
}

/* Up to the node's first credit. */
static void begin_stream(void)
{
	static char rings[2][RING_BYTES];

	join_alone();
	stream_open(&uplink, rings[0], rings[1]);
	request((struct operation){ 2 * RING_BYTES + BLOCK_BYTES, 0,
				    COLLECTIVE_ALLREDUCE, 0, 0, 0 },
		0);
	while (!uplink.fault && !uplink.stream.credit.blocks)
		turn();
}

static void connect_anew(void)
{
	int epoll = uplink.epoll;

	link_close(&uplink);
	uplink = (struct link){ .receive = note, .key = &key, .epoll = epoll };
	last_kind = -1;
	link_connect(&uplink, address);
}

static void expect_end(const char *what, enum fault fault)
{
	while (!uplink.fault)
		turn();
	check(uplink.fault == fault, "%s: fault %d, not %d", what, uplink.fault,
	      fault);
	connect_anew();
}

static void send_refused(const char *what, size_t payload)
{
	link_send(&uplink, payload);
	expect_end(what, FAULT_PROTOCOL);
}

static void headers_and_joins(void)
{
	draft(MESSAGE_PING)->version++;
	link_send(&uplink, 0);
	expect_end("version", FAULT_VERSION);
	draft(MESSAGE_PING);
	send_refused("a short header", -1);
	draft(MESSAGE_PING)->reserved[12] = 1;
	send_refused("a reserved byte", 0);
	draft(MESSAGE_ERROR)->fault = FAULT_COUNT;
	send_refused("an unknown fault", 0);
	draft(MESSAGE_RESULT);
	send_refused("a parent's message", 0);
	draft(MESSAGE_REQUEST);
	send_refused("a request with no group", 0);

	draft_join(1, 0);
	send_refused("no rank", sizeof(struct join));
	draft_join(2, 2);
	send_refused("a rank beyond the size", JOIN_BYTES);
	draft_join(SROCE_AGG_MAX_MEMBERS + 1, 0);
	send_refused("too many members", JOIN_BYTES);
	draft_join(1, 0)->name[SROCE_AGG_MAX_NAME] = 'x';
	send_refused("an endless name", JOIN_BYTES);
}

static void random_requests(void)
{
	for (int round = 0; round < RANDOM_ROUNDS; round++) {
		join_alone();
		/* No length is this payload's. */
		request((struct operation){ (uint64_t)random()
						    << random() % 40 << 1,
					    random() % 3 / 2, random() % 5,
					    random() % 14, random() % 13, 0 },
			random() % SMALL_BYTES | 1);
		expect_end("a random request", FAULT_PROTOCOL);
	}
}

static void write_chunk(size_t bytes)
{
	const struct stream *stream = &uplink.stream;
	struct ibv_send_wr wr = {
		.opcode = IBV_WR_RDMA_WRITE_WITH_IMM,
		.wr.rdma = { stream->credit.address, stream->credit.key },
	};

	link_post(&uplink, &wr,
		  (struct ibv_sge){ (uintptr_t)stream->source->addr, bytes,
				    stream->source->lkey });
}

static void streams(void)
{
	static char ring[RING_BYTES];

	begin_stream();
	draft(MESSAGE_REQUEST);
	send_refused("a second request", 0);

	begin_stream();
	uplink.stream.bytes = 5;
	stream_write(&uplink, 5);
	expect_end("a short chunk", FAULT_PROTOCOL);

	begin_stream();
	stream_write(&uplink, BLOCK_BYTES);
	write_chunk(0);
	expect_end("an empty chunk", FAULT_PROTOCOL);

	begin_stream();
	write_chunk(MIN_CHUNK_BYTES);
	write_chunk(BLOCK_BYTES);
	expect_end("a chunk in two blocks", FAULT_PROTOCOL);

	/* We grant nothing, so the node can take two rings' worth. */
	begin_stream();
	uplink.stream.bytes = 3 * RING_BYTES;
	while (!uplink.fault) {
		uplink.stream.credit.blocks = UINT32_MAX;
		stream_write(&uplink, 2 * RING_BYTES + BLOCK_BYTES);
		turn();
	}
	check(uplink.fault == FAULT_PROTOCOL || uplink.fault == FAULT_GONE,
	      "chunks beyond the credit: fault %d", uplink.fault);
	connect_anew();

	begin_stream();
	uplink.stream.bytes = RING_BYTES;
	stream_write(&uplink, BLOCK_BYTES);
	draft(MESSAGE_CREDIT)->credit =
		(struct credit){ (uintptr_t)ring, 1, 1 };
	link_send(&uplink, 0);
	expect_end("a wrong key", FAULT_GONE);
}

/* A link that takes itself for the parent's end sends no proof by itself. */
static struct message *draft_unproved(enum message_kind kind)
{
	uplink.accepted = true;
	return draft(kind);
}

static void expect_refusal(const char *what, size_t payload)
{
	link_send(&uplink, payload);
	expect_end(what, FAULT_KEY);
}

static void false_proofs(void)
{
	struct proof earlier;

	join_alone();
	check(key_prove(&key, &uplink.theirs.challenge, &earlier), "no proof");
	connect_anew();
	memcpy(draft_unproved(MESSAGE_PROOF)->payload, &earlier,
	       sizeof(earlier));
	expect_refusal("a replayed proof", sizeof(earlier));
	draft_unproved(MESSAGE_PROOF);
	expect_refusal("an empty proof", 0);
	draft_unproved(MESSAGE_STATISTICS);
	expect_refusal("a question with no proof", 0);
	draft_unproved(MESSAGE_JOIN);
	draft_join(1, 0);
	expect_refusal("a join with no proof", JOIN_BYTES);
}

int main(int argc, char **argv)
{
	struct address node;

	check(argc >= 2 && !parse_address(argv[1], 0, &node) &&
		      !find_node(&node, &address),
	      "give the node");
	check(argc == 2 || !key_read(argv[2], &key), "no key");
	uplink.epoll = epoll_create1(0);
	connect_anew();
	if (key.length)
		false_proofs();
	headers_and_joins();
	random_requests();
	streams();
	link_close(&uplink);
	return 0;
}

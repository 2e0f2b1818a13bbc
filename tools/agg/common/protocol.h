/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Each edge of a group's tree is one RC connection, from a child to its parent.
 *
 *   child                parent
 *   greeting <-> greeting        inside the connection manager's handshake
 *   PROOF   ->                   of the key, if the parent's greeting asks
 *   JOIN    ->                   its ranks; again as more arrive
 *           <-  START            the root has seen every rank
 *   REQUEST ->                   an operation; a small vector comes with it
 *           <-  GO               a large one: the group has the tree's lock
 *   CREDIT  <-> CREDIT           so many bytes may be written to this ring
 *   chunks  <-> chunks           RDMA WRITEs with immediate data
 *           <-  RESULT           the operation is over; with a small result
 *
 * Either side sends PING when it has been silent, and ERROR before it closes.
 * Numbers are little-endian.
 */
#ifndef AGG_PROTOCOL_H
#define AGG_PROTOCOL_H

#include <stdbool.h>
#include <sys/param.h>

#include "sroce-agg.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "only little-endian hosts are supported"
#endif

#define AGG_VERSION 1

/* The longest vector that goes inside a message. */
#define SMALL_BYTES 8192
/* Every chunk but a vector's last is a multiple of this. */
#define MIN_CHUNK_BYTES 4096
/* The unit of credits, and the longest chunk. No chunk spans two. */
#define BLOCK_BYTES 32768
#define RING_BYTES (16 * BLOCK_BYTES)
#define MAX_VECTOR_BYTES (1ULL << 40)

#define PING_MS 1000
#define SILENCE_MS 8000
/* The connection manager takes seconds to repeat a lost packet. */
#define CONNECT_MS 30000

/* Unknown ones are ignored. */
enum feature {
	FEATURE_SHORT_CHUNKS = 1, /* it takes chunks of less than a block */
	FEATURE_KEYS = 2, /* it knows of PROOF and FAULT_KEY */
	FEATURE_CHALLENGE = 4, /* it requires a key */
};

struct challenge {
	uint8_t bytes[32];
};

struct proof {
	uint8_t bytes[32];
};

/* A peer that sends none has one of zeros. */
struct greeting {
	uint8_t features;
	uint8_t reserved[7];
	struct challenge challenge;
};

enum message_kind {
	MESSAGE_ERROR, /* its first two bytes are the same in every version */
	MESSAGE_PING,
	MESSAGE_JOIN,
	MESSAGE_START,
	MESSAGE_REQUEST,
	MESSAGE_GO,
	MESSAGE_CREDIT,
	MESSAGE_RESULT,
	MESSAGE_STATISTICS, /* in place of JOIN, and the answer to that */
	MESSAGE_PROOF,
};

enum fault {
	FAULT_NONE,
	FAULT_VERSION,
	FAULT_PROTOCOL,
	FAULT_UNREACHABLE,
	FAULT_GONE,
	FAULT_SILENT,
	FAULT_MISMATCH,
	FAULT_RANK,
	FAULT_LIMIT,
	FAULT_MEMORY,
	FAULT_ARGUMENT,
	FAULT_KEY,
	FAULT_COUNT
};

enum collective {
	COLLECTIVE_BARRIER,
	COLLECTIVE_ALLREDUCE,
	COLLECTIVE_REDUCE,
	COLLECTIVE_BROADCAST,
};

/* With no padding, so that two can be compared as bytes. */
struct operation {
	uint64_t count;
	uint32_t root;
	uint8_t collective;
	uint8_t type;
	uint8_t op;
	uint8_t reserved;
};

struct credit {
	uint64_t address;
	uint32_t key;
	uint32_t blocks; /* since the operation began */
};

struct join {
	char name[SROCE_AGG_MAX_NAME + 1];
	uint32_t size;
	uint32_t ranks[];
};

struct message {
	uint8_t version;
	uint8_t kind;
	uint8_t fault;
	uint8_t reserved[13]; /* zero */
	union {
		struct operation operation;
		struct credit credit;
	};
	uint8_t payload[SMALL_BYTES];
};

#define HEADER_BYTES offsetof(struct message, payload)

/* A negative errno value. */
int fault_error(enum fault fault);

/* 0 if the type does not have that operation, or either is unknown. */
size_t element_bytes(unsigned int type, unsigned int op);
bool operation_is_valid(const struct operation *operation, uint32_t members);
uint64_t operation_bytes(const struct operation *operation);

/* Whether a vector goes up from a subtree, and whether one comes down to it. */
bool operation_takes_from(const struct operation *operation, bool has_root);
bool operation_gives_to(const struct operation *operation, bool has_root,
			uint32_t members);

/* Where a byte of the vector is in a ring. */
static inline size_t ring_place(uint64_t offset)
{
	return offset % RING_BYTES;
}

/* The bytes from @offset to the next multiple of @unit, or to @end. */
static inline size_t span_bytes(uint64_t offset, uint64_t end, size_t unit)
{
	return MIN(end - offset, unit - offset % unit);
}

#endif

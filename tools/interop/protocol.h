/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the two ends say over TCP. Both follow one plan, and at each point of it
 * both send a message of the same type and then read the other's. So the peer
 * never chooses a length, an operation or what comes next.
 *
 * Numbers are big-endian, and no structure has padding.
 */
#ifndef SROCE_INTEROP_PROTOCOL_H
#define SROCE_INTEROP_PROTOCOL_H

#include <stdint.h>

#define PROTOCOL_MAGIC "sroceiop"
/* Raise it with any change to the messages, the plan or the data's pattern. */
#define PROTOCOL_VERSION 1

enum message_type {
	MESSAGE_HELLO = 1,
	MESSAGE_QP,
	MESSAGE_OUTCOME,
	MESSAGE_COUNTERS,
};

/* The same in every version. */
struct header {
	char magic[8];
	uint32_t version;
	uint32_t type;
};

enum fact {
	FACT_TOOL,
	FACT_KERNEL,
	FACT_LIBIBVERBS,
	FACT_DRIVER,
	FACT_DRIVER_VERSION,
	FACT_BATCHING,
	FACT_VENDOR,
	FACT_DEVICE,
	FACT_FIRMWARE,
	FACT_NETDEV_DRIVER,
	FACT_NETDEV_FIRMWARE,
	FACT_OFFLOADS,
	FACT_COUNT
};

#define TEXT_BYTES 160

struct hello {
	uint8_t gid[16];
	uint32_t mtu; /* the most that this end will use */
	uint32_t read_depth; /* likewise */
	uint32_t timeout_ms;
	uint32_t speed_ms;
	uint32_t lifespan_ms; /* of its counters */
	uint32_t port_mtu;
	uint32_t netdev_mtu;
	char facts[FACT_COUNT][TEXT_BYTES];
};

struct qp_message {
	uint64_t address;
	uint32_t rkey;
	uint32_t qpn;
};

/* From the best to the worst. */
enum status {
	PASSED,
	UNSUPPORTED,
	FAILED
};

struct outcome_message {
	uint32_t status;
	uint32_t kbit_per_s;
	char reason[TEXT_BYTES];
};

#define MAX_COUNTERS 256

/* The list ends at the first that has no name. */
struct counters {
	struct counter {
		char name[56];
		uint64_t value;
	} list[MAX_COUNTERS];
};

#endif

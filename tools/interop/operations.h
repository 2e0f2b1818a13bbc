/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The operations, and the steps with which each is tried. */
#ifndef SROCE_INTEROP_OPERATIONS_H
#define SROCE_INTEROP_OPERATIONS_H

#include "work.h"

/* UD has the first two, and UC the first four. */
enum operation_index {
	OP_SEND,
	OP_SEND_IMM,
	OP_WRITE,
	OP_WRITE_IMM,
	OP_READ,
	OP_FETCH_ADD,
	OP_COMPARE_SWAP,
	OP_COUNT
};

extern const struct operation operations[OP_COUNT];

struct transport {
	const char *name;
	enum ibv_qp_type type;
	int operations;
	size_t shapes; /* how many of the sizes it is tried with */
};

#define TRANSPORT_COUNT 3
/* RC is the first. */
extern const struct transport transports[TRANSPORT_COUNT];

struct result {
	const struct transport *transport;
	struct step step; /* the last that was tried; its count is 0 for none */
	struct outcome outcome;
};

/* The caller sets the transport, and the step's operation and requester. */
void try_operation(struct session *session, struct result *result);
void try_speed(struct session *session, struct result *result);

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A step's work requests, and the completions that they must have. */
#ifndef SROCE_INTEROP_WORK_H
#define SROCE_INTEROP_WORK_H

#include "trial.h"

/* Before and after the data, in both ends' buffers. They must not change. */
#define GUARD_BYTES 64
/* What a datagram's receive has before its data. */
#define GRH_BYTES 40

struct operation {
	const char *name;
	enum ibv_wr_opcode opcode;
	enum ibv_wc_opcode completion;
	bool takes_receive;
	bool has_immediate;
};

/* Messages of one size, posted as one list, whose data lie side by side. */
struct step {
	const struct operation *operation;
	enum end requester;
	uint32_t size;
	uint32_t count;
	bool timed; /* the one message is repeated, to measure the speed */
	uint64_t compare_add, swap;
};

static inline uint8_t *data_of(const struct trial *trial)
{
	return (uint8_t *)trial->session->device.mr->addr + GUARD_BYTES;
}

static inline bool is_datagram(const struct trial *trial)
{
	return trial->qp->qp_type == IBV_QPT_UD;
}

bool is_atomic(const struct operation *operation);

/* For the requester: posts the step, and waits for all of it. */
void make_requests(struct trial *trial, const struct step *step);

/* For the responder. */
void post_receives(struct trial *trial, const struct step *step);
bool await_receives(struct trial *trial, const struct step *step);

#endif

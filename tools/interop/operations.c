// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The operations, and the steps with which each is tried. */

#include "operations.h"
#include "qp.h"
#include "step.h"

#define SPEED_MESSAGE_BYTES 65536

const struct operation operations[OP_COUNT] = {
	[OP_SEND] = { "send", IBV_WR_SEND, IBV_WC_SEND, true, false },
	[OP_SEND_IMM] = { "send_imm", IBV_WR_SEND_WITH_IMM, IBV_WC_SEND, true,
			  true },
	[OP_WRITE] = { "write", IBV_WR_RDMA_WRITE, IBV_WC_RDMA_WRITE, false,
		       false },
	[OP_WRITE_IMM] = { "write_imm", IBV_WR_RDMA_WRITE_WITH_IMM,
			   IBV_WC_RDMA_WRITE, true, true },
	[OP_READ] = { "read", IBV_WR_RDMA_READ, IBV_WC_RDMA_READ, false,
		      false },
	[OP_FETCH_ADD] = { "fetch_add", IBV_WR_ATOMIC_FETCH_AND_ADD,
			   IBV_WC_FETCH_ADD, false, false },
	[OP_COMPARE_SWAP] = { "compare_swap", IBV_WR_ATOMIC_CMP_AND_SWP,
			      IBV_WC_COMP_SWAP, false, false },
};

/* A message is so many packets, plus so many bytes. */
static const struct shape {
	int packets, bytes, count;
} shapes[] = {
	/* One packet, with each length of padding. */
	{ 0, 0, 1 },
	{ 0, 1, 1 },
	{ 0, 62, 1 },
	{ 1, -1, 1 },
	{ 1, 0, 1 },
#define UD_SHAPES 5
	{ 1, 1, 1 },
	{ 2, 0, 1 },
	{ 2, 1, 1 },
	{ 16, 3, 1 },
/* Longer bursts may overflow a queue, and UC does not retransmit. */
#define UC_SHAPES 9
	/* Small messages share a batch, and so many READs may pass the depth. */
	{ 0, 64, QUEUE_DEPTH },
	/* A batch has 64 packets at most. */
	{ 64, 0, 1 },
	{ 64, 1, 1 },
	{ 256, 5, 1 },
};

const struct transport transports[TRANSPORT_COUNT] = {
	{ "RC", IBV_QPT_RC, OP_COUNT, ARRAY_SIZE(shapes) },
	{ "UC", IBV_QPT_UC, OP_WRITE_IMM + 1, UC_SHAPES },
	{ "UD", IBV_QPT_UD, OP_SEND_IMM + 1, UD_SHAPES },
};

static void try_shapes(struct trial *trial, struct step *step, size_t count)
{
	for (const struct shape *at = shapes; at < shapes + count; at++) {
		step->size = at->packets * trial->session->mtu + at->bytes;
		step->count = at->count;
		if (!take_transfer_step(trial, step))
			return;
	}
}

/* No two bytes are alike, and the sum carries between the halves. */
#define WORD 0x0123456789abcdefULL
#define OPERAND 0x1032547698badcfeULL

static void try_atomic(struct trial *trial, struct step *step)
{
	step->size = sizeof(uint64_t);
	step->count = 1;
	if (step->operation == &operations[OP_FETCH_ADD]) {
		step->compare_add = OPERAND;
		take_atomic_step(trial, step, WORD, WORD + OPERAND);
		return;
	}
	step->compare_add = WORD;
	step->swap = OPERAND;
	if (take_atomic_step(trial, step, WORD, OPERAND))
		take_atomic_step(trial, step, WORD + 1, WORD + 1);
}

void try_operation(struct session *session, struct result *result)
{
	bool atomic = is_atomic(result->step.operation);
	struct trial trial = { .session = session };

	if (atomic && session->device.attr.atomic_cap == IBV_ATOMIC_NONE)
		end_trial(&trial, UNSUPPORTED, "the device has no atomics");
	if (open_qp(&trial, result->transport->type)) {
		if (atomic)
			try_atomic(&trial, &result->step);
		else
			try_shapes(&trial, &result->step,
				   result->transport->shapes);
	}
	close_qp(&trial);
	result->outcome = trial.outcome;
}

void try_speed(struct session *session, struct result *result)
{
	struct trial trial = { .session = session };

	if (open_qp(&trial, result->transport->type)) {
		result->step.size = SPEED_MESSAGE_BYTES;
		result->step.count = 1;
		result->step.timed = true;
		take_transfer_step(&trial, &result->step);
	}
	close_qp(&trial);
	result->outcome = trial.outcome;
}

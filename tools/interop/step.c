// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A step has three parts: set the memory up, make the requests, and compare. */

#include <poll.h>
#include <string.h>

#include "step.h"

/* It differs from step to step, and does not repeat from packet to packet. */
static uint8_t pattern_at(const struct trial *trial, int offset)
{
	uint32_t mixed =
		(offset + (trial->session->steps_made << 21)) * 2654435761U;

	return (mixed ^ mixed >> 15) * 2246822519U >> 24;
}

/* The destination starts as the source's inverse, so every byte must change. */
static void fill_buffer(struct trial *trial, int length, bool inverse)
{
	uint8_t *data = data_of(trial);

	for (int i = -GUARD_BYTES; i < length + GUARD_BYTES; i++)
		data[i] = pattern_at(trial, i) ^ (inverse ? 0xff : 0);
}

/* Returns how many bytes are wrong, in the data and the guards. */
static int count_wrong(const struct trial *trial, int length, int *first)
{
	const uint8_t *data = data_of(trial);
	int wrong = 0;

	for (int i = -GUARD_BYTES; i < length + GUARD_BYTES; i++) {
		uint8_t flip = i < 0 || i >= length ? 0xff : 0;

		if (is_datagram(trial) && i >= -GRH_BYTES && i < 0)
			continue;
		if (data[i] != (pattern_at(trial, i) ^ flip) && !wrong++)
			*first = i;
	}
	return wrong;
}

static void compare_bytes(struct trial *trial, const struct step *step)
{
	int64_t deadline = deadline_in(trial->session->timeout_ms);
	/* Nothing tells the responder when a plain WRITE has landed. */
	bool may_be_late = step->operation->opcode == IBV_WR_RDMA_WRITE;
	int wrong, first = 0;

	while ((wrong = count_wrong(trial, step->size * step->count, &first)) &&
	       may_be_late && now_us() < deadline)
		poll(NULL, 0, 1);
	if (wrong)
		end_trial(trial, FAILED, "wrong bytes: %d, from offset %d",
			  wrong, first);
}

/* Returns once both ends are ready, and then the requests have completed. */
static bool run_requests(struct trial *trial, const struct step *step)
{
	if (!agree(trial))
		return false;
	if (step->requester == trial->session->me)
		make_requests(trial, step);
	return agree(trial);
}

bool take_transfer_step(struct trial *trial, const struct step *step)
{
	bool requests = step->requester == trial->session->me;
	bool reads = step->operation->opcode == IBV_WR_RDMA_READ;
	bool receives = !requests && step->operation->takes_receive;
	bool gets_data = requests == reads;

	trial->session->steps_made++;
	fill_buffer(trial, step->size * step->count, gets_data);
	if (receives)
		post_receives(trial, step);
	if (!run_requests(trial, step))
		return false;
	if (gets_data && (!receives || await_receives(trial, step)))
		compare_bytes(trial, step);
	return agree(trial);
}

bool take_atomic_step(struct trial *trial, const struct step *step,
		      uint64_t before, uint64_t after)
{
	bool requests = step->requester == trial->session->me;
	unsigned long long word = requests ? ~before : before;
	unsigned long long wanted = requests ? before : after;

	fill_buffer(trial, sizeof(word), true);
	memcpy(data_of(trial), &word, sizeof(word));
	if (!run_requests(trial, step))
		return false;
	memcpy(&word, data_of(trial), sizeof(word));
	if (word != wanted)
		end_trial(trial, FAILED, "the %s is 0x%016llx, not 0x%016llx",
			  requests ? "result" : "target", word, wanted);
	/* With the word as a transfer would leave it, only the guards count. */
	for (size_t i = 0; i < sizeof(word); i++)
		data_of(trial)[i] = pattern_at(trial, i);
	if (word == wanted)
		compare_bytes(trial, step);
	return agree(trial);
}

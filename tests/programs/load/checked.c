// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The mode --checked: a round moves one message on each QP, and compares what
 * arrived. The QPs then stay, to be looked at, until SIGUSR1 starts another.
 */

#include <signal.h>
#include <unistd.h>

#include "load.h"

/* Differs from the other flows' messages, and from the last round's. */
static void write_pattern(const struct flow *flow, uint32_t round)
{
	const struct end *source = flow_reads(flow) ? &flow->responder :
						      &flow->requester;
	uint32_t state = round * load.count + (flow - load.flows);

	for (long i = 0; i < flow->size; i++) {
		state = state * 69069 + 1;
		source->buffer[i] = (state >> 24) + round;
	}
}

static void check_flow(const struct flow *flow)
{
	uint32_t qpn = flow->requester.qp->qp_num;

	if (flow->status)
		errx(1, "QP %u: %s", qpn, ibv_wc_status_str(flow->status));
	if (memcmp(flow->requester.buffer, flow->responder.buffer, flow->size))
		errx(1, "QP %u: the data differ", qpn);
}

static long checked_round(uint32_t round)
{
	long us;

	for (int i = 0; i < load.count; i++)
		write_pattern(&load.flows[i], round);
	us = run_one_message_each();
	for (int i = 0; i < load.count; i++)
		check_flow(&load.flows[i]);
	return us;
}

void run_checked(void)
{
	sigset_t again;

	sigemptyset(&again);
	sigaddset(&again, SIGUSR1);
	sigprocmask(SIG_BLOCK, &again, NULL);
	for (uint32_t round = 1;; round++) {
		printf("round %u of pid %d took %ld us\n", round, getpid(),
		       checked_round(round));
		fflush(stdout);
		while (sigwaitinfo(&again, NULL) < 0)
			;
	}
}

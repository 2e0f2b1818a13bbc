/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A QP has one runner: whoever has work for it and finds it free, be that the
 * doorbell's caller, the receive softirq or its timer. Anyone else leaves word
 * and goes. After one pass's budget a worker takes over.
 */
#ifndef SROCE_TRANSPORT_RUNNER_H
#define SROCE_TRANSPORT_RUNNER_H

#include "../mem/cursor.h"
#include "../net/tx.h"
#include "qp.h"

/* What lasts for one turn of the runner, on its stack. */
struct sroce_pass {
	struct sroce_qp *qp;
	struct sroce_cursor cursor;
	struct sroce_tx tx;
	struct sroce_visitor *visitor; /* see same_host.h */
	u32 budget; /* packets that the current step may still send */
	s32 allowance; /* the bytes that its rate lets it send */
	bool unfinished; /* a step ran out of budget */
	bool paced; /* or of its allowance */
	bool out_of_memory;
	bool sq_drained;
};

/* receive.c. The step returns whether it has seen all that has come. */
bool sroce_receive_step(struct sroce_pass *pass);

void sroce_runner_init(struct sroce_qp *qp);
/* When this returns, the runner is not running and will not run again. */
void sroce_runner_stop(struct sroce_qp *qp);

/* A process has posted work, and lends its CPU. */
void sroce_runner_doorbell(struct sroce_qp *qp);
/* Takes the skb. In softirq context, under RCU. */
void sroce_runner_receive(struct sroce_qp *qp, struct sk_buff *skb);

/* For schedule.c: in softirq context, and the other two in a worker. */
void sroce_runner_timer(struct sroce_qp *qp);
void sroce_runner_run(struct sroce_qp *qp);
void sroce_runner_resolve_fault(struct sroce_qp *qp);

/* Take the QP from its runner, to change it. From process context. */
void sroce_runner_pause(struct sroce_qp *qp) __acquires(&qp->lock)
	__acquires(RCU);
void sroce_runner_resume(struct sroce_qp *qp) __releases(&qp->lock)
	__releases(RCU);

/* Between those two: have a pass run when the QP is resumed. */
void sroce_runner_want_pass(struct sroce_qp *qp);

/* A runner takes the lock of a second QP, which may be dead, or its own. */
bool sroce_runner_enter_peer(struct sroce_qp *qp, struct sroce_qp *peer);
void sroce_runner_leave_peer(struct sroce_qp *qp, struct sroce_qp *peer);

/* Takes one packet's worth from the step's budget, if any is left. */
static inline bool sroce_pass_spend(struct sroce_pass *pass)
{
	if (!pass->budget) {
		pass->unfinished = true;
		return false;
	}
	pass->budget--;
	return true;
}

static inline s32 sroce_packet_cost(const struct sroce_packet *pkt)
{
	return pkt->payload_len + SROCE_PACKET_OVERHEAD;
}

/* Whether a pause follows this packet. */
static inline bool sroce_pass_ends_with(const struct sroce_pass *pass,
					const struct sroce_packet *pkt)
{
	return pass->allowance <= sroce_packet_cost(pkt);
}

/*
 * sroce_tx_start() within the budget, the rate and the local queue. After a
 * refusal the runner comes back by itself when there is reason to.
 */
static inline bool sroce_pass_start_packet(struct sroce_pass *pass,
					   const struct sroce_packet *pkt,
					   enum sroce_tx_style style)
{
	if (pass->allowance <= 0) {
		pass->paced = true;
		return false;
	}
	if (!sroce_pass_spend(pass))
		return false;
	if (!sroce_flow_has_room(pass->tx.flow) &&
	    !sroce_qp_never_waits(pass->qp) && sroce_flow_wait(pass->tx.flow))
		return false;
	if (!sroce_tx_start(&pass->tx, pkt, style)) {
		pass->out_of_memory = true;
		return false;
	}
	pass->allowance -= sroce_packet_cost(pkt);
	return true;
}

#endif

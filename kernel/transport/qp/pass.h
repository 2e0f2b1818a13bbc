/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A pass is one turn of a QP's runner: receive, review, send. It holds qp->lock
 * and an RCU read lock, with softirqs off, and lives on the runner's stack.
 *
 * The vector registers are held from a batch's first packet to its flush, and
 * while a received skb is read if the CPU lacks a fast "rep movsb". Completion
 * and event handlers may be called meanwhile, and find irq_fpu_usable() false.
 */
#ifndef SROCE_QP_PASS_H
#define SROCE_QP_PASS_H

#include "../../mem/cursor.h"
#include "../../net/tx.h"
#include "qp.h"

/*
 * In loopback, the other QP's side of the copy, which stands in for a packet's
 * payload. Its pass's cursor is at the bytes.
 */
struct sroce_loopback_peer {
	struct sroce_pass *pass;
	struct sroce_pass *runner; /* the requester's, on either side */
	const u8 *inline_data; /* stands in for the cursor */
	enum sroce_crc_engine engine;
	u32 len; /* of the whole copy, which nothing can interrupt */
	struct sroce_pager *source; /* the last device that the copy has read */
	bool timed; /* the copy has measured that one's speed */
};

struct sroce_pass {
	struct sroce_qp *qp;
	struct sroce_cursor cursor;
	struct sroce_tx tx;
	struct sroce_loopback_peer *peer; /* NULL for packets */
	u32 budget; /* packets that the current step may still send */
	s32 allowance; /* the bytes that its rate lets it send */
	s32 burst; /* the bytes that the window's pacer lets the requester send */
	bool burst_spent;
	bool unfinished; /* a step ran out of budget */
	bool paced; /* or of its allowance */
	bool blocked; /* the latest step has to wait for the local queue */
	bool out_of_memory;
	bool sq_drained;
	/* A device's memory is too slow to be budgeted in packets. */
	u64 deadline; /* 0 until some has been touched */
	bool overdue;
};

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

/* Whether the pacer makes the QP wait after this packet. */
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
	if (!sroce_turn_spend(&pass->qp->flow.turn, sroce_packet_cost(pkt))) {
		pass->blocked = true;
		return false;
	}
	if (!sroce_tx_start(&pass->tx, pkt, style)) {
		pass->out_of_memory = true;
		return false;
	}
	pass->allowance -= sroce_packet_cost(pkt);
	return true;
}

/*
 * How many packets with @len bytes of payload sroce_pass_start_packet() would
 * surely allow, leaving out one that the pass would end with.
 */
static inline u32 sroce_pass_room(const struct sroce_pass *pass, u32 len)
{
	s32 bytes = min(pass->allowance, pass->qp->flow.turn.credit);

	if (bytes <= 0)
		return 0;
	return min(pass->budget, (bytes - 1) / (len + SROCE_PACKET_OVERHEAD));
}

/* Pays for so many of them. */
static inline void sroce_pass_charge(struct sroce_pass *pass, u32 len,
				     u32 packets)
{
	u32 bytes = packets * (len + SROCE_PACKET_OVERHEAD);

	pass->budget -= packets;
	pass->allowance -= bytes;
	sroce_turn_spend_credit(&pass->qp->flow.turn, bytes);
}

/* A packet that needs no turn, and keeps its place behind those before it. */
static inline bool sroce_pass_start_control(struct sroce_pass *pass,
					    const struct sroce_packet *pkt)
{
	if (sroce_tx_start(&pass->tx, pkt,
			   SROCE_TX_CONTROL | SROCE_TX_IN_ORDER))
		return true;
	pass->out_of_memory = true;
	return false;
}

/* What the pass sends next has this source port. */
static inline void sroce_pass_use_port(struct sroce_pass *pass, u16 port)
{
	if (port == pass->qp->flow.path.udp_port)
		return;
	sroce_tx_flush(&pass->tx);
	sroce_flow_set_port(&pass->qp->flow, port);
}

#endif

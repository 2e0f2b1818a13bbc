// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* When a SACK is due, and what it says. */

#include "ack.h"
#include "busy.h"
#include "resources.h"
#include "sack.h"

static void make_due(struct sroce_responder *resp, u32 seen_psn)
{
	struct sroce_sack_state *sack = &resp->sack;

	sack->seen_psn = sack->due ? sroce_psn_max(sack->seen_psn, seen_psn) :
				     seen_psn;
	sack->due = true;
}

/* One that only follows the highest is no news, unless it asks for an ACK. */
void sroce_sack_on_early(struct sroce_responder *resp,
			 const struct sroce_packet *pkt, u32 psn)
{
	if (pkt->ack_request ||
	    psn != sroce_psn_set_end(&resp->ooo.held, resp->epsn))
		make_due(resp, psn + 1);
}

void sroce_sack_on_duplicate(struct sroce_responder *resp)
{
	resp->sack.duplicates++;
	make_due(resp, sroce_resources_first_unanswered(resp));
}

void sroce_sack_receive_poll(struct sroce_qp *qp, struct sroce_rx *rx,
			     const struct sroce_packet *pkt)
{
	struct sroce_responder *resp = &qp->resp;
	u8 bytes[SROCE_POLL_LEN];

	lockdep_assert_held(&qp->lock);
	sroce_rx_read_start(rx, pkt, bytes, sizeof(bytes));
	if (!sroce_poll_parse(&resp->sack.poll, bytes, pkt->payload_len)) {
		sroce_qp_count(qp, malformed_packets);
		return;
	}
	if (qp->peer.multipath)
		resp->peer_port = sroce_skb_source_port(rx->skb);
	resp->sack.polled = true;
	make_due(resp, sroce_resources_first_unanswered(resp));
}

/* The lowest ranges, as many as one packet can tell. */
static u32 count_ranges(const struct sroce_qp *qp)
{
	const struct sroce_psn_set *held = &qp->resp.ooo.held;
	u32 room = min_t(u32, sroce_qp_mtu(qp), SROCE_MAX_SACK_LEN) -
		   SROCE_SACK_LEN;
	u32 most = min_t(u32, held->count, room / SROCE_SACK_RANGE_LEN);
	u32 base = qp->resp.epsn, count;

	for (count = 0;
	     count < most && sroce_sack_range_fits(held->ranges[count], base);
	     count++)
		base = held->ranges[count].end;
	return count;
}

static struct sroce_sack describe_sack(const struct sroce_qp *qp)
{
	const struct sroce_responder *resp = &qp->resp;
	const struct sroce_sack_state *state = &resp->sack;
	struct sroce_sack sack = {
		.serial = state->serial + 1,
		.seen_psn = sroce_psn_set_end(
			&resp->ooo.held,
			sroce_resources_first_unanswered(resp)),
		.duplicates = state->duplicates,
		.ranges = count_ranges(qp),
	};

	if (state->due)
		sack.seen_psn = sroce_psn_max(sack.seen_psn, state->seen_psn);
	if (sack.ranges != resp->ooo.held.count)
		sack.flags |= SROCE_SACK_TRUNCATED;
	if (resp->rnr_nak_sent)
		sack.flags |= SROCE_SACK_NOT_READY;
	if (state->polled) {
		sack.flags |= SROCE_SACK_POLLED;
		sack.poll = state->poll;
	}
	return sack;
}

static bool send_sack(struct sroce_pass *pass)
{
	struct sroce_qp *qp = pass->qp;
	const struct sroce_psn_range *ranges = qp->resp.ooo.held.ranges;
	struct sroce_sack sack = describe_sack(qp);
	struct sroce_packet pkt = {
		.opcode = SROCE_SACK,
		.qpn = qp->attr.dest_qpn,
		.psn = qp->resp.epsn,
		.payload_len =
			SROCE_SACK_LEN + sack.ranges * SROCE_SACK_RANGE_LEN,
	};
	u8 *next;
	u32 i;

	if (!sroce_pass_start_control(pass, &pkt))
		return false;
	sroce_sack_build(&sack, pass->tx.end);
	next = pass->tx.end + SROCE_SACK_LEN;
	for (i = 0; i < sack.ranges; i++, next += SROCE_SACK_RANGE_LEN)
		sroce_sack_range_build(ranges[i],
				       i ? ranges[i - 1].end : pkt.psn, next);
	sroce_tx_appended(&pass->tx, pkt.payload_len);
	sroce_tx_finish(&pass->tx);
	qp->resp.sack.serial = sack.serial;
	sroce_qp_count(qp, sacks_sent);
	return true;
}

void sroce_sack_send(struct sroce_pass *pass)
{
	struct sroce_responder *resp = &pass->qp->resp;

	/* The packet that waits for a page would seem to be lost. */
	if (sroce_qp_is_paging(pass->qp))
		return;
	if (!resp->failed) {
		sroce_psn_set_remove_before(&resp->ooo.held, resp->epsn);
		if (!send_sack(pass))
			return;
		/* It stands in for an ACK, but not for a NAK. */
		if (!resp->rnr_nak_sent)
			sroce_ack_done(resp);
		sroce_busy_end(resp);
	}
	resp->sack.due = false;
	resp->sack.polled = false;
}

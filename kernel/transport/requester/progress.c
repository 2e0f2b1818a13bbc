// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Tells cc/ and the scoreboard what has arrived. */

#include "progress.h"

bool sroce_progress_has_arrived(const struct sroce_requester *req, u32 psn,
				bool response)
{
	if (response)
		return sroce_psn_before(psn, req->una_psn) ||
		       sroce_psn_set_has(&req->ooo.held, psn);
	return sroce_psn_before(psn, req->peer_epsn) ||
	       sroce_psn_set_has(&req->scoreboard.held, psn);
}

void sroce_progress_sample_rtt(struct sroce_requester *req, u64 sent_at,
			       bool exact)
{
	if (sroce_rtt_sample(&req->rtt, sent_at, sroce_now(), exact))
		sroce_cwnd_on_new_path(&req->cwnd);
	sroce_timers_on_rtt_sample(&req->timers);
	if (!sroce_cwnd_on_rtt(&req->cwnd, &req->rtt))
		return;
	if (sroce_cwnd_wants_min_rtt(&req->cwnd) && !req->rtt.draining)
		sroce_rtt_measure_min(&req->rtt);
	sroce_scoreboard_on_round(&req->scoreboard, req->rtt.srtt);
}

void sroce_progress_sample_timed(struct sroce_requester *req)
{
	bool draining = req->rtt.draining;

	sroce_progress_sample_rtt(req, req->rtt.timed_at, true);
	/* The packets since the last AckReq may fill so small a window. */
	req->poll_due |= req->rtt.draining && !draining;
	sroce_rtt_stop_timing(&req->rtt);
}

void sroce_progress_on_duplicates(struct sroce_qp *qp, u32 packets)
{
	if (sroce_scoreboard_on_duplicate(&qp->req.scoreboard))
		sroce_cwnd_on_spurious(&qp->req.cwnd, packets);
}

void sroce_progress_on_loss(struct sroce_requester *req, u32 sent_at_psn,
			    u32 packets)
{
	struct sroce_cwnd_loss loss = {
		.now = sroce_now(),
		.sent_at_psn = sent_at_psn,
		.next_psn = req->next_psn,
		.packets = packets,
	};

	if (sroce_cwnd_on_loss(&req->cwnd, &req->rtt, &loss))
		sroce_rtt_on_congestion(&req->rtt, loss.now);
}

/* The peer has seen, or never will see, what was sent before @psn. */
static void on_seen(struct sroce_requester *req, u32 psn)
{
	if (psn - req->una_psn > req->next_psn - req->una_psn)
		psn = req->una_psn;
	sroce_scoreboard_on_arrival(&req->scoreboard, req->una_psn, psn,
				    sroce_psn_min(psn, req->peer_epsn));
}

void sroce_progress_on_sack(struct sroce_qp *qp, const struct sroce_sack *sack)
{
	struct sroce_requester *req = &qp->req;
	struct sroce_scoreboard *sb = &req->scoreboard;
	s16 duplicates = sack->duplicates - sb->duplicates;

	if (duplicates > 0 || !sb->open)
		sb->duplicates = sack->duplicates;
	if (duplicates > 0)
		sroce_progress_on_duplicates(qp, duplicates);
	on_seen(req, sroce_psn_expand(sack->seen_psn, req->una_psn));
	if (!(sack->flags & SROCE_SACK_POLLED))
		return;
	on_seen(req, sack->poll.next_psn);
	sroce_scoreboard_on_poll(sb, sack->poll.repairs);
	sroce_progress_sample_rtt(req, sack->poll.sent_at, false);
}

/* Packets differ in length, so each is taken to have the mean of the flight. */
void sroce_progress_review(struct sroce_requester *req)
{
	u32 span = req->next_psn - req->una_psn;
	u32 psns = min(req->scoreboard.held.psns + req->ooo.held.psns, span);
	u32 arrived = psns ? div_u64((u64)req->in_flight * psns, span) : 0;

	if (arrived > req->arrived) {
		sroce_cwnd_on_delivery(&req->cwnd, req->una_psn,
				       arrived - req->arrived);
		sroce_timers_restart_probe(&req->timers);
	}
	req->arrived = arrived;
	if (req->rtt.timed_at &&
	    sroce_progress_has_arrived(req, req->rtt.timed_psn,
				       req->rtt.timing_response))
		sroce_progress_sample_timed(req);
}

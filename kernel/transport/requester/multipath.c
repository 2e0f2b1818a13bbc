// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The lanes in flight, and the ports that have proved good. */

#include "multipath.h"
#include "progress.h"

#define LANES_PER_CWND 32
/* Lanes that are part sent or part arrived make it more than a window's. */
#define MAX_LANES 64
/* While all paths have queues, one lane in so many looks for a path without. */
#define LANES_PER_SEARCH 32

struct lane {
	struct sroce_psn_range range;
	u64 sent_at; /* its last packet */
	u16 port;
	bool responses; /* that packet is one */
};

struct sroce_lanes {
	struct lane lanes[MAX_LANES];
	DECLARE_BITMAP(busy, MAX_LANES); /* those in flight */
	struct lane *filling;
	s32 bytes_left; /* for that one */
	u32 mean_rtt;
	u32 ended;
	u16 good_ports[MAX_LANES]; /* a stack */
	u16 good_count;
	u16 last_good_port; /* 0 if it has failed since */
};

static u16 draw_port(struct sroce_pass *pass)
{
	sroce_tx_flush(&pass->tx);
	sroce_flow_repath(&pass->qp->flow);
	return pass->qp->flow.path.udp_port;
}

static void open_lane(struct sroce_pass *pass, struct sroce_lanes *lanes,
		      u32 index)
{
	const struct sroce_requester *req = &pass->qp->req;

	lanes->filling = &lanes->lanes[index];
	*lanes->filling = (struct lane){
		.range.first = req->next_psn,
		.port = lanes->good_count ?
				lanes->good_ports[--lanes->good_count] :
				draw_port(pass),
	};
	lanes->bytes_left = max(sroce_progress_pipe(req) / LANES_PER_CWND,
				req->cwnd.packet);
}

u32 sroce_multipath_begin(struct sroce_pass *pass)
{
	struct sroce_requester *req = &pass->qp->req;
	struct sroce_lanes *lanes;
	u32 free;

	if (!req->lanes)
		req->lanes = kzalloc(sizeof(*lanes), GFP_ATOMIC | __GFP_NOWARN);
	lanes = req->lanes;
	if (!lanes)
		return U32_MAX;
	free = find_first_zero_bit(lanes->busy, MAX_LANES);
	if (lanes->bytes_left <= 0 && free < MAX_LANES)
		open_lane(pass, lanes, free);
	sroce_pass_use_port(pass, lanes->filling->port);
	return lanes->bytes_left > 0 ? lanes->bytes_left : U32_MAX;
}

void sroce_multipath_sent(struct sroce_requester *req, u32 bytes,
			  bool responses)
{
	struct sroce_lanes *lanes = req->lanes;
	struct lane *lane = lanes->filling;

	__set_bit(lane - lanes->lanes, lanes->busy);
	lane->range.end = req->next_psn;
	lane->responses = responses;
	lane->sent_at = sroce_now();
	lanes->bytes_left = max_t(s32, lanes->bytes_left - bytes, 0);
}

static void end_lane(struct sroce_lanes *lanes, u32 index)
{
	__clear_bit(index, lanes->busy);
	if (lanes->filling == &lanes->lanes[index])
		lanes->bytes_left = 0;
}

void sroce_multipath_before_repair(struct sroce_pass *pass,
				   struct sroce_psn_range lost)
{
	struct sroce_requester *req = &pass->qp->req;
	struct sroce_lanes *lanes = req->lanes;
	u32 index;

	if (!lanes)
		return;
	for_each_set_bit(index, lanes->busy, MAX_LANES) {
		const struct lane *lane = &lanes->lanes[index];

		if (!sroce_psn_before(lane->range.first, lost.end) ||
		    !sroce_psn_before(lost.first, lane->range.end))
			continue;
		if (lane->port == lanes->last_good_port)
			lanes->last_good_port = 0;
		end_lane(lanes, index);
	}
	/* After a silence, no port is known to work. */
	if (req->probe_due)
		lanes->last_good_port = 0;
	sroce_pass_use_port(pass, lanes->last_good_port ?: draw_port(pass));
}

static bool is_worth_keeping(struct sroce_lanes *lanes, u32 rtt, u32 empty_rtt)
{
	u32 mean = lanes->mean_rtt ?: rtt;

	lanes->mean_rtt = mean + rtt / LANES_PER_CWND - mean / LANES_PER_CWND;
	return rtt <= empty_rtt ||
	       (rtt <= mean + mean / 2 && ++lanes->ended % LANES_PER_SEARCH);
}

void sroce_multipath_review(struct sroce_requester *req)
{
	struct sroce_lanes *lanes = req->lanes;
	u64 now = sroce_now();
	u32 index;

	for_each_set_bit(index, lanes->busy, MAX_LANES) {
		const struct lane *lane = &lanes->lanes[index];

		if (!sroce_progress_has_arrived(req, lane->range.end - 1,
						lane->responses))
			continue;
		end_lane(lanes, index);
		if (!is_worth_keeping(lanes,
				      min_t(u64, now - lane->sent_at,
					    NSEC_PER_SEC),
				      sroce_rtt_empty(&req->rtt)))
			continue;
		lanes->last_good_port = lane->port;
		if (lanes->good_count < MAX_LANES)
			lanes->good_ports[lanes->good_count++] = lane->port;
	}
}

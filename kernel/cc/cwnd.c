// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* How the congestion window grows, and what it makes of losses and marks. */

#include "cwnd.h"

#define MIN_PACKETS 2
/* After slow start, a window on an empty path grows by a part in this. */
#define GROWTH_DIVISOR 16

/* A queue is an RTT of 1.5 min_rtt or more, so 70% still fills the path. */
#define AFTER_LOSS_PERCENT 70
#define AFTER_MARK_PERCENT 80
#define AFTER_TIMEOUT_PERCENT 25

/* The delivery rate is measured over so many round trips. */
#define METERED_RTTS 8
/* Under random loss, a window above so many times the BDP shrinks. */
#define MAX_BDPS 4

void sroce_cwnd_restart(struct sroce_cwnd *cwnd)
{
	cwnd->size = SROCE_INITIAL_CWND;
	cwnd->credit = 0;
	cwnd->slow_start = true;
}

void sroce_cwnd_init(struct sroce_cwnd *cwnd, u32 packet, u32 first_psn)
{
	*cwnd = (struct sroce_cwnd){
		.packet = packet,
		.recover_psn = first_psn,
	};
	sroce_cwnd_restart(cwnd);
}

void sroce_cwnd_grow(struct sroce_cwnd *cwnd, const struct sroce_rtt *rtt,
		     u32 acked)
{
	u32 growth = 0;

	cwnd->credit += acked;
	if (cwnd->credit >= cwnd->size) {
		cwnd->credit = 0;
		growth = cwnd->packet;
	}
	if (!rtt->queue_samples)
		growth += cwnd->slow_start ? acked : acked / GROWTH_DIVISOR;
	cwnd->size = min_t(u32, cwnd->size + growth, SROCE_MAX_CWND);
}

static void cut_cwnd(struct sroce_cwnd *cwnd, u32 to_percent)
{
	cwnd->size =
		max(cwnd->size / 100 * to_percent, MIN_PACKETS * cwnd->packet);
	cwnd->credit = 0;
	cwnd->inflation = 0;
	cwnd->slow_start = false;
}

static void cut_once_per_flight(struct sroce_cwnd *cwnd, u32 una_psn,
				u32 next_psn, u32 to_percent)
{
	if (sroce_psn_before(una_psn, cwnd->recover_psn))
		return;
	cwnd->recover_psn = next_psn;
	cwnd->prior_size = cwnd->size;
	cut_cwnd(cwnd, to_percent);
}

/*
 * No ACK moves until the lost packet has been resent, and the path would stand
 * idle for that round trip. So inflate the window by the bandwidth-delay
 * product (BDP).
 *
 * Where random losses set the pace, no queue forms to stop the window's growth.
 * So the BDP is also what bounds the window here.
 */
static void inflate_by_bdp(struct sroce_cwnd *cwnd, const struct sroce_rtt *rtt,
			   u64 now)
{
	u32 bdp, most;

	if (!rtt->srtt)
		return;
	sroce_meter_add(&cwnd->delivered, now, METERED_RTTS * (u64)rtt->srtt,
			0);
	bdp = min_t(u64, cwnd->size,
		    sroce_bytes_in(rtt->min_rtt, cwnd->delivered.last_rate));
	if (bdp && cwnd->size > max_t(u32, MAX_BDPS * bdp, SROCE_INITIAL_CWND))
		cwnd->size -= cwnd->size / GROWTH_DIVISOR;
	most = min(2 * cwnd->size, SROCE_MAX_CWND - cwnd->size);
	cwnd->inflation = min(cwnd->inflation + bdp + bdp / 4, most);
}

/* Slow start fills a queue so fast that one sample has to do. */
static bool queue_explains_loss(const struct sroce_cwnd *cwnd,
				const struct sroce_rtt *rtt)
{
	return rtt->queue_samples >=
	       (cwnd->slow_start ? 1 : SROCE_STANDING_QUEUE_SAMPLES);
}

void sroce_cwnd_on_loss(struct sroce_cwnd *cwnd, const struct sroce_rtt *rtt,
			const struct sroce_cwnd_loss *loss)
{
	cwnd->prior_size = 0;
	if (loss->burst || queue_explains_loss(cwnd, rtt))
		cut_once_per_flight(cwnd, loss->una_psn, loss->next_psn,
				    AFTER_LOSS_PERCENT);
	else if (loss->peer_buffers)
		inflate_by_bdp(cwnd, rtt, loss->now);
	cwnd->slow_start = false;
}

void sroce_cwnd_on_timeout(struct sroce_cwnd *cwnd)
{
	cwnd->prior_size = 0;
	cut_cwnd(cwnd, AFTER_TIMEOUT_PERCENT);
}

/* It cuts nothing, and its being spurious must not undo an earlier cut. */
void sroce_cwnd_on_probe(struct sroce_cwnd *cwnd)
{
	cwnd->prior_size = 0;
}

void sroce_cwnd_undo(struct sroce_cwnd *cwnd)
{
	cwnd->size = max(cwnd->size, cwnd->prior_size);
}

void sroce_cwnd_on_mark(struct sroce_cwnd *cwnd, u32 una_psn, u32 next_psn)
{
	cut_once_per_flight(cwnd, una_psn, next_psn, AFTER_MARK_PERCENT);
}

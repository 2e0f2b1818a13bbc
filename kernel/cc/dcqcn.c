// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The reaction point's equations (Zhu et al., SIGCOMM 2015, section 3.1). */

#include <linux/math.h>

#include "dcqcn.h"
#include "rtt.h"

#define KBPS(mbps) ((mbps) * 1000U)
#define NS(us) ((us) * 1000ULL)

/* A slow flow's rate is measured over the time that so many take. */
#define METERED_PACKETS 2
/* At the paper's line rate, its byte counter steps once in so many periods. */
#define PERIODS_PER_BYTE_STEP 36
/* After so many with no CNP, a flow that is far below its limit is let go. */
#define QUIET_PERIODS 256
/* So is one that has sent nothing for this long, however long its periods. */
#define IDLE_NS 1000000000

/* These bound a step by the flow's rate: see largest_step(). */
#define HYPER_DIVISOR 64
#define RATE_DIVISOR 32768
#define ROOT_DIVISOR 96
#define MAX_STRETCH 1024

/* See make_up_for_distance() and shorten_periods(). */
#define FAR_NS 2000000
#define FAR_DIVISOR 8
#define SELDOM_DIVISOR 5
#define FEEDBACK_DECAY 16

/* See alpha_period(). */
#define ALPHA_PACKETS 4

static u64 stretch_period(const struct sroce_dcqcn *rp,
			  const struct sroce_dcqcn_input *in, u32 us)
{
	return max_t(u64, NS(us), rp->rate ? rp->feedback : in->rtt);
}

static u64 step_period(const struct sroce_dcqcn *rp,
		       const struct sroce_dcqcn_input *in)
{
	return stretch_period(rp, in, in->params->rp_time_reset);
}

/*
 * Alpha is the share of its periods that bring a CNP. A round trip of many
 * packets nearly always brings one, so alpha would be high however few were
 * marked, and DCTCP, which counts the marks, would take the port.
 */
static u64 alpha_period(const struct sroce_dcqcn *rp,
			const struct sroce_dcqcn_input *in)
{
	u64 packets = sroce_time_to_send(ALPHA_PACKETS * in->packet, rp->rate);

	return max(NS(in->params->rp_dce_tcp_rtt),
		   min_t(u64, packets, rp->feedback));
}

/*
 * Periods follow the RTT at the last CNPs. Once that queue has gone they
 * shorten, but only slowly, or flows would rush to fill it again.
 */
static void shorten_periods(struct sroce_dcqcn *rp,
			    const struct sroce_dcqcn_input *in)
{
	u32 least = max_t(u32, in->rtt, FAR_NS);

	if (rp->feedback > least &&
	    in->rtt <= sroce_rtt_with_burst(in->min_rtt))
		rp->feedback -= (rp->feedback - least) / FEEDBACK_DECAY;
}

static u64 meter_interval(const struct sroce_dcqcn *rp,
			  const struct sroce_dcqcn_input *in)
{
	if (!rp->rate)
		return step_period(rp, in);
	return max(step_period(rp, in),
		   sroce_time_to_send(METERED_PACKETS * in->packet, rp->rate));
}

u32 sroce_dcqcn_sending_rate(const struct sroce_dcqcn *rp,
			     const struct sroce_dcqcn_input *in)
{
	return sroce_meter_read(&rp->meter, in->now, meter_interval(rp, in));
}

static u32 decay_alpha(u32 alpha, const struct sroce_cc_params *params)
{
	return (u64)alpha * params->rp_dce_tcp_g / SROCE_CC_ONE;
}

/*
 * A low rate may mean many flows, and fixed steps from all of them outweigh
 * any marking short of total. So steps start small, and grow for as long as no
 * CNP comes. The root favours the slower of two flows, which evens them out.
 * The bound is one of time, so it loosens as the period is stretched.
 */
static u64 largest_step(const struct sroce_dcqcn *rp,
			const struct sroce_dcqcn_input *in, bool hyper)
{
	u64 stretch = min_t(u64,
			    div64_u64(step_period(rp, in),
				      NS(in->params->rp_time_reset)),
			    MAX_STRETCH);
	u64 steps = rp->time_steps * stretch * stretch;

	if (hyper)
		return rp->rate / HYPER_DIVISOR;
	return max(div_u64(steps * rp->rate, RATE_DIVISOR),
		   div_u64(steps * int_sqrt(rp->rate), ROOT_DIVISOR));
}

/*
 * A flow's steps shrink with its RTT, and come as much more seldom. Beyond this
 * RTT they are enlarged, or nearer flows would take the whole port. The shrinking
 * is undone in full. The longer wait is made up for only in part, because a far
 * flow is also cut less often.
 */
static u64 make_up_for_distance(const struct sroce_dcqcn *rp,
				const struct sroce_dcqcn_input *in, u64 step)
{
	u64 fair;

	if (in->min_rtt <= FAR_NS)
		return step;
	fair = div_u64(step * in->min_rtt, FAR_NS);
	fair += div_u64(fair * (in->min_rtt - FAR_NS), SELDOM_DIVISOR * FAR_NS);
	return max(step, min_t(u64, fair, rp->rate / FAR_DIVISOR));
}

/*
 * Fast recovery, additive increase or hyper increase. Fast recovery is not
 * stretched: a flow that waited five round trips with no mark would never grow.
 */
static void increase_rate(struct sroce_dcqcn *rp,
			  const struct sroce_dcqcn_input *in)
{
	const struct sroce_cc_params *params = in->params;
	u32 fewer = min(rp->time_steps, rp->byte_steps);
	u32 threshold = params->rp_threshold;
	u64 step = 0;

	if (fewer > threshold)
		step = (u64)KBPS(params->rp_hai_rate) *
		       min(fewer - threshold, 16U);
	else if (rp->byte_steps >= threshold ||
		 rp->time_steps * step_period(rp, in) >=
			 threshold * NS(params->rp_time_reset))
		step = KBPS(params->rp_ai_rate);
	if (step) {
		step = div64_u64(step * NS(params->rp_time_reset),
				 step_period(rp, in));
		step = min_t(u64, step,
			     largest_step(rp, in, fewer > threshold));
		step = max(make_up_for_distance(rp, in, step), 1ULL);
	}

	rp->target = min_t(u64, rp->target + step, U32_MAX);
	rp->rate = ((u64)rp->target + rp->rate + 1) / 2;
}

/* How many periods have passed since *@since, which is moved past them. */
static u32 elapsed_periods(u64 *since, u64 now, u64 length)
{
	u64 periods;

	if (now - *since < length)
		return 0;
	periods = div64_u64(now - *since, length);
	*since += periods * length;
	return min_t(u64, periods, QUIET_PERIODS);
}

static void run_due_periods(struct sroce_dcqcn *rp,
			    const struct sroce_dcqcn_input *in)
{
	const struct sroce_cc_params *params = in->params;
	u32 n;

	if (in->now - rp->increased_at > step_period(rp, in) + IDLE_NS) {
		rp->rate = 0;
		return;
	}
	n = elapsed_periods(&rp->alpha_at, in->now, alpha_period(rp, in));
	while (n--)
		rp->alpha = decay_alpha(rp->alpha, params);

	n = elapsed_periods(&rp->increased_at, in->now, step_period(rp, in));
	while (n--) {
		rp->time_steps = min_t(u32, rp->time_steps + 1, QUIET_PERIODS);
		increase_rate(rp, in);
		shorten_periods(rp, in);
	}
	if (rp->time_steps == QUIET_PERIODS &&
	    rp->rate / 2 > sroce_dcqcn_sending_rate(rp, in))
		rp->rate = 0;
}

void sroce_dcqcn_sent(struct sroce_dcqcn *rp,
		      const struct sroce_dcqcn_input *in, u32 bytes)
{
	u64 length = step_period(rp, in);

	sroce_meter_add(&rp->meter, in->now, meter_interval(rp, in), bytes);
	if (!rp->rate)
		return;

	rp->bytes += bytes;
	if (rp->bytes >=
	    min(in->params->rp_byte_reset * 64ULL,
		PERIODS_PER_BYTE_STEP * sroce_bytes_in(length, rp->rate))) {
		rp->bytes = 0;
		rp->byte_steps++;
		increase_rate(rp, in);
	}
	run_due_periods(rp, in);
}

/* A cut must be felt, so it starts from what the flow is really sending. */
static u32 rate_to_cut(const struct sroce_dcqcn *rp,
		       const struct sroce_dcqcn_input *in)
{
	u32 first = in->params->rp_rate_to_set_on_first_cnp;
	u64 sending = max(sroce_dcqcn_sending_rate(rp, in),
			  sroce_rate_of(METERED_PACKETS * in->packet,
					meter_interval(rp, in)));

	if (!rp->rate)
		return first ? KBPS(first) : sending;
	return clamp_t(u64, sending + sending / 2, rp->rate / 4, rp->rate);
}

static void cut_rate(struct sroce_dcqcn *rp, const struct sroce_dcqcn_input *in)
{
	const struct sroce_cc_params *params = in->params;
	u64 rate = rate_to_cut(rp, in), cut;

	if (!rp->rate || params->rp_clamp_tgt_rate || rp->time_steps ||
	    rp->byte_steps)
		rp->target = rate;
	cut = (rate * rp->alpha / (SROCE_ALPHA_ONE / SROCE_CC_ONE)) >>
	      params->rp_gd;
	rate = max(rate - cut, div_u64(rate * params->rp_min_dec_fac, 100));
	rp->rate = max_t(u64, rate, KBPS(params->rp_min_rate));
	rp->target = max(rp->target, rp->rate);

	rp->time_steps = 0;
	rp->byte_steps = 0;
	rp->bytes = 0;
	rp->cut_at = in->now;
	rp->increased_at = in->now;
}

void sroce_dcqcn_cnp(struct sroce_dcqcn *rp, const struct sroce_dcqcn_input *in)
{
	const struct sroce_cc_params *params = in->params;

	if (rp->rate)
		run_due_periods(rp, in);
	if (!rp->rate || in->rtt > rp->feedback)
		rp->feedback = in->rtt;
	else
		rp->feedback += in->rtt / 4 - rp->feedback / 4;
	if (!rp->rate)
		rp->alpha = params->rp_initial_alpha_value *
			    (SROCE_ALPHA_ONE / SROCE_CC_ONE);
	if (!rp->rate ||
	    in->now - rp->cut_at >=
		    stretch_period(rp, in,
				   params->rp_rate_reduce_monitor_period))
		cut_rate(rp, in);
	rp->alpha = SROCE_ALPHA_ONE -
		    decay_alpha(SROCE_ALPHA_ONE - rp->alpha, params);
	rp->alpha_at = in->now;
}

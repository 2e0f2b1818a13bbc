// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Answers marks with CNPs, and CNPs with a lower rate. This is the outline of
 * DCQCN (Zhu et al., SIGCOMM 2015), with one timer and no byte counter.
 */

#include "qp.h"

#define CNP_INTERVAL_NS (50 * NSEC_PER_USEC)
#define PERIOD_NS (55 * NSEC_PER_USEC)
#define FAST_RECOVERY_PERIODS 5
/* The paper adds 40 Mb/s on a line of 40 Gb/s. */
#define STEPS_TO_LINE_RATE 1000
#define MIN_RATE_MBPS 10U
#define ALPHA_ONE 65536
#define ALPHA_GAIN_SHIFT 8

void nic_dcqcn_marked(struct nic_qp *qp)
{
	if (vnet.now < qp->dcqcn.next_cnp_at)
		return;
	qp->dcqcn.cnp_owed = true;
	qp->dcqcn.next_cnp_at = vnet.now + CNP_INTERVAL_NS;
}

bool nic_dcqcn_next(struct nic_qp *qp, struct nic_packet *pkt)
{
	if (!qp->dcqcn.cnp_owed)
		return false;
	qp->dcqcn.cnp_owed = false;
	qp->nic->counters.np_cnp_sent++;
	pkt->opcode = NIC_CNP;
	return true;
}

/* Catches up with the periods that have passed with no CNP. */
static void recover(struct nic_dcqcn *cc, u32 line_mbps)
{
	while (cc->rate_mbps && cc->period_began + PERIOD_NS <= vnet.now) {
		cc->period_began += PERIOD_NS;
		cc->alpha -= cc->alpha >> ALPHA_GAIN_SHIFT;
		if (++cc->periods > FAST_RECOVERY_PERIODS)
			cc->target_mbps +=
				DIV_ROUND_UP(line_mbps, STEPS_TO_LINE_RATE);
		cc->rate_mbps =
			DIV_ROUND_UP(cc->rate_mbps + cc->target_mbps, 2);
		if (cc->rate_mbps >= line_mbps)
			cc->rate_mbps = 0;
	}
}

void nic_dcqcn_notified(struct nic_qp *qp)
{
	struct nic_dcqcn *cc = &qp->dcqcn;
	u32 line_mbps = nic_line_mbps(qp->nic), cut;

	qp->nic->counters.rp_cnp_handled++;
	recover(cc, line_mbps);
	cc->target_mbps = cc->rate_mbps ?: line_mbps;
	cut = mul_u32_u32(cc->target_mbps, cc->alpha) / (2 * ALPHA_ONE);
	cc->rate_mbps = max(cc->target_mbps - cut, MIN_RATE_MBPS);
	cc->alpha += (ALPHA_ONE - cc->alpha) >> ALPHA_GAIN_SHIFT;
	cc->periods = 0;
	cc->period_began = vnet.now;
}

bool nic_dcqcn_allows(struct nic_qp *qp)
{
	if (vnet.now >= qp->dcqcn.send_at)
		return true;
	vnet_event_queue(&qp->dcqcn.pacer, qp->dcqcn.send_at - vnet.now);
	return false;
}

void nic_dcqcn_charge(struct nic_qp *qp, u32 bytes)
{
	struct nic_dcqcn *cc = &qp->dcqcn;

	recover(cc, nic_line_mbps(qp->nic));
	if (cc->rate_mbps)
		cc->send_at = vnet.now + bytes * BITS_PER_BYTE * NSEC_PER_USEC /
						 cc->rate_mbps;
}

static void pause_is_over(struct vnet_event *event)
{
	nic_wake(container_of(event, struct nic_qp, dcqcn.pacer)->nic);
}

void nic_dcqcn_init(struct nic_qp *qp)
{
	qp->dcqcn.alpha = ALPHA_ONE;
	vnet_event_init(&qp->dcqcn.pacer, pause_is_over);
}

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * DCQCN's reaction point. It has no timer: the periods that have passed are
 * worked out when the flow next sends.
 *
 * The paper's constants suit 40 Gb/s and a round trip under 55 us, and it
 * knows the line rate. Here the periods are stretched to the round trip, the
 * steps shrink to add the same bytes for each period and to suit the flow's
 * rate, and a flow starts from the rate at which it was seen to send.
 */
#ifndef SROCE_CC_DCQCN_H
#define SROCE_CC_DCQCN_H

#include "params.h"
#include "rate.h"

/* Finer than the parameters' fractions, or small steps would round to none. */
#define SROCE_ALPHA_ONE (1024U * SROCE_CC_ONE)

struct sroce_dcqcn {
	u32 rate; /* 0 while the flow is not limited */
	u32 target;
	u32 alpha;
	u32 feedback; /* the RTT when the path is congested; 0 if unknown */
	u32 time_steps; /* the paper's T and BC */
	u32 byte_steps;
	u64 bytes; /* towards the next of those */
	u64 cut_at;
	u64 increased_at;
	u64 alpha_at;
	struct sroce_meter meter;
};

/* What is known of the flow just now. */
struct sroce_dcqcn_input {
	const struct sroce_cc_params *params;
	u64 now;
	u32 rtt; /* 0 if unknown */
	u32 min_rtt;
	u32 packet; /* the bytes in a full one */
};

void sroce_dcqcn_sent(struct sroce_dcqcn *rp,
		      const struct sroce_dcqcn_input *in, u32 bytes);
void sroce_dcqcn_cnp(struct sroce_dcqcn *rp,
		     const struct sroce_dcqcn_input *in);
u32 sroce_dcqcn_sending_rate(const struct sroce_dcqcn *rp,
			     const struct sroce_dcqcn_input *in);

#endif

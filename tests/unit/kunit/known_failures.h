/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Seeds that fail by the design of loss recovery. Each must fail in the way that
 * is listed, so a change that cures one has to remove it. An entry's first seed
 * is always run, and the others when the range of seeds reaches them.
 */
#ifndef SROCE_TEST_KNOWN_FAILURES_H
#define SROCE_TEST_KNOWN_FAILURES_H

#include <linux/types.h>

#define SEEDS(...) ((const u32[]){ __VA_ARGS__, 0 })

/* What the two sides of a property's traffic are. */
enum pairing {
	NO_NIC,
	NIC_FIRST,
	NIC_SECOND,
};

static const struct known_failure {
	const char *property;
	const char *expectation; /* part of the one that does not hold */
	const u32 *seeds;
	enum pairing pairing;
} known_failures[] = {
	/*
	 * An ACK does not say which copy of a packet it is for. When ACKs for
	 * the originals come in a bunch after a spurious probe, the first looks
	 * like a stall, and the next gives an RTT of microseconds. As the first
	 * sample, that becomes min_rtt, and no retransmission seems spurious
	 * again. So the probe timeout stays far below the real RTT.
	 */
	{ "slow_wire_is_learnt", "BOTH(t, probes) <",
	  SEEDS(41, 85, 99, 359, 361, 514, 523, 525, 566, 728, 795, 821, 859,
		873, 970, 1007, 1064, 1217, 1278, 1454, 1521, 1545, 1751, 1761,
		1882, 1886, 1991, 1992, 2023, 2058, 2136, 2331, 2340, 2423,
		2512, 2650, 2713, 2751, 2777, 2852, 2913, 2919, 2921) },
	/*
	 * A gap gets one NAK. That is lost here, when probes have backed off
	 * beyond the ACK timeout for want of an RTT sample.
	 */
	{ "light_loss_costs_little", "local_ack_timeout_err", SEEDS(703) },
	/*
	 * A NAK names only the first missing PSN. A second gap close behind is
	 * taken for a longer one, and four packets are resent for one.
	 */
	{ "light_loss_of_few_packets", "retransmitted_packets", SEEDS(126) },
	/*
	 * An ACK at the very end of a retransmission is taken for a stall, even
	 * if newer packets are arriving. They are all resent, and it happens
	 * again. Only the first seed has been traced.
	 */
	{ "light_loss_costs_little", "retransmitted_packets",
	  SEEDS(58, 26, 109, 123, 126, 137, 230, 251, 256), NIC_SECOND },
	/*
	 * While it is being learnt that the NIC refuses checksums, every batch
	 * needs a probe. No RTT is sampled, so the probes keep backing off. Only
	 * the first seed has been traced.
	 */
	{ "steady_wire_needs_no_repair", "time_taken(t) <", SEEDS(110),
	  NIC_SECOND },
	{ "light_loss_costs_little", "local_ack_timeout_err",
	  SEEDS(81, 221, 253), NIC_SECOND },
	{},
};

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The congestion window: how many bytes a requester may have in flight.
 *
 * It grows only while it is what holds the sender back. For each window of
 * bytes acknowledged, it gains one packet, and while the RTT shows no queue it
 * also doubles (in slow start, until the first loss or mark) or gains a 16th.
 *
 * It is cut at most once for each flight, by a mark on a READ's responses or by
 * a loss that looks like congestion. A random loss does not cut it. A timeout
 * always does.
 */
#ifndef SROCE_CC_CWND_H
#define SROCE_CC_CWND_H

#include "../wire/psn.h"
#include "rate.h"
#include "rtt.h"

/* A 64 KiB message, with its headers, leaves without waiting for an ACK. */
#define SROCE_INITIAL_CWND (72 * 1024)
#define SROCE_MAX_CWND (4 * 1024 * 1024)

/* Sizes are in bytes. */
struct sroce_cwnd {
	u32 size;
	u32 packet; /* a full one */
	u32 credit; /* acknowledged, towards the next packet of growth */
	u32 inflation; /* beyond the size, until as much is acknowledged */
	u32 prior_size; /* to go back to if the retransmission was spurious */
	u32 recover_psn; /* no new cut until this is acknowledged */
	bool slow_start;
	bool limiting; /* it is what holds the sender back */
	struct sroce_meter delivered; /* counted always, read at losses */
};

struct sroce_cwnd_loss {
	u64 now;
	u32 una_psn;
	u32 next_psn;
	bool burst; /* more went at once than chance explains */
	bool peer_buffers; /* so new packets are of use during the recovery */
};

/* The bytes that may be in flight. */
static inline u32 sroce_cwnd_limit(const struct sroce_cwnd *cwnd)
{
	return cwnd->size + cwnd->inflation;
}

/* Returns the bytes that may still be sent, and notes whether that is none. */
static inline u32 sroce_cwnd_validate(struct sroce_cwnd *cwnd, u32 in_flight)
{
	cwnd->limiting = in_flight >= sroce_cwnd_limit(cwnd);
	return cwnd->limiting ? 0 : sroce_cwnd_limit(cwnd) - in_flight;
}

/* It holds the sender back although it is not full. */
static inline void sroce_cwnd_held_back(struct sroce_cwnd *cwnd)
{
	cwnd->limiting = true;
}

void sroce_cwnd_init(struct sroce_cwnd *cwnd, u32 packet, u32 first_psn);
/* After an idle time. */
void sroce_cwnd_restart(struct sroce_cwnd *cwnd);
void sroce_cwnd_grow(struct sroce_cwnd *cwnd, const struct sroce_rtt *rtt,
		     u32 acked);

/* So many bytes, up to @una_psn, have been acknowledged. */
static inline void sroce_cwnd_on_ack(struct sroce_cwnd *cwnd,
				     const struct sroce_rtt *rtt, u32 una_psn,
				     u32 bytes)
{
	/* A PSN that fell 2^31 behind would seem to be ahead. */
	if (!sroce_psn_before(una_psn, cwnd->recover_psn))
		cwnd->recover_psn = una_psn;
	cwnd->inflation -= min(cwnd->inflation, bytes);
	cwnd->delivered.bytes += bytes;
	if (cwnd->limiting)
		sroce_cwnd_grow(cwnd, rtt, bytes);
}

/* Each retransmission is one of these three. */
void sroce_cwnd_on_loss(struct sroce_cwnd *cwnd, const struct sroce_rtt *rtt,
			const struct sroce_cwnd_loss *loss);
void sroce_cwnd_on_timeout(struct sroce_cwnd *cwnd);
void sroce_cwnd_on_probe(struct sroce_cwnd *cwnd);
/* The last of them was spurious. */
void sroce_cwnd_undo(struct sroce_cwnd *cwnd);

void sroce_cwnd_on_mark(struct sroce_cwnd *cwnd, u32 una_psn, u32 next_psn);

#endif

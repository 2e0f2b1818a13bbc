/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The state of a QP's sending half. Each group of fields names the file that
 * writes it, in requester/ unless it says otherwise.
 */
#ifndef SROCE_QP_REQ_H
#define SROCE_QP_REQ_H

#include "../../cc/pacer.h"
#include "../../loss/go_back_n.h"
#include "../../loss/scoreboard.h"
#include "../../loss/timers.h"
#include "ooo_queue.h"

/*
 * Where each READ or atomic that awaits its response ends, oldest first. To a
 * peer that cannot meter it, a READ longer than cwnd is several requests, and a
 * retransmission must keep to the same bounds. Use it through rd_atomic.h.
 */
struct sroce_rd_atomics {
	u32 *end_psns;
	u8 oldest;
	u8 count;
	u8 mask; /* the ring holds at least attr.max_rd_atomic */
	bool oldest_begun; /* una_psn has moved into it */
};

/*
 * At all times, una_psn <= peer_epsn <= next_psn. A metered READ's PSNs count as
 * sent when they are granted, so its end may lie beyond next_psn.
 */
struct sroce_requester {
	/* send.c, or ../datagram.c */
	u32 next_psn; /* the first that has never been sent */
	u32 metered_psn; /* of the request, while a READ is partly granted */

	/* ../engine/runner.c */
	u32 queue_mark; /* of the last request in the local queue */

	/* progress.c */
	u32 arrived; /* the part of in_flight that waits behind a gap */

	/* completer.c */
	struct sroce_ooo_queue ooo; /* responses */
	u32 una_psn; /* the oldest that lacks its ACK or its response */
	u32 peer_epsn; /* the peer has executed everything before this */
	u32 fatal_nak_psn;
	u8 fatal_nak; /* its status, until una_psn gets there; 0 for none */

	/* Whoever finds one needed sets it, and whoever sends it clears it. */
	bool stalled; /* the newest request is to be resent: see go_back_n.h */
	bool probe_due;
	bool poll_due;

	/* send.c adds to these two, and completer.c takes away. */
	struct sroce_rd_atomics rd_atomics;
	u32 in_flight; /* the bytes from una_psn to next_psn, with headers */

	/* completer.c sets it, and whoever retransmits for it clears it. */
	bool sequence_nak; /* has named peer_epsn */

	/* retransmit.c */
	u32 resend_psn;
	u32 resend_index; /* of that PSN's WQE in the send queue */

	/* multipath.c; NULL until it is first used */
	struct sroce_lanes *lanes;

	/*
	 * Each is written only by its own module in loss/ or cc/, except that
	 * completer.c and progress.c copy each SACK into the scoreboard.
	 */
	struct sroce_gbn gbn;
	struct sroce_scoreboard scoreboard;
	struct sroce_timers timers;
	struct sroce_rtt rtt;
	struct sroce_cwnd cwnd;
	struct sroce_pacer pacer;
};

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Spreads a QP's requests over ECMP paths, by their UDP source ports. The peer
 * answers from the same port, so a port stands for a path there and back.
 *
 * The window is sent in about 32 lanes: runs of PSNs that share a port. A port
 * whose lane arrives in good time is used again for the next. One whose lane is
 * lost or late is forgotten, and a random one takes its place. So each path gets
 * as many lanes as it delivers (REPS, by Bonato et al., 2024).
 */
#ifndef SROCE_REQUESTER_MULTIPATH_H
#define SROCE_REQUESTER_MULTIPATH_H

#include "../qp/pass.h"

static inline bool sroce_multipath_is_on(const struct sroce_qp *qp)
{
	return unlikely(qp->peer.multipath) && qp->peer.sacks;
}

/* Chooses the port for new packets. Returns the bytes that its lane may take. */
u32 sroce_multipath_begin(struct sroce_pass *pass);
/* They have been sent, or granted if they are @responses, up to next_psn. */
void sroce_multipath_sent(struct sroce_requester *req, u32 bytes,
			  bool responses);
/* Gives up the lanes that have lost these, and moves to a port that works. */
void sroce_multipath_before_repair(struct sroce_pass *pass,
				   struct sroce_psn_range lost);
/* While there are lanes: ends those that have arrived. */
void sroce_multipath_review(struct sroce_requester *req);

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * In loopback, a runner that has locked a second QP makes a short pass for it.
 * That pass takes one of the runner's WQEs in place of a packet, and sends
 * nothing.
 */
#ifndef SROCE_QP_PEER_PASS_H
#define SROCE_QP_PEER_PASS_H

#include "pass.h"

struct sroce_peer_pass {
	struct sroce_pass pass; /* has only its qp, peer and cursor */
	struct sroce_loopback_peer requester;
};

/* Whether the two are connected to each other, and @qp's next PSN is due. */
bool sroce_peer_expects(const struct sroce_qp *peer, const struct sroce_qp *qp);

/*
 * For @len bytes of @swqe, from @offset on. Absent memory of @peer's is recorded
 * in @fault, which belongs to whichever of the two QPs is to wait for it. Neither
 * may be waiting already.
 */
void sroce_peer_pass_begin(struct sroce_peer_pass *theirs,
			   struct sroce_pass *runner, struct sroce_qp *peer,
			   struct sroce_fault *fault, struct sroce_swqe *swqe,
			   u32 offset, u32 len);
void sroce_peer_pass_end(struct sroce_peer_pass *theirs);

#endif

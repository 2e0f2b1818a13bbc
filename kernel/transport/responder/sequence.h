/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Takes a connected QP's requests. */
#ifndef SROCE_RESPONDER_SEQUENCE_H
#define SROCE_RESPONDER_SEQUENCE_H

#include "../qp/pass.h"

void sroce_responder_start(struct sroce_qp *qp, u32 psn);
void sroce_responder_receive(struct sroce_pass *pass, struct sroce_rx *rx,
			     const struct sroce_packet *pkt);
/* A request that takes @psns. Returns false unless it succeeds. */
bool sroce_responder_loopback(struct sroce_pass *pass,
			      const struct sroce_packet *pkt, u32 psns);
/* After all that has come is taken in: decides what is now due. */
void sroce_responder_review(struct sroce_qp *qp);

#endif

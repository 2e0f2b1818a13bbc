/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Turns ACKs and responses into completions. */
#ifndef SROCE_REQUESTER_COMPLETER_H
#define SROCE_REQUESTER_COMPLETER_H

#include "../qp/pass.h"

/* Nothing is in flight before next_psn. */
void sroce_completer_start(struct sroce_qp *qp);
void sroce_completer_receive(struct sroce_pass *pass, struct sroce_rx *rx,
			     const struct sroce_packet *pkt);
void sroce_completer_receive_sack(struct sroce_qp *qp, struct sroce_rx *rx,
				  const struct sroce_packet *pkt);

/* In these two cases the oldest WQE needs no ACK, as far as next_psn. */
void sroce_completer_on_unreliable(struct sroce_qp *qp,
				   const struct sroce_swqe *swqe);
void sroce_completer_on_loopback(struct sroce_qp *qp,
				 const struct sroce_swqe *swqe);

#endif

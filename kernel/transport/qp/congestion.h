/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Joins a QP to DCQCN and to the rate caps: CNPs out, CNPs in, and pacing. */
#ifndef SROCE_QP_CONGESTION_H
#define SROCE_QP_CONGESTION_H

#include "pass.h"

/* The packet came with a CE mark. */
void sroce_congestion_marked(struct sroce_qp *qp,
			     const struct sroce_packet *pkt);
/* The packet shows that its sender outruns this host. */
void sroce_congestion_overloaded(struct sroce_qp *qp,
				 const struct sroce_packet *pkt);
void sroce_congestion_send_cnp(struct sroce_pass *pass);
void sroce_congestion_receive_cnp(struct sroce_qp *qp);

/* The program's limit, in kb/s; 0 for none. */
void sroce_congestion_set_rate_limit(struct sroce_qp *qp, u32 rate);

/* Forgets when the QP may next send, since a limit has changed. */
static inline void sroce_congestion_restart_pacing(struct sroce_qp *qp)
{
	qp->congestion.due = 0;
}

/* The IP header's byte of DSCP and ECN. */
u8 sroce_congestion_traffic_class(const struct sroce_qp *qp);
bool sroce_congestion_is_limited(const struct sroce_qp *qp);
/* The bytes that may be sent now, in one quantum. 0 means: wait until due. */
s32 sroce_congestion_allowance(struct sroce_qp *qp);
void sroce_congestion_sent(struct sroce_qp *qp, u64 now, u32 bytes);
u32 sroce_congestion_sending_rate(const struct sroce_qp *qp);

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Joins a QP to DCQCN and to the rate caps: CNPs out, CNPs in, and pacing. */
#ifndef SROCE_TRANSPORT_CONGESTION_H
#define SROCE_TRANSPORT_CONGESTION_H

#include "../cc/dcqcn.h"

struct sroce_packet;
struct sroce_pass;
struct sroce_qp;

struct sroce_congestion {
	struct sroce_dcqcn rp;
	u32 rate_limit; /* the program's, in kb/s; 0 for none */
	u64 due; /* when the next burst may leave, if there is a limit */
	u64 cnp_at; /* when the last was sent */
	bool cnp_due;

	u64 sent_bytes;
	u64 cnps_sent;
	u64 cnps_received;
};

/* The packet came with a CE mark. */
void sroce_congestion_marked(struct sroce_qp *qp,
			     const struct sroce_packet *pkt);
void sroce_congestion_send_cnp(struct sroce_pass *pass);
void sroce_congestion_receive_cnp(struct sroce_qp *qp);

/* The IP header's byte of DSCP and ECN. */
u8 sroce_congestion_traffic_class(const struct sroce_qp *qp);
bool sroce_congestion_is_limited(const struct sroce_qp *qp);
/* The bytes that may be sent now, in one burst. 0 means: wait until due. */
s32 sroce_congestion_allowance(struct sroce_qp *qp);
void sroce_congestion_sent(struct sroce_qp *qp, u64 now, u32 bytes);
u32 sroce_congestion_sending_rate(const struct sroce_qp *qp);

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* ibv_post_send() and ibv_post_recv(). */
#ifndef SROCE_POST_H
#define SROCE_POST_H

#include <infiniband/verbs.h>

int sroce_sq_post(struct ibv_qp *ibv, struct ibv_send_wr *wr,
		  struct ibv_send_wr **bad_wr);
int sroce_rq_post(struct ibv_qp *ibv, struct ibv_recv_wr *wr,
		  struct ibv_recv_wr **bad_wr);

#endif /* SROCE_POST_H */

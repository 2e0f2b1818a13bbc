/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Creates and destroys QPs. */
#ifndef SROCE_ENGINE_QP_CREATE_H
#define SROCE_ENGINE_QP_CREATE_H

#include "../qp/qp.h"

int sroce_qps_init(void);
void sroce_qps_exit(void);

/* The QP is in the reset state. Raises init->cap to what it can take. */
struct sroce_qp *sroce_qp_create(struct sroce_port *port, struct ib_qp *ibqp,
				 struct ib_qp_init_attr *init, bool user);
void sroce_qp_destroy(struct sroce_qp *qp);

#endif

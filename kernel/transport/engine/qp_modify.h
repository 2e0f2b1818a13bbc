/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Changes a QP's state and attributes: all that is asked for, or nothing. */
#ifndef SROCE_ENGINE_QP_MODIFY_H
#define SROCE_ENGINE_QP_MODIFY_H

#include "../qp/qp.h"

struct sroce_qp_change {
	/* From the caller, who has checked each value's range. */
	const struct ib_qp_attr *attr;
	int mask;
	struct sroce_path path; /* with IB_QP_AV */
	bool loopback; /* that path leads to this port */

	/* What may sleep or fail is made ready before the QP is locked. */
	struct sroce_resp_res *resources;
	u32 resource_slots;
	u32 *rd_atomic_ends;
	u32 rd_atomic_slots;
	struct sroce_local_queue *local_queue;
};

/* Free the change afterwards, even if one of these two fails. */
int sroce_qp_change_prepare(struct sroce_qp *qp,
			    struct sroce_qp_change *change);
/* Under sroce_qp_lock(). */
int sroce_qp_change_apply(struct sroce_qp *qp, struct sroce_qp_change *change);
void sroce_qp_change_free(struct sroce_qp *qp, struct sroce_qp_change *change);

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What each case of sroce_kverbs is given: an RC QP that is its own peer. */
#ifndef SROCE_KVERBS_RIG_H
#define SROCE_KVERBS_RIG_H

#include <rdma/ib_verbs.h>

#define RIG_PAGES 8
#define RIG_MR_PIECES 3

struct rig {
	struct ib_pd *pd;
	struct ib_cq *send_cq, *recv_cq;
	struct ib_srq *srq; /* which the QP does not use */
	struct ib_qp *qp;
	struct ib_mr *mr; /* for fast registration */
	struct rdma_ah_attr ah_attr; /* leads to the link's own address */
	u8 *memory;
	atomic_t notifications; /* from both CQs */
	bool failed;
};

struct rig_case {
	const char *name;
	void (*run)(struct rig *rig);
};

extern const struct rig_case rig_cases[];

/* Logs a condition that does not hold, and fails the case. Returns it. */
#define EXPECT(rig, condition) \
	rig_expect(rig, condition, #condition, __func__, __LINE__)

bool rig_expect(struct rig *rig, bool holds, const char *text,
		const char *function, int line);

/* rig_close() also takes a rig that failed to open. */
int rig_open(struct rig *rig, struct ib_device *device, u32 gid_index);
void rig_close(struct rig *rig);

struct ib_sge rig_sge(const struct rig *rig, u32 offset, u32 length);
/* Waits for the CQ's next completion, which must be that request's success. */
struct ib_wc rig_complete(struct rig *rig, struct ib_cq *cq, u64 wr_id);

#endif

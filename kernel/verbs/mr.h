/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Memory regions: what their kinds share. */
#ifndef SROCE_VERBS_MR_H
#define SROCE_VERBS_MR_H

#include "../mem/rekey.h"
#include "device.h"

struct sroce_mr {
	struct ib_mr ibmr;
	struct sroce_region *region;
	bool user;
	bool dmabuf;
	struct sroce_extents extents;
	struct ib_umem *umem; /* if its pages are pinned */
	struct sroce_fast_map fast;
	u64 start; /* in the process */
	u32 access;
};

static inline struct sroce_mr *to_sroce_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct sroce_mr, ibmr);
}

static inline struct sroce_id_table *sroce_keys_of(struct ib_device *ibdev)
{
	return &to_sroce(ibdev)->port.keys;
}

/* It has a key, which grants nothing yet. */
struct sroce_mr *sroce_mr_alloc(struct ib_pd *pd, enum sroce_region_kind kind,
				bool user);
/* Also takes a half-built one. Fails while a window is bound to it. */
int sroce_mr_free(struct sroce_mr *mr);
int sroce_mr_grant(struct sroce_mr *mr, struct ib_pd *pd, u64 iova, u64 length,
		   u32 access);

extern const struct ib_device_ops sroce_mr_ops;

#endif

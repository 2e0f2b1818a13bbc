/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Address handles: where a datagram goes. */
#ifndef SROCE_AH_H
#define SROCE_AH_H

#include <infiniband/verbs.h>

#include "util.h"

struct sroce_ah {
	struct ibv_ah ibv;
	uint32_t number; /* what a WQE calls it */
};

static inline struct sroce_ah *to_sroce_ah(struct ibv_ah *ibv)
{
	return container_of(ibv, struct sroce_ah, ibv);
}

struct ibv_ah *sroce_ah_create(struct ibv_pd *pd, struct ibv_ah_attr *attr);
int sroce_ah_destroy(struct ibv_ah *ibv);

#endif /* SROCE_AH_H */

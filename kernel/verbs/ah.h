/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Address handles. */
#ifndef SROCE_VERBS_AH_H
#define SROCE_VERBS_AH_H

#include "device.h"

struct sroce_ah {
	struct ib_ah ibah;
	struct sroce_destination *dest;
	struct rdma_ah_attr attr; /* as given, but with no sgid_attr */
	bool user;
};

static inline struct sroce_ah *to_sroce_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct sroce_ah, ibah);
}

extern const struct ib_device_ops sroce_ah_ops;

#endif

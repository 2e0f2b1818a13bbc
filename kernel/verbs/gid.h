/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* GIDs, and the paths that start from them. */
#ifndef SROCE_VERBS_GID_H
#define SROCE_VERBS_GID_H

#include "device.h"

extern const struct ib_device_ops sroce_gid_ops;

int sroce_path_from_attr(const struct rdma_ah_attr *attr,
			 struct sroce_path *path);

#endif

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Counts a device's objects against its limits. */

#include "device.h"

/* The kernel's own objects, such as the GSI QP, are not counted. */
static const int object_limits[SROCE_OBJECT_KINDS] = {
	[SROCE_OBJECT_PD] = SROCE_MAX_PD,   [SROCE_OBJECT_MR] = SROCE_MAX_MR,
	[SROCE_OBJECT_AH] = SROCE_MAX_AH,   [SROCE_OBJECT_CQ] = SROCE_MAX_CQ,
	[SROCE_OBJECT_QP] = SROCE_MAX_QP,   [SROCE_OBJECT_MW] = SROCE_MAX_MW,
	[SROCE_OBJECT_SRQ] = SROCE_MAX_SRQ,
};

int sroce_object_charge(struct ib_device *ibdev, enum sroce_object kind,
			bool user)
{
	if (user && !atomic_add_unless(&to_sroce(ibdev)->objects[kind], 1,
				       object_limits[kind]))
		return -ENOMEM;
	return 0;
}

void sroce_object_uncharge(struct ib_device *ibdev, enum sroce_object kind,
			   bool user)
{
	if (user)
		atomic_dec(&to_sroce(ibdev)->objects[kind]);
}

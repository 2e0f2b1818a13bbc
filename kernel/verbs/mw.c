// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory windows. Work requests bind them (mem/rekey.c). */

#include "context.h"
#include "mr.h"
#include "mw.h"

struct sroce_mw {
	struct ib_mw ibmw;
	struct sroce_region *region;
};

static int alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata)
{
	struct sroce_mw *mw = container_of(ibmw, struct sroce_mw, ibmw);
	int err;

	err = sroce_udata_check(udata, 0) ?:
		      sroce_object_charge(ibmw->device, SROCE_OBJECT_MW, true);
	if (err)
		return err;
	mw->region = sroce_region_create(sroce_keys_of(ibmw->device), ibmw->pd,
					 ibmw->type == IB_MW_TYPE_1 ?
						 SROCE_REGION_WINDOW_1 :
						 SROCE_REGION_WINDOW_2);
	if (IS_ERR(mw->region)) {
		sroce_object_uncharge(ibmw->device, SROCE_OBJECT_MW, true);
		return PTR_ERR(mw->region);
	}
	ibmw->rkey = mw->region->key;
	return 0;
}

static int dealloc_mw(struct ib_mw *ibmw)
{
	struct sroce_mw *mw = container_of(ibmw, struct sroce_mw, ibmw);

	sroce_object_uncharge(ibmw->device, SROCE_OBJECT_MW, true);
	return sroce_region_destroy(sroce_keys_of(ibmw->device), mw->region);
}

const struct ib_device_ops sroce_mw_ops = {
	.alloc_mw = alloc_mw,
	.dealloc_mw = dealloc_mw,
	INIT_RDMA_OBJ_SIZE(ib_mw, sroce_mw, ibmw),
};

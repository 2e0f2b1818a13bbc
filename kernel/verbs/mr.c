// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory regions: a process's pinned pages, or all of the kernel's memory. */

#include <rdma/ib_umem.h>

#include "../compat/compat.h"
#include "../mem/region.h"
#include "device.h"

#define SUPPORTED_ACCESS                                                       \
	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE |                      \
	 IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_ATOMIC | IB_ACCESS_MW_BIND | \
	 IB_ACCESS_HUGETLB | IB_ACCESS_OPTIONAL)

struct sroce_mr {
	struct ib_mr ibmr;
	struct sroce_region *region;
	struct sroce_extents extents;
	struct ib_umem *umem;
	bool user;
};

static struct sroce_id_table *keys_of(struct ib_device *ibdev)
{
	return &to_sroce(ibdev)->port.keys;
}

/* Also takes a half-built one. The key dies before the memory is let go. */
static void free_mr(struct ib_device *ibdev, struct sroce_mr *mr)
{
	if (mr->region)
		sroce_region_destroy(keys_of(ibdev), mr->region);
	sroce_extents_destroy(&mr->extents);
	ib_umem_release(mr->umem);
	sroce_object_uncharge(ibdev, SROCE_OBJECT_MR, mr->user);
	kfree(mr);
}

static struct sroce_mr *alloc_mr(struct ib_device *ibdev, bool user)
{
	struct sroce_region *region;
	struct sroce_mr *mr;
	int err;

	mr = kzalloc(sizeof(*mr), GFP_KERNEL_ACCOUNT);
	if (!mr)
		return ERR_PTR(-ENOMEM);
	err = sroce_object_charge(ibdev, SROCE_OBJECT_MR, user);
	if (err)
		goto free;
	mr->user = user;

	region = sroce_region_create(keys_of(ibdev));
	if (IS_ERR(region)) {
		err = PTR_ERR(region);
		goto free;
	}
	mr->region = region;
	mr->ibmr.lkey = region->key;
	mr->ibmr.rkey = region->key;
	return mr;

free:
	free_mr(ibdev, mr);
	return ERR_PTR(err);
}

static void grant(struct sroce_mr *mr, struct ib_pd *pd, u64 iova, u32 access)
{
	struct sroce_grant grant = {
		.pd = pd,
		.iova = iova,
		.length = sroce_extents_len(&mr->extents),
		.access = access,
		.extents = &mr->extents,
	};

	sroce_region_grant(mr->region, &grant);
}

static int pin(struct sroce_mr *mr, struct ib_device *ibdev, u64 start,
	       u64 length, int access)
{
	struct ib_umem *umem = ib_umem_get_va(ibdev, start, length, access);
	struct scatterlist *sg;
	u64 skip;
	int i, err;

	if (IS_ERR(umem))
		return PTR_ERR(umem);
	mr->umem = umem;
	err = sroce_extents_init(&mr->extents, umem->sgt_append.sgt.orig_nents);
	if (err)
		return err;

	skip = ib_umem_offset(umem);
	for_each_sgtable_sg(&umem->sgt_append.sgt, sg, i) {
		u64 len = min(sg->length - skip, length);

		err = sroce_extents_append(&mr->extents, sg_virt(sg) + skip,
					   len);
		if (err)
			return err;
		length -= len;
		skip = 0;
	}
	return 0;
}

static struct ib_mr *reg_user_mr(struct ib_pd *pd, u64 start, u64 length,
				 u64 iova, int access,
				 SROCE_DMAH_PARAMETER struct ib_udata *udata)
{
	struct sroce_mr *mr;
	int err;

	if (access & ~SUPPORTED_ACCESS || SROCE_DMAH_GIVEN)
		return ERR_PTR(-EOPNOTSUPP);
	if (length > SROCE_MAX_MR_SIZE || (length && iova + length - 1 < iova))
		return ERR_PTR(-EINVAL);
	err = sroce_udata_check(udata, 0);
	if (err)
		return ERR_PTR(err);

	mr = alloc_mr(pd->device, true);
	if (IS_ERR(mr))
		return ERR_CAST(mr);
	err = length ? pin(mr, pd->device, start, length, access) :
		       sroce_extents_init(&mr->extents, 0);
	if (err) {
		free_mr(pd->device, mr);
		return ERR_PTR(err);
	}
	grant(mr, pd, iova, access);
	return &mr->ibmr;
}

/*
 * With no DMA device, the core's DMA addresses are kernel virtual addresses.
 * So this key reaches everything, mapped or not, and no peer may have it.
 */
static struct ib_mr *get_dma_mr(struct ib_pd *pd, int access)
{
	struct sroce_mr *mr;
	int err;

	if (access & ~IB_ACCESS_LOCAL_WRITE)
		return ERR_PTR(-EOPNOTSUPP);
	mr = alloc_mr(pd->device, false);
	if (IS_ERR(mr))
		return ERR_CAST(mr);
	err = sroce_extents_init(&mr->extents, 1) ?:
		      sroce_extents_append(&mr->extents, NULL, ULONG_MAX);
	if (err) {
		free_mr(pd->device, mr);
		return ERR_PTR(err);
	}
	grant(mr, pd, 0, access);
	return &mr->ibmr;
}

static int dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	free_mr(ibmr->device, container_of(ibmr, struct sroce_mr, ibmr));
	return 0;
}

const struct ib_device_ops sroce_mr_ops = {
	.reg_user_mr = reg_user_mr,
	.get_dma_mr = get_dma_mr,
	.dereg_mr = dereg_mr,
};

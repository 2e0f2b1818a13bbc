// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The life of every memory region, and the kinds that the kernel has. */

#include "../compat/compat.h"
#include "../mem/pager.h"
#include "mr.h"

/* Destroys the key first, so that nothing reaches the memory as it is freed. */
int sroce_mr_free(struct sroce_mr *mr)
{
	struct ib_device *ibdev = mr->ibmr.device;
	int err;

	err = mr->region ?
		      sroce_region_destroy(sroce_keys_of(ibdev), mr->region) :
		      0;
	if (err)
		return err;
	if (mr->extents.pager)
		sroce_pager_destroy(mr->extents.pager);
	sroce_extents_destroy(&mr->extents);
	sroce_extents_destroy(&mr->fast.staged);
	sroce_extents_destroy(&mr->fast.live);
	ib_umem_release(mr->umem);
	sroce_object_uncharge(ibdev, SROCE_OBJECT_MR, mr->user);
	kfree(mr);
	return 0;
}

struct sroce_mr *sroce_mr_alloc(struct ib_pd *pd, enum sroce_region_kind kind,
				bool user)
{
	struct sroce_region *region;
	struct sroce_mr *mr;
	int err;

	mr = kzalloc(sizeof(*mr), GFP_KERNEL_ACCOUNT);
	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->ibmr.device = pd->device;
	err = sroce_object_charge(pd->device, SROCE_OBJECT_MR, user);
	if (err)
		goto free;
	mr->user = user;

	region = sroce_region_create(sroce_keys_of(pd->device), pd, kind);
	if (IS_ERR(region)) {
		err = PTR_ERR(region);
		goto free;
	}
	mr->region = region;
	mr->ibmr.lkey = region->key;
	mr->ibmr.rkey = region->key;
	return mr;

free:
	sroce_mr_free(mr);
	return ERR_PTR(err);
}

int sroce_mr_grant(struct sroce_mr *mr, struct ib_pd *pd, u64 iova, u64 length,
		   u32 access)
{
	struct sroce_grant grant = {
		.pd = pd,
		.iova = iova,
		.length = length,
		.access = access | SROCE_ACCESS_LOCAL_READ,
		.extents = &mr->extents,
	};
	int err = sroce_region_grant(mr->region, &grant);

	if (err)
		return err;
	mr->ibmr.iova = iova;
	mr->ibmr.length = length;
	mr->access = access;
	return 0;
}

static int dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	return sroce_mr_free(to_sroce_mr(ibmr));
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
	mr = sroce_mr_alloc(pd, SROCE_REGION_FIXED, false);
	if (IS_ERR(mr))
		return ERR_CAST(mr);
	err = sroce_extents_init(&mr->extents, 1)			  ?:
		      sroce_extents_append(&mr->extents, NULL, ULONG_MAX) ?:
		      sroce_mr_grant(mr, pd, 0, ULONG_MAX, access);
	if (err) {
		sroce_mr_free(mr);
		return ERR_PTR(err);
	}
	return &mr->ibmr;
}

static struct ib_mr *alloc_fast_mr(struct ib_pd *pd, enum ib_mr_type type,
				   u32 pieces)
{
	struct sroce_mr *mr;
	int err;

	if (type != IB_MR_TYPE_MEM_REG && type != IB_MR_TYPE_SG_GAPS)
		return ERR_PTR(-EOPNOTSUPP);
	if (pieces > SROCE_MAX_FAST_REG_PIECES)
		return ERR_PTR(-EINVAL);
	mr = sroce_mr_alloc(pd, SROCE_REGION_FAST, false);
	if (IS_ERR(mr))
		return ERR_CAST(mr);
	err = sroce_extents_init(&mr->fast.staged, pieces) ?:
		      sroce_extents_init(&mr->fast.live, pieces);
	if (err) {
		sroce_mr_free(mr);
		return ERR_PTR(err);
	}
	mr->region->map = &mr->fast;
	return &mr->ibmr;
}

/* Extents need no alignment, so a list may have gaps anywhere. */
static int map_mr_sg(struct ib_mr *ibmr, struct scatterlist *list, int count,
		     unsigned int *first_offset)
{
	struct sroce_extents *staged = &to_sroce_mr(ibmr)->fast.staged;
	u32 skip = first_offset ? *first_offset : 0;
	struct scatterlist *sg;
	int mapped;

	if (!staged->table || count <= 0 || skip > sg_dma_len(list))
		return -EINVAL;
	ibmr->iova = sg_dma_address(list) + skip;
	staged->count = 0;
	for_each_sg(list, sg, count, mapped) {
		if (sroce_extents_append(
			    staged,
			    ib_virt_dma_to_ptr(sg_dma_address(sg)) + skip,
			    sg_dma_len(sg) - skip))
			break;
		skip = 0;
	}
	ibmr->length = sroce_extents_len(staged);
	if (first_offset)
		*first_offset = skip;
	return mapped;
}

static const char *mr_kind_name(const struct sroce_mr *mr)
{
	if (mr->extents.pager)
		return mr->extents.pager->ops->kind;
	return mr->user ? "pinned" : "kernel";
}

/* For "sroce mr" and "rdma -dd resource show mr". */
static int describe_mr(struct sk_buff *skb, struct ib_mr *ibmr)
{
	const struct sroce_mr *mr = to_sroce_mr(ibmr);
	u32 access = READ_ONCE(mr->region->grant.access);
	const char remote[] = { access & IB_ACCESS_REMOTE_READ ? 'r' : '-',
				access & IB_ACCESS_REMOTE_WRITE ? 'w' : '-',
				access & IB_ACCESS_REMOTE_ATOMIC ? 'a' : '-',
				'\0' };
	struct nlattr *nest =
		nla_nest_start_noflag(skb, RDMA_NLDEV_ATTR_DRIVER);

	if (!nest ||
	    rdma_nl_put_driver_string(skb, "memory", mr_kind_name(mr)) ||
	    rdma_nl_put_driver_string(skb, "remote", remote)) {
		nla_nest_cancel(skb, nest);
		return -EMSGSIZE;
	}
	nla_nest_end(skb, nest);
	return 0;
}

const struct ib_device_ops sroce_mr_ops = {
	.fill_res_mr_entry = describe_mr,
	.get_dma_mr = get_dma_mr,
	.alloc_mr = alloc_fast_mr,
	.map_mr_sg = map_mr_sg,
	.dereg_mr = dereg_mr,
};

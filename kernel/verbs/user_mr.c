// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory regions of a process: pinned, paged in on demand, or a peer's. */

#include <linux/dma-buf.h>

#include "../compat/compat.h"
#include "../mem/dmabuf.h"
#include "../mem/mapped_bar.h"
#include "../mem/nvidia.h"
#include "../mem/on_demand.h"
#include "../mem/peer_client.h"
#include "context.h"
#include "mr.h"
#include "user_mr.h"

#define SUPPORTED_ACCESS                                                       \
	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE |                      \
	 IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_ATOMIC | IB_ACCESS_MW_BIND | \
	 IB_ACCESS_ON_DEMAND | IB_ACCESS_HUGETLB | IB_ACCESS_FLUSH_GLOBAL |    \
	 IB_ACCESS_OPTIONAL)

static int pin_mr_pages(struct sroce_mr *mr, u64 length, int access)
{
	struct ib_umem *umem =
		ib_umem_get_va(mr->ibmr.device, mr->start, length, access);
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

static int use_pager(struct sroce_mr *mr, struct sroce_pager *pager)
{
	if (IS_ERR(pager))
		return PTR_ERR(pager);
	mr->extents.pager = pager;
	return 0;
}

/* Each way answers -EFAULT for an address that is not of its kind. */
static int find_device_memory(struct sroce_mr *mr, u64 length, bool write)
{
	struct pci_dev *nic = to_sroce(mr->ibmr.device)->nic;
	int err, nvidia_err;

	err = use_pager(mr, sroce_peer_client_create(mr->start, length, write,
						     nic));
	if (IS_ENABLED(CONFIG_MMU_NOTIFIER) && err == -EFAULT)
		err = use_pager(mr, sroce_mapped_bar_create(mr->start, length,
							    write));
	if (!err)
		return 0;
	/* It needs no PCI device, so it may succeed where a client has failed. */
	nvidia_err = use_pager(mr, sroce_nvidia_create(mr->start, length));
	return nvidia_err == -EFAULT ? err : nvidia_err;
}

static int find_memory(struct sroce_mr *mr, u64 length, int access)
{
	int err;

	if (SROCE_HAS_ON_DEMAND && access & IB_ACCESS_ON_DEMAND)
		return use_pager(mr, sroce_on_demand_create(mr->start, length));
	err = length ? pin_mr_pages(mr, length, access) : 0;
	if (err == -EFAULT)
		err = find_device_memory(mr, length,
					 ib_access_writable(access));
	return err;
}

static int import_dmabuf(struct sroce_mr *mr, struct dma_buf *buffer,
			 u64 length)
{
	struct ib_device *ibdev = mr->ibmr.device;

	mr->dmabuf = true;
	return use_pager(mr, sroce_dmabuf_create(buffer, mr->start, length,
						 &ibdev->dev,
						 to_sroce(ibdev)->nic));
}

static int check_mr_request(u64 start, u64 length, u64 iova, int access,
			    struct ib_udata *udata)
{
	if (access & ~SUPPORTED_ACCESS)
		return -EOPNOTSUPP;
	if (SROCE_HAS_ON_DEMAND && access & IB_ACCESS_ON_DEMAND && !iova &&
	    sroce_on_demand_is_implicit(start, length))
		return sroce_udata_check(udata, 0);
	if (length > SROCE_MAX_MR_SIZE || (length && iova + length - 1 < iova))
		return -EINVAL;
	return sroce_udata_check(udata, 0);
}

/* @start is in @buffer, if there is one, or else in the process. */
static struct ib_mr *create_user_mr(struct ib_pd *pd, struct dma_buf *buffer,
				    u64 start, u64 length, u64 iova, int access)
{
	struct sroce_mr *mr = sroce_mr_alloc(pd, SROCE_REGION_FIXED, true);
	int err;

	if (IS_ERR(mr))
		return ERR_CAST(mr);
	mr->start = start;
	err = (buffer ? import_dmabuf(mr, buffer, length) : find_memory(mr, length, access)) ?:
		      sroce_mr_grant(mr, pd, iova, length, access);
	if (err) {
		sroce_mr_free(mr);
		return ERR_PTR(err);
	}
	return &mr->ibmr;
}

static struct ib_mr *reg_user_mr(struct ib_pd *pd, u64 start, u64 length,
				 u64 iova, int access,
				 SROCE_DMAH_PARAMETER struct ib_udata *udata)
{
	int err = SROCE_DMAH_GIVEN ?
			  -EOPNOTSUPP :
			  check_mr_request(start, length, iova, access, udata);

	return err ? ERR_PTR(err) :
		     create_user_mr(pd, NULL, start, length, iova, access);
}

/* Programs find out whether this verb exists by passing it a bad file. */
static struct ib_mr *
reg_dmabuf_mr(struct ib_pd *pd, u64 offset, u64 length, u64 iova, int fd,
	      int access, SROCE_DMAH_PARAMETER struct sroce_dmabuf_attrs *attrs)
{
	struct dma_buf *buffer = dma_buf_get(fd);
	struct ib_mr *mr;
	int err;

	if (IS_ERR(buffer))
		return ERR_CAST(buffer);
	err = SROCE_DMAH_GIVEN ?
		      -EOPNOTSUPP :
		      check_mr_request(offset, length, iova, access, NULL);
	mr = err ? ERR_PTR(err) :
		   create_user_mr(pd, buffer, offset, length, iova, access);
	dma_buf_put(buffer);
	return mr;
}

/*
 * An MR that keeps its pages keeps its key. Otherwise a new one is made, and
 * the core destroys the old. A failure leaves the old one as it was.
 */
static struct ib_mr *rereg_user_mr(struct ib_mr *ibmr, int flags, u64 start,
				   u64 length, u64 iova, int access,
				   struct ib_pd *pd, struct ib_udata *udata)
{
	struct sroce_mr *mr = to_sroce_mr(ibmr);
	int err;

	if (!(flags & IB_MR_REREG_PD))
		pd = ibmr->pd;
	if (!(flags & IB_MR_REREG_ACCESS))
		access = mr->access;
	if (!(flags & IB_MR_REREG_TRANS)) {
		start = mr->start;
		length = ibmr->length;
		iova = ibmr->iova;
	}
	err = check_mr_request(start, length, iova, access, udata);
	if (err)
		return ERR_PTR(err);
	if (atomic_read(&mr->region->windows))
		return ERR_PTR(-EBUSY);

	if (mr->dmabuf &&
	    (flags & IB_MR_REREG_TRANS || access & IB_ACCESS_ON_DEMAND))
		return ERR_PTR(-EOPNOTSUPP);
	if (flags & IB_MR_REREG_TRANS ||
	    (access ^ mr->access) & IB_ACCESS_ON_DEMAND ||
	    (ib_access_writable(access) && !ib_access_writable(mr->access) &&
	     !mr->dmabuf))
		return create_user_mr(pd, NULL, start, length, iova, access);
	return ERR_PTR(sroce_mr_grant(mr, pd, iova, length, access));
}

/* The pager behind a range, with a reference, and the range's offset in it. */
static struct sroce_pager *get_pager(struct ib_pd *pd, const struct ib_sge *sge,
				     bool write, u64 *offset)
{
	struct sroce_pager *pager = ERR_PTR(-ENOENT);
	struct sroce_region *region;

	local_bh_disable();
	rcu_read_lock();
	region = sroce_region_get(sroce_keys_of(pd->device), sge->lkey);
	if (region) {
		const struct sroce_grant *grant = &region->grant;

		if (grant->pd != pd) {
			/* A stranger does not learn that it has hit on a key. */
			pager = ERR_PTR(-ENOENT);
		} else if (write && !(grant->access & IB_ACCESS_LOCAL_WRITE)) {
			pager = ERR_PTR(-EPERM);
		} else if (!(grant->access & IB_ACCESS_ON_DEMAND)) {
			pager = ERR_PTR(-EINVAL);
		} else if (!sroce_grant_covers(grant, sge->addr, sge->length)) {
			pager = ERR_PTR(-EFAULT);
		} else {
			pager = grant->extents->pager;
			sroce_pager_get(pager);
			*offset = sge->addr - grant->iova;
		}
		sroce_region_put(region);
	}
	rcu_read_unlock();
	local_bh_enable();
	return pager;
}

/* Always done before it returns, whether or not that was asked for. */
static int advise_mr(struct ib_pd *pd, enum ib_uverbs_advise_mr_advice advice,
		     u32 flags, struct ib_sge *sge, u32 count,
		     struct uverbs_attr_bundle *attrs)
{
	bool write = advice == IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_WRITE;
	int err = 0;

	if (advice > IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT)
		return -EOPNOTSUPP;
	for (; count && !err; count--, sge++) {
		u64 offset;
		struct sroce_pager *pager = get_pager(pd, sge, write, &offset);

		if (IS_ERR(pager))
			return PTR_ERR(pager);
		if (sge->length &&
		    advice != IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT)
			err = pager->ops->fetch(pager, offset, sge->length,
						write);
		sroce_pager_put(pager);
	}
	return err;
}

const struct ib_device_ops sroce_user_mr_ops = {
	.reg_user_mr = reg_user_mr,
	.reg_user_mr_dmabuf = reg_dmabuf_mr,
	.rereg_user_mr = rereg_user_mr,
	.advise_mr = advise_mr,
};

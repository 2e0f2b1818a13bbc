// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A process's context and protection domains, and the rules for udata. */

#include <rdma/uverbs_ioctl.h>

#include "../mem/ring.h"
#include "context.h"
#include "device.h"

struct sroce_ucontext {
	struct ib_ucontext ibucontext;
};

/* A PD is only compared: a key works on the QPs that point to the same one. */
struct sroce_pd {
	struct ib_pd ibpd;
	bool user;
};

int sroce_udata_check(struct ib_udata *udata, size_t response_len)
{
	if (!udata)
		return 0;
	if (udata->inlen && !ib_is_udata_cleared(udata, 0, udata->inlen))
		return -EOPNOTSUPP;
	return udata->outlen < response_len ? -EINVAL : 0;
}

/* A newer provider finds zeros in the fields that we do not have. */
int sroce_udata_respond(struct ib_udata *udata, const void *response,
			size_t len)
{
	len = min(len, udata->outlen);
	if (copy_to_user(udata->outbuf, response, len) ||
	    clear_user(udata->outbuf + len, udata->outlen - len))
		return -EFAULT;
	return 0;
}

struct ib_ucontext *sroce_udata_context(struct ib_udata *udata)
{
	return &rdma_udata_to_drv_context(udata, struct sroce_ucontext,
					  ibucontext)
			->ibucontext;
}

static int alloc_ucontext(struct ib_ucontext *ucontext, struct ib_udata *udata)
{
	struct sroce_alloc_ucontext_resp resp = {
		.features = SROCE_FEATURE_ASCENDING_WRITES,
	};

	return sroce_udata_check(udata, sizeof(resp)) ?:
		       sroce_udata_respond(udata, &resp, sizeof(resp));
}

/* For a process that imports the context. It needs only the core's answers. */
static int query_ucontext(struct ib_ucontext *ucontext,
			  struct uverbs_attr_bundle *attrs)
{
	return 0;
}

/*
 * A context owns nothing, and its mappings hold only pages. Having this as
 * disassociate_ucontext is what lets a device go without waiting for programs.
 */
static void release_ucontext(struct ib_ucontext *ucontext)
{
}

static int alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct sroce_pd *pd = container_of(ibpd, struct sroce_pd, ibpd);

	pd->user = udata;
	return sroce_udata_check(udata, 0) ?:
		       sroce_object_charge(ibpd->device, SROCE_OBJECT_PD,
					   pd->user);
}

static int dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct sroce_pd *pd = container_of(ibpd, struct sroce_pd, ibpd);

	sroce_object_uncharge(ibpd->device, SROCE_OBJECT_PD, pd->user);
	return 0;
}

const struct ib_device_ops sroce_context_ops = {
	.alloc_ucontext = alloc_ucontext,
	.query_ucontext = query_ucontext,
	.dealloc_ucontext = release_ucontext,
	.disassociate_ucontext = release_ucontext,
	.mmap = sroce_ring_mmap,
	.mmap_free = sroce_ring_mmap_free,
	.alloc_pd = alloc_pd,
	.dealloc_pd = dealloc_pd,
	INIT_RDMA_OBJ_SIZE(ib_ucontext, sroce_ucontext, ibucontext),
	INIT_RDMA_OBJ_SIZE(ib_pd, sroce_pd, ibpd),
};

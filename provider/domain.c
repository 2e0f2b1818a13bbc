// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Protection, thread and parent domains. The module knows only the first kind:
 * a parent domain has the handle of the PD inside it.
 */

#include "abi/commands.h"
#include "domain.h"
#include "memory.h"

static struct sroce_pd *sroce_pd_new(struct ibv_context *context,
				     uint32_t handle)
{
	struct sroce_pd *pd = calloc(1, sizeof(*pd));

	if (!pd)
		return NULL;
	pd->ibv.context = context;
	pd->ibv.handle = handle;
	return sroce_pd_hold(pd);
}

struct sroce_pd *sroce_pd_hold(struct sroce_pd *pd)
{
	if (pd)
		pd->references++;
	return pd;
}

void sroce_pd_put(struct sroce_pd *pd)
{
	if (!pd || --pd->references)
		return;
	if (pd->td)
		pd->td->parents--;
	sroce_pd_put(pd->inner);
	free(pd);
}

struct ibv_pd *sroce_pd_alloc(struct ibv_context *context)
{
	struct sroce_pd *pd = sroce_pd_new(context, 0);
	struct ib_uverbs_alloc_pd_resp resp = {};
	struct sroce_lib_alloc_pd_cmd cmd = {};
	int err;

	if (!pd)
		return NULL;

	err = ibv_cmd_alloc_pd(context, &pd->ibv, &cmd, sizeof(cmd), &resp,
			       sizeof(resp));
	return err ? sroce_create_fail(pd, err) : &pd->ibv;
}

int sroce_pd_dealloc(struct ibv_pd *ibv)
{
	struct sroce_pd *pd = to_sroce_pd(ibv);
	int err;

	if (pd->references > 1)
		return EBUSY;
	err = pd->inner ? 0 : ibv_cmd_dealloc_pd(ibv);
	if (!err)
		sroce_pd_put(pd);
	return err;
}

/* No command queries a PD, but any that uses one looks its handle up first. */
static bool sroce_pd_exists(struct ibv_pd *pd)
{
	struct ibv_mw *mw = sroce_mw_alloc(pd, IBV_MW_TYPE_2);

	if (!mw)
		return errno != EINVAL && errno != ENOENT;
	sroce_mw_dealloc(mw);
	return true;
}

struct ibv_pd *sroce_pd_import(struct ibv_context *context, uint32_t handle)
{
	struct sroce_pd *pd = sroce_pd_new(context, handle);

	if (!pd)
		return NULL;
	if (!sroce_pd_exists(&pd->ibv))
		return sroce_create_fail(pd, ENOENT);
	return &pd->ibv;
}

void sroce_pd_unimport(struct ibv_pd *ibv)
{
	sroce_pd_put(to_sroce_pd(ibv));
}

struct ibv_td *sroce_td_alloc(struct ibv_context *context,
			      struct ibv_td_init_attr *init)
{
	struct sroce_td *td;

	if (init->comp_mask)
		return sroce_create_fail(NULL, EINVAL);
	td = calloc(1, sizeof(*td));
	if (!td)
		return NULL;
	td->ibv.context = context;
	return &td->ibv;
}

int sroce_td_dealloc(struct ibv_td *ibv)
{
	struct sroce_td *td = container_of(ibv, struct sroce_td, ibv);

	if (td->parents)
		return EBUSY;
	free(td);
	return 0;
}

/* The allocators are for queues' buffers. Ours are all the module's memory. */
#define SROCE_PARENT_DOMAIN_ATTRS                 \
	(IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS | \
	 IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT)

struct ibv_pd *
sroce_parent_domain_alloc(struct ibv_context *context,
			  struct ibv_parent_domain_init_attr *init)
{
	struct sroce_pd *parent;

	if (init->comp_mask & ~SROCE_PARENT_DOMAIN_ATTRS)
		return sroce_create_fail(NULL, EOPNOTSUPP);
	if (!init->pd || init->pd->context != context ||
	    (init->td && init->td->context != context))
		return sroce_create_fail(NULL, EINVAL);

	parent = sroce_pd_new(context, init->pd->handle);
	if (!parent)
		return NULL;
	parent->inner = sroce_pd_hold(to_sroce_pd(init->pd));
	if (init->td) {
		parent->td = container_of(init->td, struct sroce_td, ibv);
		parent->td->parents++;
	}
	return &parent->ibv;
}

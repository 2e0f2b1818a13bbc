// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A process names an address handle in its WQEs by a number; the kernel, which
 * may create one with interrupts off, by its address.
 */

#include <sroce-abi.h>

#include "../net/namespace.h"
#include "ah.h"
#include "context.h"
#include "gid.h"

static int assign_ah_number(struct sroce_ah *ah, struct ib_udata *udata)
{
	struct sroce_id_table *table =
		&to_sroce(ah->ibah.device)->port.destinations;
	struct sroce_create_ah_resp resp = {};
	int err;

	err = sroce_id_add_random(table, &ah->dest->id);
	if (err)
		return err;
	resp.ah = ah->dest->id.value;
	err = sroce_udata_respond(udata, &resp, sizeof(resp));
	if (err)
		sroce_id_remove(table, &ah->dest->id);
	return err;
}

static bool path_is_local(struct ib_device *ibdev,
			  const struct sroce_path *path)
{
	bool local;

	rcu_read_lock();
	local = sroce_address_of_sender(&to_sroce(ibdev)->port.link, path);
	rcu_read_unlock();
	return local;
}

static int create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
		     struct ib_udata *udata)
{
	bool sleepable = init->flags & RDMA_CREATE_AH_SLEEPABLE;
	struct sroce_ah *ah = to_sroce_ah(ibah);
	struct sroce_path path;
	int err;

	ah->user = udata;
	err = sroce_udata_check(udata, sizeof(struct sroce_create_ah_resp)) ?:
		      sroce_path_from_attr(init->ah_attr, &path)	    ?:
		      sroce_object_charge(ibah->device, SROCE_OBJECT_AH,
					  ah->user);
	if (err)
		return err;

	ah->dest = kzalloc(sizeof(*ah->dest),
			   sleepable ? GFP_KERNEL_ACCOUNT : GFP_ATOMIC);
	if (!ah->dest) {
		err = -ENOMEM;
		goto uncharge;
	}
	ah->dest->pd = ibah->pd;
	ah->dest->path = path;
	ah->dest->local = path_is_local(ibah->device, &path);
	ah->attr = *init->ah_attr;
	ah->attr.grh.sgid_attr = NULL;
	err = ah->user ? assign_ah_number(ah, udata) : 0;
	if (err)
		goto free;
	return 0;

free:
	kfree_rcu(ah->dest, rcu);
uncharge:
	sroce_object_uncharge(ibah->device, SROCE_OBJECT_AH, ah->user);
	return err;
}

/* The MAD layer needs this to match a response to its request. */
static int query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	*attr = to_sroce_ah(ibah)->attr;
	return 0;
}

static int destroy_ah(struct ib_ah *ibah, u32 flags)
{
	struct sroce_ah *ah = to_sroce_ah(ibah);

	if (ah->user)
		sroce_id_remove(&to_sroce(ibah->device)->port.destinations,
				&ah->dest->id);
	kfree_rcu(ah->dest, rcu);
	sroce_object_uncharge(ibah->device, SROCE_OBJECT_AH, ah->user);
	return 0;
}

const struct ib_device_ops sroce_ah_ops = {
	.create_ah = create_ah,
	.create_user_ah = create_ah,
	.query_ah = query_ah,
	.destroy_ah = destroy_ah,
	INIT_RDMA_OBJ_SIZE(ib_ah, sroce_ah, ibah),
};

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Checks what modify_qp is asked for, and has the transport apply it. */

#include "../net/namespace.h"
#include "../transport/engine/qp_modify.h"
#include "context.h"
#include "gid.h"
#include "modify_qp.h"
#include "qp.h"

#define UNSUPPORTED_ATTRS             \
	(IB_QP_ALT_PATH | IB_QP_CAP | \
	 ~(IB_QP_ATTR_STANDARD_BITS | IB_QP_RATE_LIMIT))

static int check_qp_attr(const struct ib_qp_attr *attr, int mask)
{
	if (mask & UNSUPPORTED_ATTRS)
		return -EOPNOTSUPP;
	if ((mask & IB_QP_STATE && (u32)attr->qp_state > IB_QPS_ERR) ||
	    (mask & IB_QP_PORT && attr->port_num != SROCE_PORT_NUM) ||
	    (mask & IB_QP_PKEY_INDEX && attr->pkey_index) ||
	    (mask & IB_QP_PATH_MIG_STATE &&
	     attr->path_mig_state != IB_MIG_MIGRATED) ||
	    (mask & IB_QP_DEST_QPN && attr->dest_qp_num > SROCE_QPN_MASK) ||
	    (mask & IB_QP_TIMEOUT && attr->timeout > 31) ||
	    (mask & IB_QP_MIN_RNR_TIMER && attr->min_rnr_timer > 31) ||
	    (mask & IB_QP_RETRY_CNT && attr->retry_cnt > 7) ||
	    (mask & IB_QP_RNR_RETRY && attr->rnr_retry > 7) ||
	    (mask & IB_QP_MAX_QP_RD_ATOMIC &&
	     attr->max_rd_atomic > SROCE_MAX_RD_ATOMIC) ||
	    (mask & IB_QP_MAX_DEST_RD_ATOMIC &&
	     attr->max_dest_rd_atomic > SROCE_MAX_RD_ATOMIC) ||
	    (mask & IB_QP_PATH_MTU &&
	     (attr->path_mtu < IB_MTU_256 || attr->path_mtu > IB_MTU_4096)))
		return -EINVAL;
	return 0;
}

static bool path_is_loopback(struct sroce_link *link,
			     const struct sroce_path *path)
{
	const struct sroce_local_address *local =
		sroce_address_find(link->net, &path->dst, path->ifindex);

	return READ_ONCE(link->same_host) && local && local->link == link;
}

/* Packets to another link of this namespace never meet the netdev's MTU. */
static bool mtu_fits_path(const struct sroce_qp *qp,
			  const struct sroce_qp_change *change)
{
	const struct sroce_path *path =
		change->mask & IB_QP_AV ? &change->path : &qp->flow.path;
	int mtu = change->mask & IB_QP_PATH_MTU ?
			  ib_mtu_enum_to_int(change->attr->path_mtu) :
			  sroce_qp_mtu(qp);

	return !(change->mask & (IB_QP_AV | IB_QP_PATH_MTU)) ||
	       mtu <= ib_mtu_enum_to_int(READ_ONCE(qp->port->active_mtu)) ||
	       sroce_address_find(qp->port->link.net, &path->dst,
				  path->ifindex);
}

static void remember_for_query(struct sroce_verbs_qp *vqp,
			       const struct ib_qp_attr *attr, int mask)
{
	if (mask & IB_QP_AV) {
		vqp->ah_attr = attr->ah_attr;
		vqp->ah_attr.grh.sgid_attr = NULL;
	}
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		vqp->max_rd_atomic = attr->max_rd_atomic;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		vqp->max_dest_rd_atomic = attr->max_dest_rd_atomic;
}

static int change_qp(struct sroce_verbs_qp *vqp, struct sroce_qp_change *change)
{
	struct sroce_qp *qp = vqp->qp;
	int err;

	sroce_qp_lock(qp);
	change->loopback = change->mask & IB_QP_AV &&
			   path_is_loopback(&qp->port->link, &change->path);
	err = mtu_fits_path(qp, change) ? sroce_qp_change_apply(qp, change) :
					  -EINVAL;
	if (!err)
		remember_for_query(vqp, change->attr, change->mask);
	sroce_qp_unlock_and_run(qp);
	return err;
}

static int modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		     struct ib_udata *udata)
{
	struct sroce_qp_change change = { .attr = attr, .mask = mask };
	struct sroce_verbs_qp *vqp = to_verbs_qp(ibqp);
	int err;

	err = sroce_udata_check(udata, 0) ?: check_qp_attr(attr, mask);
	if (!err && mask & IB_QP_AV)
		err = sroce_path_from_attr(&attr->ah_attr, &change.path);
	if (err)
		return err;
	sroce_runner_send_posted(vqp->qp);
	err = sroce_qp_change_prepare(vqp->qp, &change) ?:
							  change_qp(vqp, &change);
	sroce_qp_change_free(vqp->qp, &change);

	if (!err && mask & IB_QP_STATE && attr->qp_state == IB_QPS_RESET)
		sroce_qp_forget_completions(ibqp);
	return err;
}

const struct ib_device_ops sroce_modify_qp_ops = {
	.modify_qp = modify_qp,
};

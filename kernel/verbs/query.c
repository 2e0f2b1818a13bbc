// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the device and its port say about themselves. */

#include <rdma/ib_mad.h>

#include "../compat/compat.h"
#include "../mem/on_demand.h"
#include "../wire/packet.h"
#include "context.h"
#include "device.h"
#include "netdev.h"
#include "query.h"

/* The longest that an ACK is delayed, as 4.096 us times a power of two. */
#define ACK_DELAY_EXPONENT 12

/*
 * We have no OUI, so this is "roc" in ASCII, in a range that the IEEE leaves to
 * local use. Programs take 0 and 0xffffff for rxe, and work around its faults.
 */
#define VENDOR_ID 0x726f63

static void describe_on_demand(struct ib_device_attr *attr)
{
	u32 sends = IB_ODP_SUPPORT_SEND | IB_ODP_SUPPORT_RECV |
		    IB_ODP_SUPPORT_SRQ_RECV;
	u32 all = sends | IB_ODP_SUPPORT_WRITE | IB_ODP_SUPPORT_READ |
		  IB_ODP_SUPPORT_ATOMIC;

	attr->kernel_cap_flags |= IBK_ON_DEMAND_PAGING;
	attr->odp_caps = (struct ib_odp_caps){
		.general_caps = IB_ODP_SUPPORT | IB_ODP_SUPPORT_IMPLICIT,
		.per_transport_caps.rc_odp_caps = all,
		.per_transport_caps.xrc_odp_caps = all & ~IB_ODP_SUPPORT_RECV,
		.per_transport_caps.uc_odp_caps = sends | IB_ODP_SUPPORT_WRITE,
		.per_transport_caps.ud_odp_caps = sends,
	};
}

static int query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			struct ib_udata *udata)
{
	int err = sroce_udata_check(udata, 0);

	if (err)
		return err;
	*attr = (struct ib_device_attr){
		.sys_image_guid = ibdev->node_guid,
		.vendor_id = VENDOR_ID,
		.device_cap_flags =
			IB_DEVICE_PORT_ACTIVE_EVENT | IB_DEVICE_SYS_IMAGE_GUID |
			IB_DEVICE_RC_RNR_NAK_GEN | IB_DEVICE_CURR_QP_STATE_MOD |
			IB_DEVICE_SRQ_RESIZE | IB_DEVICE_XRC |
			IB_DEVICE_MEM_MGT_EXTENSIONS | IB_DEVICE_MEM_WINDOW |
			IB_DEVICE_MEM_WINDOW_TYPE_2B | IB_DEVICE_ATOMIC_WRITE |
			IB_DEVICE_FLUSH_GLOBAL,
		.kernel_cap_flags = IBK_ALLOW_USER_UNREG | IBK_SG_GAPS_REG,
		.max_mr_size = SROCE_MAX_MR_SIZE,
		.page_size_cap = PAGE_MASK,
		.max_pd = SROCE_MAX_PD,
		.max_mr = SROCE_MAX_MR,
		.max_ah = SROCE_MAX_AH,
		.max_cq = SROCE_MAX_CQ,
		.max_cqe = SROCE_MAX_CQE,
		.cq_caps.max_cq_moderation_count = U16_MAX,
		.cq_caps.max_cq_moderation_period = U16_MAX,
		.max_qp = SROCE_MAX_QP,
		.max_qp_wr = SROCE_MAX_WR,
		.max_send_sge = SROCE_MAX_SGE,
		.max_recv_sge = SROCE_MAX_SGE,
		.max_sge_rd = SROCE_MAX_SGE,
		.max_qp_rd_atom = to_sroce(ibdev)->max_rd_atomic,
		.max_qp_init_rd_atom = to_sroce(ibdev)->max_rd_atomic,
		.max_res_rd_atom = SROCE_MAX_RD_ATOMIC * SROCE_MAX_QP,
		.max_mw = SROCE_MAX_MW,
		.max_srq = SROCE_MAX_SRQ,
		.max_srq_wr = SROCE_MAX_WR,
		.max_srq_sge = SROCE_MAX_SGE,
		.max_fast_reg_page_list_len = SROCE_MAX_FAST_REG_PIECES,
		.max_mcast_grp = SROCE_MAX_GROUPS,
		.max_mcast_qp_attach = SROCE_MAX_GROUP_MEMBERS,
		.max_total_mcast_qp_attach =
			SROCE_MAX_GROUPS * SROCE_MAX_GROUP_MEMBERS,
		.atomic_cap = IB_ATOMIC_GLOB,
		/* Timestamps are in nanoseconds, and the clock's rate in kHz. */
		.timestamp_mask = U64_MAX,
		.hca_core_clock = NSEC_PER_SEC / 1000,
		.max_pkeys = 1,
		.local_ca_ack_delay = ACK_DELAY_EXPONENT,
	};
	if (SROCE_HAS_ON_DEMAND)
		describe_on_demand(attr);
	return 0;
}

static int query_port(struct ib_device *ibdev, u32 port,
		      struct ib_port_attr *attr)
{
	struct sroce_device *dev = to_sroce(ibdev);
	bool active = READ_ONCE(dev->port.active);

	attr->state = active ? IB_PORT_ACTIVE : IB_PORT_DOWN;
	attr->phys_state = active ? IB_PORT_PHYS_STATE_LINK_UP :
				    IB_PORT_PHYS_STATE_DISABLED;
	attr->max_mtu = IB_MTU_4096;
	attr->active_mtu = READ_ONCE(dev->port.active_mtu);
	attr->max_msg_sz = SROCE_MAX_MESSAGE;
	attr->gid_tbl_len = SROCE_MAX_GIDS;
	attr->pkey_tbl_len = 1;
	attr->max_vl_num = 1;
	attr->port_cap_flags = IB_PORT_CM_SUP;
	attr->ip_gids = true;

	/* Default to the lowest speed: the core would log a netdev that has none. */
	attr->active_speed = IB_SPEED_SDR;
	attr->active_width = IB_WIDTH_1X;
	if (sroce_netdev_has_speed(dev))
		ib_get_eth_speed(ibdev, port, &attr->active_speed,
				 &attr->active_width);
	return 0;
}

static int get_port_immutable(struct ib_device *ibdev, u32 port,
			      struct ib_port_immutable *immutable)
{
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP;
	immutable->gid_tbl_len = SROCE_MAX_GIDS;
	immutable->pkey_tbl_len = 1;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

static int query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey)
{
	if (index)
		return -EINVAL;
	*pkey = SROCE_DEFAULT_PKEY;
	return 0;
}

static enum rdma_link_layer get_link_layer(struct ib_device *ibdev, u32 port)
{
	return IB_LINK_LAYER_ETHERNET;
}

/* Scripts read this to find a software device's netdev. */
static ssize_t parent_show(struct device *device, struct device_attribute *attr,
			   char *text)
{
	struct sroce_link *link =
		&to_sroce(rdma_device_to_ibdev(device))->port.link;
	struct net_device *netdev;
	ssize_t len;

	rcu_read_lock();
	netdev = dev_get_by_index_rcu(link->net, link->ifindex);
	len = netdev ? sysfs_emit(text, "%s\n", netdev->name) : -ENODEV;
	rcu_read_unlock();
	return len;
}
static DEVICE_ATTR_RO(parent);

static struct attribute *device_attrs[] = { &dev_attr_parent.attr, NULL };
static const struct attribute_group device_group = { .attrs = device_attrs };

const struct ib_device_ops sroce_query_ops = {
	.device_group = &device_group,
	.query_device = query_device,
	.query_port = query_port,
	.get_port_immutable = get_port_immutable,
	.query_pkey = query_pkey,
	.get_link_layer = get_link_layer,
};

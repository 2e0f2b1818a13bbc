// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The core reads the standard port counters by handing the driver a performance
 * management datagram (MAD). The answers are made from the link's own counters.
 */

#include <rdma/ib_pma.h>

#include "device.h"
#include "port_counters.h"

#define SUM(link, name) sroce_counter_sum(link, SROCE_COUNTER_##name)

/* Data is counted in words of four bytes. */
#define WORDS(link, name) (SUM(link, name) / 4)

/* The specification has a counter stop at its greatest value. */
static u8 saturate_8(u64 count)
{
	return min_t(u64, count, U8_MAX);
}

static __be16 saturate_be16(u64 count)
{
	return cpu_to_be16(min_t(u64, count, U16_MAX));
}

static __be32 saturate_be32(u64 count)
{
	return cpu_to_be32(min_t(u64, count, U32_MAX));
}

/* Traffic is counted in 64 bits, and not split into unicast and multicast. */
static void put_class_info(struct ib_class_port_info *info)
{
	info->base_version = IB_MGMT_BASE_VERSION;
	info->class_version = 1;
	info->capability_mask = IB_PMA_CLASS_CAP_EXT_WIDTH_NOIETF;
}

static void put_counters(struct ib_pma_portcounters *counters,
			 const struct sroce_link *link)
{
	counters->port_select = SROCE_PORT_NUM;
	counters->link_downed_counter = saturate_8(SUM(link, link_downed));
	counters->port_rcv_errors = saturate_be16(SUM(link, icrc_errors) +
						  SUM(link, malformed_packets));
	counters->port_xmit_discards =
		saturate_be16(SUM(link, no_route) + SUM(link, local_drops));
	counters->port_rcv_constraint_errors =
		saturate_8(SUM(link, wrong_pkey));
	counters->port_xmit_data = saturate_be32(WORDS(link, sent_bytes));
	counters->port_rcv_data = saturate_be32(WORDS(link, rcvd_bytes));
	counters->port_xmit_packets = saturate_be32(SUM(link, sent_packets));
	counters->port_rcv_packets = saturate_be32(SUM(link, rcvd_packets));
}

static void put_extended_counters(struct ib_pma_portcounters_ext *counters,
				  const struct sroce_link *link)
{
	counters->port_select = SROCE_PORT_NUM;
	counters->port_xmit_data = cpu_to_be64(WORDS(link, sent_bytes));
	counters->port_rcv_data = cpu_to_be64(WORDS(link, rcvd_bytes));
	counters->port_xmit_packets = cpu_to_be64(SUM(link, sent_packets));
	counters->port_rcv_packets = cpu_to_be64(SUM(link, rcvd_packets));
}

/*
 * The core also offers us each MAD that arrives, with its completion. Those are
 * left to the core's agents, unread: the network has no business with a host's
 * counters.
 */
static int process_mad(struct ib_device *ibdev, int flags, u32 port,
		       const struct ib_wc *wc, const struct ib_grh *grh,
		       const struct ib_mad *request, struct ib_mad *response,
		       size_t *response_size, u16 *pkey_index)
{
	const struct sroce_link *link = &to_sroce(ibdev)->port.link;
	struct ib_pma_mad *pma = (struct ib_pma_mad *)response;

	if (wc || request->mad_hdr.mgmt_class != IB_MGMT_CLASS_PERF_MGMT ||
	    request->mad_hdr.method != IB_MGMT_METHOD_GET)
		return IB_MAD_RESULT_SUCCESS;

	*pma = (struct ib_pma_mad){ .mad_hdr = request->mad_hdr };
	pma->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
	switch (request->mad_hdr.attr_id) {
	case IB_PMA_CLASS_PORT_INFO:
		put_class_info((void *)pma->data);
		break;
	case IB_PMA_PORT_COUNTERS:
		put_counters((void *)pma->data, link);
		break;
	case IB_PMA_PORT_COUNTERS_EXT:
		put_extended_counters((void *)pma->data, link);
		break;
	default:
		return IB_MAD_RESULT_FAILURE;
	}
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

const struct ib_device_ops sroce_port_counters_ops = {
	.process_mad = process_mad,
};

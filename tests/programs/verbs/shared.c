// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Makes shared receive queues and XRC domains. */

#include <fcntl.h>

#include "harness.h"

struct ibv_srq *srq_try_create(struct ibv_pd *pd, __u32 max_wr, __u32 max_sge)
{
	struct ibv_srq_init_attr init = { .attr = { max_wr, max_sge, 0 } };

	return ibv_create_srq(pd, &init);
}

struct ibv_xrcd *xrcd_open(struct host *host)
{
	struct ibv_xrcd_init_attr attr = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = -1,
		.oflags = O_CREAT,
	};

	return check_made(ibv_open_xrcd(host->context, &attr));
}

struct ibv_srq *xrc_srq_create(struct ibv_xrcd *xrcd, struct ibv_pd *pd,
			       struct ibv_cq *cq)
{
	struct ibv_srq_init_attr_ex init = {
		.attr = { setup.cap.max_recv_wr, setup.cap.max_recv_sge, 0 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
		.srq_type = IBV_SRQT_XRC,
		.pd = pd,
		.xrcd = xrcd,
		.cq = cq,
	};

	return check_made(ibv_create_srq_ex(pd->context, &init));
}

__u32 xrc_srq_number(struct ibv_srq *srq)
{
	uint32_t number;

	check_equal(ibv_get_srq_num(srq, &number), 0);
	return number;
}

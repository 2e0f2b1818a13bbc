// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Two QPs that face each other, so that the device copies between buffers that
 * the CPU may be unable to reach. They use SENDs, and so allow no remote access.
 */

#include <string.h>

#include "fabric.h"
#include "util.h"

#define ACK_TIMEOUT 17 /* half a second */

static int connect_qp(struct ibv_qp *qp, const struct ibv_qp *peer,
		      const struct ibv_qp_attr *path)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = path->port_num,
		.path_mtu = path->path_mtu,
		.ah_attr = path->ah_attr,
		.dest_qp_num = peer->qp_num,
		.min_rnr_timer = 1,
		.timeout = ACK_TIMEOUT,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};
	int err;

	err = ibv_modify_qp(qp, &attr,
			    IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
				    IBV_QP_ACCESS_FLAGS);
	if (err)
		return err;
	attr.qp_state = IBV_QPS_RTR;
	err = ibv_modify_qp(qp, &attr,
			    IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU |
				    IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				    IBV_QP_MAX_DEST_RD_ATOMIC |
				    IBV_QP_MIN_RNR_TIMER);
	if (err)
		return err;
	attr.qp_state = IBV_QPS_RTS;
	return ibv_modify_qp(qp, &attr,
			     IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT |
				     IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
				     IBV_QP_MAX_QP_RD_ATOMIC);
}

static int find_gid(const struct rdma_cm_id *id, int table_length,
		    struct ibv_global_route *grh)
{
	const union ibv_gid *own = &id->route.addr.addr.ibaddr.sgid;
	struct ibv_gid_entry entry;

	for (int i = 0; i < MIN(table_length, UINT8_MAX + 1); i++) {
		if (ibv_query_gid_ex(id->verbs, id->port_num, i, &entry, 0) ||
		    memcmp(&entry.gid, own, sizeof(*own)))
			continue;
		grh->sgid_index = i;
		grh->dgid = *own;
		return 0;
	}
	return EADDRNOTAVAIL;
}

/* From the route's source to itself. */
static int find_path(const struct rdma_cm_id *id, struct ibv_qp_attr *path)
{
	struct ibv_port_attr port;
	int err = ibv_query_port(id->verbs, id->port_num, &port);

	if (err)
		return err;
	*path = (struct ibv_qp_attr){
		.port_num = id->port_num,
		.path_mtu = port.active_mtu,
		.ah_attr = { .is_global = 1,
			     .grh.hop_limit = 1,
			     .dlid = port.lid,
			     .port_num = id->port_num },
	};
	return find_gid(id, port.gid_tbl_len, &path->ah_attr.grh);
}

int loopback_open(struct loopback *loopback, const struct fabric *fabric,
		  unsigned int depth)
{
	struct ibv_qp_init_attr attributes = qp_attributes(fabric, depth);
	struct ibv_pd *pd = fabric->route->pd;
	struct ibv_qp_attr path;
	int err;

	loopback->sender = ibv_create_qp(pd, &attributes);
	if (loopback->sender)
		loopback->receiver = ibv_create_qp(pd, &attributes);
	if (!loopback->receiver)
		return dio_cannot(errno, "create a loopback QP");
	err = find_path(fabric->route->id, &path);
	err = err ?: connect_qp(loopback->sender, loopback->receiver, &path);
	err = err ?: connect_qp(loopback->receiver, loopback->sender, &path);
	return err ? dio_cannot(err, "connect the loopback QPs") : 0;
}

void loopback_close(struct loopback *loopback)
{
	if (loopback->sender)
		ibv_destroy_qp(loopback->sender);
	if (loopback->receiver)
		ibv_destroy_qp(loopback->receiver);
	*loopback = (struct loopback){};
}

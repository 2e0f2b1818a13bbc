// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Two QPs that face each other, so that the device copies between buffers that
 * the CPU may be unable to reach. They use SENDs, and so allow no remote access.
 */

#include "connection.h"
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

/* The admin queue's path, turned back to its source. */
static int find_path(struct connection *conn, struct ibv_qp_attr *path)
{
	struct rdma_cm_id *admin = conn->queues[ADMIN_QUEUE];
	struct ibv_qp_init_attr unused;
	int err = ibv_query_qp(admin->qp, path,
			       IBV_QP_AV | IBV_QP_PORT | IBV_QP_PATH_MTU,
			       &unused);

	path->ah_attr.grh.dgid = admin->route.addr.addr.ibaddr.sgid;
	return err;
}

int connection_add_loopback(struct connection *conn)
{
	struct ibv_qp_init_attr attributes = qp_attributes(conn, SLOTS);
	struct ibv_qp_attr path;
	int err;

	conn->copy_from = ibv_create_qp(conn->pd, &attributes);
	if (conn->copy_from)
		conn->copy_to = ibv_create_qp(conn->pd, &attributes);
	if (!conn->copy_to)
		return dio_cannot(errno, "create a loopback QP");
	err = find_path(conn, &path);
	err = err ?: connect_qp(conn->copy_from, conn->copy_to, &path);
	err = err ?: connect_qp(conn->copy_to, conn->copy_from, &path);
	return err ? dio_cannot(err, "connect the loopback QPs") : 0;
}

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Both sides of an RDMA CM connection, in one thread and two namespaces. */
#ifndef SROCE_LOAD_CM_H
#define SROCE_LOAD_CM_H

#include <rdma/rdma_cma.h>

struct cm_side {
	struct rdma_event_channel *events;
	struct rdma_cm_id *id;
};

void enter_netns(const char *path);
void cm_expect(struct cm_side *side, enum rdma_cm_event_type type);
void cm_listen(struct cm_side *server, struct sockaddr_in *address);
void cm_resolve(struct cm_side *client, struct sockaddr_in *address);
void cm_request(struct cm_side *client, struct cm_side *server,
		struct rdma_conn_param *param);
void cm_accept(struct cm_side *client, struct cm_side *server,
	       struct rdma_conn_param *param);

#endif

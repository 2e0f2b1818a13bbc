// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Connects queues through the RDMA CM, and ends them. */

#include <stdlib.h>

#include "connection.h"
#include "util.h"

/* Two queues and the loopback, each with sends and receives. */
#define CQ_ENTRIES (2 * (QUEUES + 1) * SLOTS)
#define MOST_RETRIES 7

static int create_parts(struct connection *conn)
{
	int err;

	conn->events = rdma_create_event_channel();
	if (!conn->events)
		return dio_cannot(errno, "open the RDMA CM");
	conn->channel = ibv_create_comp_channel(conn->pd->context);
	if (!conn->channel)
		return dio_cannot(errno, "create a completion channel");
	conn->cq = ibv_create_cq(conn->pd->context, CQ_ENTRIES, NULL,
				 conn->channel, 0);
	if (!conn->cq)
		return dio_cannot(errno, "create a CQ");
	conn->capsule_mr = ibv_reg_mr(conn->pd, &conn->capsules,
				      sizeof(conn->capsules),
				      IBV_ACCESS_LOCAL_WRITE);
	if (!conn->capsule_mr)
		return dio_cannot(errno, "register memory for commands");
	err = ibv_req_notify_cq(conn->cq, 0);
	return err ? dio_cannot(err, "arm the CQ") : 0;
}

int connection_create(struct rdma_cm_id *route, struct ibv_pd *pd,
		      uint32_t timeout_ms, struct connection **created)
{
	struct connection *conn = calloc(1, sizeof(*conn));
	int err;

	if (!conn)
		return dio_cannot(ENOMEM, "connect");
	conn->route = route;
	conn->pd = pd;
	conn->timeout_ms = timeout_ms;
	err = create_parts(conn);
	if (err)
		connection_destroy(conn);
	else
		*created = conn;
	return err;
}

/* Once the QPs are gone, nothing reaches the memory of their PD. */
void connection_destroy(struct connection *conn)
{
	if (!conn)
		return;
	for (int queue = QUEUES - 1; queue >= 0; queue--) {
		struct rdma_cm_id *id = conn->queues[queue];

		if (id && id->qp) {
			rdma_disconnect(id);
			rdma_destroy_qp(id);
		}
		if (id)
			rdma_destroy_id(id);
	}
	if (conn->copy_from)
		ibv_destroy_qp(conn->copy_from);
	if (conn->copy_to)
		ibv_destroy_qp(conn->copy_to);
	if (conn->capsule_mr)
		ibv_dereg_mr(conn->capsule_mr);
	if (conn->cq)
		ibv_destroy_cq(conn->cq);
	if (conn->channel)
		ibv_destroy_comp_channel(conn->channel);
	if (conn->events)
		rdma_destroy_event_channel(conn->events);
	free(conn);
}

static int event_error(const struct rdma_cm_event *event)
{
	switch (event->event) {
	case RDMA_CM_EVENT_REJECTED:
		return dio_error(
			ECONNREFUSED,
			"no target accepted the connection (CM reason %d)",
			event->status);
	case RDMA_CM_EVENT_DISCONNECTED:
		return dio_error(ECONNRESET, "the target disconnected");
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		return dio_error(ENODEV, "the RDMA device was removed");
	case RDMA_CM_EVENT_ADDR_ERROR:
	case RDMA_CM_EVENT_ROUTE_ERROR:
	case RDMA_CM_EVENT_CONNECT_ERROR:
	case RDMA_CM_EVENT_UNREACHABLE:
		return dio_error(EHOSTUNREACH, "cannot reach the target (%s)",
				 rdma_event_str(event->event));
	default:
		return 0;
	}
}

/* Returns the waiting event's type, unless it is a failure. */
int connection_check_events(struct connection *conn)
{
	struct rdma_cm_event *event;
	int result;

	if (rdma_get_cm_event(conn->events, &event))
		return dio_cannot(errno, "read a CM event");
	result = event_error(event) ?: (int)event->event;
	rdma_ack_cm_event(event);
	return result;
}

static int await_event(struct connection *conn, int wanted)
{
	struct pollfd file = { .fd = conn->events->fd, .events = POLLIN };
	int64_t deadline = now_ms() + conn->timeout_ms;
	int result;

	do {
		result = poll_until(&file, 1, deadline);
		if (!result)
			return dio_error(ETIMEDOUT, "no target answered");
		if (result > 0)
			result = connection_check_events(conn);
	} while (result >= 0 && result != wanted);
	return MIN(result, 0);
}

static int find_route(struct connection *conn, struct rdma_cm_id *id)
{
	int err;

	if (rdma_resolve_addr(id, NULL, rdma_get_peer_addr(conn->route),
			      conn->timeout_ms))
		return dio_cannot(errno, "resolve the target's address");
	err = await_event(conn, RDMA_CM_EVENT_ADDR_RESOLVED);
	if (err)
		return err;
	if (id->verbs != conn->pd->context)
		return dio_error(
			ENODEV, "the target is now behind another RDMA device");
	if (rdma_resolve_route(id, conn->timeout_ms))
		return dio_cannot(errno, "find a route to the target");
	return await_event(conn, RDMA_CM_EVENT_ROUTE_RESOLVED);
}

static int create_qp(struct connection *conn, unsigned int queue,
		     unsigned int depth)
{
	struct ibv_qp_init_attr attributes = qp_attributes(conn, depth);
	int err = 0;

	if (rdma_create_qp(conn->queues[queue], conn->pd, &attributes))
		return dio_cannot(errno, "create a QP");
	for (unsigned int i = 0; !err && i < depth; i++)
		err = step_expect_reply(conn, queue, i);
	return err;
}

int connection_add_queue(struct connection *conn, unsigned int queue,
			 unsigned int depth, uint16_t controller_id)
{
	/* A full NVMe queue has one entry free. */
	struct nvme_cm_request request = {
		.queue_id = htole16(queue),
		.receive_entries = htole16(depth + 1),
		.send_entries_less_one = htole16(depth),
		.controller_id = htole16(controller_id),
	};
	struct rdma_conn_param parameters = {
		.private_data = &request,
		.private_data_len = sizeof(request),
		.responder_resources = RDMA_MAX_RESP_RES,
		.retry_count = MOST_RETRIES,
		.rnr_retry_count = MOST_RETRIES,
	};
	struct rdma_cm_id **id = &conn->queues[queue];
	int err;

	if (rdma_create_id(conn->events, id, NULL, RDMA_PS_TCP))
		return dio_cannot(errno, "create a CM ID");
	err = find_route(conn, *id) ?: create_qp(conn, queue, depth);
	if (err)
		return err;
	if (rdma_connect(*id, &parameters))
		return dio_cannot(errno, "connect");
	return await_event(conn, RDMA_CM_EVENT_ESTABLISHED);
}

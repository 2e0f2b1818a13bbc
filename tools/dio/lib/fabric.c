// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Connects QPs through the RDMA CM, posts to them, and waits for them. */

#include "fabric.h"
#include "util.h"

#define MOST_RETRIES 7

int fabric_open(struct fabric *fabric, const struct route *route,
		uint32_t timeout_ms, int cq_entries)
{
	struct ibv_context *device = route->pd->context;
	int err;

	fabric->route = route;
	fabric->timeout_ms = timeout_ms;
	fabric->events = rdma_create_event_channel();
	if (!fabric->events)
		return dio_cannot(errno, "open the RDMA CM");
	fabric->channel = ibv_create_comp_channel(device);
	if (!fabric->channel)
		return dio_cannot(errno, "create a completion channel");
	fabric->cq =
		ibv_create_cq(device, cq_entries, NULL, fabric->channel, 0);
	if (!fabric->cq)
		return dio_cannot(errno, "create a CQ");
	err = ibv_req_notify_cq(fabric->cq, 0);
	return err ? dio_cannot(err, "arm the CQ") : 0;
}

void fabric_close(struct fabric *fabric)
{
	if (fabric->cq)
		ibv_destroy_cq(fabric->cq);
	if (fabric->channel)
		ibv_destroy_comp_channel(fabric->channel);
	if (fabric->events)
		rdma_destroy_event_channel(fabric->events);
	*fabric = (struct fabric){};
}

static int event_error(const struct rdma_cm_event *event, const char *peer)
{
	switch (event->event) {
	case RDMA_CM_EVENT_REJECTED:
		return dio_error(ECONNREFUSED,
				 "no %s accepted the connection (CM reason %d)",
				 peer, event->status);
	case RDMA_CM_EVENT_DISCONNECTED:
		return dio_error(ECONNRESET, "the %s disconnected", peer);
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		return dio_error(ENODEV, "the RDMA device was removed");
	case RDMA_CM_EVENT_ADDR_ERROR:
	case RDMA_CM_EVENT_ROUTE_ERROR:
	case RDMA_CM_EVENT_CONNECT_ERROR:
	case RDMA_CM_EVENT_UNREACHABLE:
		return dio_error(EHOSTUNREACH, "cannot reach the %s (%s)", peer,
				 rdma_event_str(event->event));
	default:
		return 0;
	}
}

/* Returns the waiting event's type, unless it is a failure. */
static int take_event(struct fabric *fabric)
{
	struct rdma_cm_event *event;
	int result;

	if (rdma_get_cm_event(fabric->events, &event))
		return dio_cannot(errno, "read a CM event");
	result = event_error(event, fabric->route->peer) ?: (int)event->event;
	rdma_ack_cm_event(event);
	return result;
}

static int await_event(struct fabric *fabric, int wanted)
{
	struct pollfd file = { .fd = fabric->events->fd, .events = POLLIN };
	int64_t deadline = now_ms() + fabric->timeout_ms;
	int result;

	do {
		result = poll_until(&file, 1, deadline);
		if (!result)
			return dio_error(ETIMEDOUT, "no %s answered",
					 fabric->route->peer);
		if (result > 0)
			result = take_event(fabric);
	} while (result >= 0 && result != wanted);
	return MIN(result, 0);
}

static int find_path(struct fabric *fabric, struct rdma_cm_id *id)
{
	const struct route *route = fabric->route;
	int err;

	if (rdma_resolve_addr(id, NULL, rdma_get_peer_addr(route->id),
			      fabric->timeout_ms))
		return dio_error(EHOSTUNREACH,
				 "cannot resolve the %s's address: %m",
				 route->peer);
	err = await_event(fabric, RDMA_CM_EVENT_ADDR_RESOLVED);
	if (err)
		return err;
	if (id->verbs != route->pd->context)
		return dio_error(ENODEV,
				 "the %s is now behind another RDMA device",
				 route->peer);
	if (rdma_resolve_route(id, fabric->timeout_ms))
		return dio_cannot(errno, "find a route");
	return await_event(fabric, RDMA_CM_EVENT_ROUTE_RESOLVED);
}

int fabric_create_qp(struct fabric *fabric, unsigned int depth,
		     struct rdma_cm_id **id)
{
	struct ibv_qp_init_attr attributes = qp_attributes(fabric, depth);
	int err;

	if (rdma_create_id(fabric->events, id, NULL, RDMA_PS_TCP))
		return dio_cannot(errno, "create a CM ID");
	err = find_path(fabric, *id);
	if (!err && rdma_create_qp(*id, fabric->route->pd, &attributes))
		return dio_cannot(errno, "create a QP");
	return err;
}

int fabric_connect(struct fabric *fabric, struct rdma_cm_id *id,
		   const void *private_data, uint8_t size)
{
	struct rdma_conn_param parameters = {
		.private_data = private_data,
		.private_data_len = size,
		.responder_resources = RDMA_MAX_RESP_RES,
		.retry_count = MOST_RETRIES,
		.rnr_retry_count = MOST_RETRIES,
	};

	if (rdma_connect(id, &parameters))
		return dio_cannot(errno, "connect");
	return await_event(fabric, RDMA_CM_EVENT_ESTABLISHED);
}

void fabric_destroy_qp(struct rdma_cm_id **id)
{
	if (!*id)
		return;
	if ((*id)->qp) {
		rdma_disconnect(*id);
		rdma_destroy_qp(*id);
	}
	rdma_destroy_id(*id);
	*id = NULL;
}

int post_send(struct ibv_qp *qp, uint64_t work_id, struct ibv_sge sge)
{
	struct ibv_send_wr wr = { .wr_id = work_id,
				  .opcode = IBV_WR_SEND,
				  .sg_list = &sge,
				  .num_sge = 1 };
	struct ibv_send_wr *bad;
	int err = ibv_post_send(qp, &wr, &bad);

	return err ? dio_cannot(err, "post a SEND") : 0;
}

int post_receive(struct ibv_qp *qp, uint64_t work_id, struct ibv_sge sge)
{
	struct ibv_recv_wr wr = { .wr_id = work_id,
				  .sg_list = &sge,
				  .num_sge = 1 };
	struct ibv_recv_wr *bad;
	int err = ibv_post_recv(qp, &wr, &bad);

	return err ? dio_cannot(err, "post a receive") : 0;
}

int fabric_sleep(const struct fabric *fabric, int other_file, int64_t deadline)
{
	struct pollfd files[] = {
		{ .fd = fabric->channel->fd, .events = POLLIN },
		{ .fd = fabric->events->fd, .events = POLLIN },
		{ .fd = other_file, .events = POLLIN },
	};
	int ready = poll_until(files, ARRAY_SIZE(files), deadline);

	if (ready <= 0)
		return ready ?: FABRIC_DEADLINE;
	/* Replies that came before a disconnection still count. */
	if (files[0].revents)
		return FABRIC_COMPLETION;
	return files[1].revents ? FABRIC_CM_EVENT : FABRIC_OTHER_FILE;
}

/* The CQ is armed whenever no event waits, so no completion is slept through. */
static int rearm(struct fabric *fabric)
{
	struct ibv_cq *cq;
	void *unused;
	int err;

	if (ibv_get_cq_event(fabric->channel, &cq, &unused))
		return dio_cannot(errno, "read a completion event");
	ibv_ack_cq_events(cq, 1);
	err = ibv_req_notify_cq(cq, 0);
	return err ? dio_cannot(err, "arm the CQ") : 0;
}

int fabric_wake(struct fabric *fabric, enum fabric_wakeup wakeup)
{
	int result = 0;

	if (wakeup == FABRIC_COMPLETION)
		result = rearm(fabric);
	else if (wakeup == FABRIC_CM_EVENT)
		result = take_event(fabric);
	return MIN(result, 0);
}

int fabric_next(struct fabric *fabric, int64_t deadline, struct ibv_wc *wc)
{
	int found;

	while (!(found = ibv_poll_cq(fabric->cq, 1, wc))) {
		int result = fabric_sleep(fabric, -1, deadline);

		if (result == FABRIC_DEADLINE)
			return dio_error(ETIMEDOUT,
					 "the %s did not answer in time",
					 fabric->route->peer);
		result = result < 0 ? result : fabric_wake(fabric, result);
		if (result)
			return result;
	}
	if (found < 0)
		return dio_cannot(EIO, "poll the CQ");
	if (wc->status != IBV_WC_SUCCESS)
		return dio_error(ECONNRESET, "the connection failed: %s",
				 ibv_wc_status_str(wc->status));
	return 0;
}

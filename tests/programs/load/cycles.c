// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * sroce-cycles COUNT ADDRESS SERVER_NETNS CLIENT_NETNS
 *
 * Connects through the RDMA CM, sends one message, checks it and disconnects,
 * so many times. The server listens at an IPv4 address.
 */

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>
#include <arpa/inet.h>
#include <rdma/rdma_cma.h>

#include "load.h"

#define RESOLVE_MS 30000

struct side {
	struct rdma_event_channel *events;
	struct rdma_cm_id *id;
	/* These outlast the connections. */
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	long message;
};

static struct side client, server;
static struct sockaddr_in address = { .sin_family = AF_INET };
static long cycle;

static void enter(const char *path)
{
	int fd = open(path, O_RDONLY);

	if (fd < 0 || setns(fd, CLONE_NEWNET))
		err(2, "%s", path);
	close(fd);
}

static struct rdma_cm_id *new_id(struct side *side)
{
	struct rdma_cm_id *id;

	side->events = side->events ?:
			       made(rdma_create_event_channel(), "a channel");
	done(rdma_create_id(side->events, &id, NULL, RDMA_PS_TCP), "an ID");
	return id;
}

static void expect(struct side *side, enum rdma_cm_event_type type)
{
	struct rdma_cm_event *event;

	done(rdma_get_cm_event(side->events, &event), "waiting for an event");
	if (event->event != type)
		errx(1, "cycle %ld: %s with status %d, not %s", cycle,
		     rdma_event_str(event->event), event->status,
		     rdma_event_str(type));
	side->id = event->id;
	rdma_ack_cm_event(event);
}

static void create_qp(struct side *side)
{
	struct ibv_context *context = side->id->verbs;
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.cap = { 1, 1, 1, 1, 0 },
		.sq_sig_all = true,
	};

	if (!side->pd) {
		side->pd = made(ibv_alloc_pd(context), "a PD");
		side->cq =
			made(ibv_create_cq(context, 2, NULL, NULL, 0), "a CQ");
		side->mr = made(ibv_reg_mr(side->pd, &side->message,
					   sizeof(side->message), ACCESS),
				"an MR");
	}
	attr.send_cq = side->cq;
	attr.recv_cq = side->cq;
	done(rdma_create_qp(side->id, side->pd, &attr), "a QP");
}

static void connect_sides(void)
{
	done(rdma_resolve_addr(new_id(&client), NULL,
			       (struct sockaddr *)&address, RESOLVE_MS),
	     "resolving the address");
	expect(&client, RDMA_CM_EVENT_ADDR_RESOLVED);
	done(rdma_resolve_route(client.id, RESOLVE_MS), "resolving the route");
	expect(&client, RDMA_CM_EVENT_ROUTE_RESOLVED);
	create_qp(&client);
	done(rdma_connect(client.id, NULL), "connecting");
	expect(&server, RDMA_CM_EVENT_CONNECT_REQUEST);
	create_qp(&server);
	done(rdma_accept(server.id, NULL), "accepting");
	expect(&client, RDMA_CM_EVENT_ESTABLISHED);
	expect(&server, RDMA_CM_EVENT_ESTABLISHED);
}

static struct ibv_sge message_of(const struct side *side)
{
	return (struct ibv_sge){ (uintptr_t)&side->message,
				 sizeof(side->message), side->mr->lkey };
}

static void await_success(const struct side *side)
{
	struct ibv_wc wc;
	int polled;

	while (!(polled = ibv_poll_cq(side->cq, 1, &wc)))
		usleep(100);
	if (polled < 0 || wc.status)
		errx(1, "cycle %ld: the SEND failed", cycle);
}

static void send_message(void)
{
	struct ibv_sge from = message_of(&client), to = message_of(&server);
	struct ibv_recv_wr *bad_recv, recv = { .sg_list = &to, .num_sge = 1 };
	struct ibv_send_wr *bad_send, send = {
		.sg_list = &from,
		.num_sge = 1,
		.opcode = IBV_WR_SEND,
	};

	client.message = cycle;
	done(ibv_post_recv(server.id->qp, &recv, &bad_recv), "receiving");
	done(ibv_post_send(client.id->qp, &send, &bad_send), "sending");
	await_success(&client);
	await_success(&server);
	if (server.message != cycle)
		errx(1, "cycle %ld: %ld arrived", cycle, server.message);
}

static void close_side(struct side *side)
{
	expect(side, RDMA_CM_EVENT_DISCONNECTED);
	done(rdma_disconnect(side->id), "answering a disconnection");
	rdma_destroy_qp(side->id);
	done(rdma_destroy_id(side->id), "destroying an ID");
}

int main(int argc, char **argv)
{
	struct rdma_cm_id *listener;
	long count = argc == 5 ? atol(argv[1]) : 0;

	if (count <= 0 || !inet_aton(argv[2], &address.sin_addr))
		errx(2, "usage: sroce-cycles COUNT ADDRESS NETNS NETNS");
	enter(argv[3]);
	listener = new_id(&server);
	done(rdma_bind_addr(listener, (struct sockaddr *)&address), "binding");
	done(rdma_listen(listener, 1), "listening");
	address.sin_port = rdma_get_src_port(listener);

	enter(argv[4]);
	for (cycle = 1; cycle <= count; cycle++) {
		struct side *first = cycle % 2 ? &client : &server;

		connect_sides();
		send_message();
		done(rdma_disconnect(first->id), "disconnecting");
		close_side(first == &client ? &server : &client);
		close_side(first);
	}
	return 0;
}

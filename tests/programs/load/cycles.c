// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * sroce-cycles COUNT ADDRESS SERVER_NETNS CLIENT_NETNS
 *
 * Connects through the RDMA CM, sends one message, checks it and disconnects,
 * so many times. The server listens at an IPv4 address.
 */

#include <unistd.h>
#include <arpa/inet.h>

#include "cm.h"
#include "load.h"

struct side {
	struct cm_side cm;
	/* These outlast the connections. */
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	long message;
};

static struct side client, server;
static struct sockaddr_in address = { .sin_family = AF_INET };
static long cycle;

static void create_qp(struct side *side)
{
	struct ibv_context *context = side->cm.id->verbs;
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
	done(rdma_create_qp(side->cm.id, side->pd, &attr), "a QP");
}

static void connect_sides(void)
{
	cm_resolve(&client.cm, &address);
	create_qp(&client);
	cm_request(&client.cm, &server.cm, NULL);
	create_qp(&server);
	cm_accept(&client.cm, &server.cm, NULL);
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
	done(ibv_post_recv(server.cm.id->qp, &recv, &bad_recv), "receiving");
	done(ibv_post_send(client.cm.id->qp, &send, &bad_send), "sending");
	await_success(&client);
	await_success(&server);
	if (server.message != cycle)
		errx(1, "cycle %ld: %ld arrived", cycle, server.message);
}

static void close_side(struct side *side)
{
	cm_expect(&side->cm, RDMA_CM_EVENT_DISCONNECTED);
	done(rdma_disconnect(side->cm.id), "answering a disconnection");
	rdma_destroy_qp(side->cm.id);
	done(rdma_destroy_id(side->cm.id), "destroying an ID");
}

int main(int argc, char **argv)
{
	long count = argc == 5 ? atol(argv[1]) : 0;

	if (count <= 0 || !inet_aton(argv[2], &address.sin_addr))
		errx(2, "usage: sroce-cycles COUNT ADDRESS NETNS NETNS");
	enter_netns(argv[3]);
	cm_listen(&server.cm, &address);

	enter_netns(argv[4]);
	for (cycle = 1; cycle <= count; cycle++) {
		struct side *first = cycle % 2 ? &client : &server;

		connect_sides();
		send_message();
		done(rdma_disconnect(first->cm.id), "disconnecting");
		close_side(first == &client ? &server : &client);
		close_side(first);
	}
	return 0;
}

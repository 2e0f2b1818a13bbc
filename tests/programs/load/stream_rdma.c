// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* sroce-stream's work over an RC QP. iWARP can do all of it too. */

#include <sys/param.h>

#include "cm.h"
#include "stream.h"

static struct cm_side client, server;
static struct ibv_mr *client_mr, *server_mr;

/* librdmacm makes the PD, and a CQ with a channel for each queue. */
static struct ibv_mr *equip(const struct stream *stream, struct rdma_cm_id *id,
			    char *buffer)
{
	int depth = stream->list * stream->lists_in_flight;
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.cap = { depth, depth, 1, 1, 0 },
	};

	done(rdma_create_qp(id, NULL, &attr), "a QP");
	return made(ibv_reg_mr(id->pd, buffer, buffer_length(stream), ACCESS),
		    "an MR");
}

static void connect_qps(struct stream *stream)
{
	bool reading = stream->opcode == IBV_WR_RDMA_READ;

	enter_netns(stream->server_netns);
	cm_listen(&server, &stream->address);
	enter_netns(stream->client_netns);
	cm_resolve(&client, &stream->address);
	client_mr = equip(stream, client.id,
			  reading ? stream->sink : stream->source);
	cm_request(&client, &server, NULL);
	server_mr = equip(stream, server.id,
			  reading ? stream->source : stream->sink);
	cm_accept(&client, &server, NULL);
}

static struct ibv_sge slot_in(const struct stream *stream,
			      const struct ibv_mr *mr, long slot)
{
	return (struct ibv_sge){ (uintptr_t)mr->addr + slot * stream->size,
				 stream->size, mr->lkey };
}

static void post_receives(const struct stream *stream, long first_slot)
{
	struct ibv_recv_wr wrs[MAX_LIST], *bad;
	struct ibv_sge sges[MAX_LIST];

	for (int i = 0; i < stream->list; i++) {
		sges[i] = slot_in(stream, server_mr, first_slot + i);
		wrs[i] = (struct ibv_recv_wr){ 0, &wrs[i + 1], &sges[i], 1 };
	}
	wrs[stream->list - 1].next = NULL;
	done(ibv_post_recv(server.id->qp, wrs, &bad), "posting receives");
}

/* Only the last of them wakes us, at either end. */
static void post_requests(const struct stream *stream, long first_slot)
{
	struct ibv_send_wr wrs[MAX_LIST], *last = &wrs[stream->list - 1], *bad;
	struct ibv_sge sges[MAX_LIST];

	for (int i = 0; i < stream->list; i++) {
		long slot = first_slot + i;

		sges[i] = slot_in(stream, client_mr, slot);
		/* Field by field: zeroing it all would show in the figures. */
		wrs[i].wr_id = 0;
		wrs[i].next = &wrs[i + 1];
		wrs[i].sg_list = &sges[i];
		wrs[i].num_sge = 1;
		wrs[i].opcode = stream->opcode;
		wrs[i].send_flags = 0;
		wrs[i].wr.rdma.remote_addr =
			slot_in(stream, server_mr, slot).addr;
		wrs[i].wr.rdma.rkey = server_mr->rkey;
	}
	last->next = NULL;
	last->send_flags = IBV_SEND_SIGNALED;
	if (stream->opcode == IBV_WR_SEND)
		last->send_flags |= IBV_SEND_SOLICITED;
	done(ibv_post_send(client.id->qp, wrs, &bad), "posting requests");
}

static int poll_successes(struct ibv_cq *cq, int most)
{
	struct ibv_wc wcs[MAX_LIST];
	int count = ibv_poll_cq(cq, most, wcs);

	if (count < 0)
		errx(1, "polling a CQ failed");
	for (int i = 0; i < count; i++)
		if (wcs[i].status)
			errx(1, "%s", ibv_wc_status_str(wcs[i].status));
	return count;
}

static void await(struct ibv_cq *cq, int count, bool solicited)
{
	void *context;

	while ((count -= poll_successes(cq, count))) {
		done(ibv_req_notify_cq(cq, solicited), "arming a CQ");
		count -= poll_successes(cq, count);
		if (!count)
			return;
		done(ibv_get_cq_event(cq->channel, &cq, &context),
		     "waiting for a CQ");
		ibv_ack_cq_events(cq, 1);
	}
}

/* iWARP completes a WRITE before it has arrived. A READ waits behind it. */
static void flush_writes(const struct stream *stream)
{
	struct stream read = *stream;

	read.opcode = IBV_WR_RDMA_READ;
	read.size = 0;
	read.list = 1;
	post_requests(&read, 0);
	await(client.id->send_cq, 1, false);
}

static void move(const struct stream *stream, long lists)
{
	bool sending = stream->opcode == IBV_WR_SEND;
	long posted = 0;

	for (long completed = 0; completed < lists; completed++) {
		while (posted <
		       MIN(lists, completed + stream->lists_in_flight)) {
			long slot = posted++ * stream->list % stream->slots;

			if (sending)
				post_receives(stream, slot);
			post_requests(stream, slot);
		}
		await(client.id->send_cq, 1, false);
		if (sending)
			await(server.id->recv_cq, stream->list, true);
	}
	if (stream->opcode == IBV_WR_RDMA_WRITE)
		flush_writes(stream);
}

const struct transport over_rdma = { connect_qps, move };

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A link's life: the connection manager, its verbs objects, and silence. */

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>

#include "link.h"

#define RESOLVE_MS 5000
#define RNR_TIMER 12 /* 0.64 ms, where the default is 655 */

uint64_t now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000ULL + now.tv_nsec / 1000;
}

int find_node(const struct address *address, struct addrinfo **list)
{
	return resolve_address(address, atoi(SROCE_AGG_DEFAULT_PORT), list);
}

static bool watch(struct link *link, int fd)
{
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = link };

	return !fcntl(fd, F_SETFL, O_NONBLOCK) &&
	       !epoll_ctl(link->epoll, EPOLL_CTL_ADD, fd, &event);
}

static bool open_events(struct link *link)
{
	link->heard_at = now_ms();
	link->sent_at = link->heard_at;
	link->events = rdma_create_event_channel();
	return link->events && watch(link, link->events->fd);
}

static bool open_queues(struct link *link)
{
	struct ibv_context *device = link->id->verbs;
	struct ibv_qp_init_attr qp = { .cap = { LINK_DEPTH, LINK_DEPTH, 1, 1,
						0 },
				       .qp_type = IBV_QPT_RC,
				       .sq_sig_all = 1 };

	link->pd = ibv_alloc_pd(device);
	link->channel = ibv_create_comp_channel(device);
	link->buffers = calloc(1, sizeof(*link->buffers));
	if (!link->pd || !link->channel || !link->buffers ||
	    !watch(link, link->channel->fd))
		return false;
	link->mr = ibv_reg_mr(link->pd, link->buffers, sizeof(*link->buffers),
			      IBV_ACCESS_LOCAL_WRITE);
	link->cq =
		ibv_create_cq(device, 2 * LINK_DEPTH, NULL, link->channel, 0);
	qp.send_cq = link->cq;
	qp.recv_cq = link->cq;
	if (!link->mr || !link->cq || ibv_req_notify_cq(link->cq, 0) ||
	    rdma_create_qp(link->id, link->pd, &qp))
		return false;
	for (uint32_t slot = 0; slot < LINK_DEPTH; slot++)
		link_post_receive(link, slot);
	return true;
}

static void shake_hands(struct link *link,
			int (*how)(struct rdma_cm_id *id,
				   struct rdma_conn_param *param))
{
	struct rdma_conn_param param = { .private_data = &link->ours,
					 .private_data_len = sizeof(link->ours),
					 .retry_count = 7,
					 .rnr_retry_count = 7 };

	link->ours.features |= FEATURE_SHORT_CHUNKS | FEATURE_KEYS;
	if (!open_queues(link))
		link_fail(link, FAULT_MEMORY);
	else if (how(link->id, &param))
		link_fail(link, FAULT_UNREACHABLE);
}

void link_connect(struct link *link, const struct addrinfo *address)
{
	if (!open_events(link) ||
	    rdma_create_id(link->events, &link->id, NULL, RDMA_PS_TCP) ||
	    rdma_resolve_addr(link->id, NULL, address->ai_addr, RESOLVE_MS))
		link_fail(link, FAULT_UNREACHABLE);
}

struct greeting greeting_of(const struct rdma_cm_event *event)
{
	const struct rdma_conn_param *param = &event->param.conn;
	struct greeting greeting = {};

	if (param->private_data && param->private_data_len >= sizeof(greeting))
		memcpy(&greeting, param->private_data, sizeof(greeting));
	return greeting;
}

void link_accept(struct link *link, struct rdma_cm_id *id,
		 const struct greeting *theirs)
{
	link->id = id;
	link->accepted = true;
	link->theirs = *theirs;
	link->awaits_proof = link->key->length;
	link->ours.features = link->awaits_proof ? FEATURE_CHALLENGE : 0;
	if (!open_events(link) || rdma_migrate_id(id, link->events) ||
	    (link->awaits_proof && !key_challenge(&link->ours.challenge)))
		link_fail(link, FAULT_MEMORY);
	else
		shake_hands(link, rdma_accept);
}

static void send_proof(struct link *link)
{
	struct message *message = link_draft(link, MESSAGE_PROOF);

	if (message && link->key->length &&
	    key_prove(link->key, &link->theirs.challenge,
		      (void *)message->payload))
		link_send(link, sizeof(struct proof));
	else
		link_fail(link, FAULT_KEY);
}

static void follow(struct link *link, enum rdma_cm_event_type event)
{
	struct ibv_qp_attr attr = { .min_rnr_timer = RNR_TIMER };

	switch (event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		if (rdma_resolve_route(link->id, RESOLVE_MS))
			link_fail(link, FAULT_UNREACHABLE);
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		shake_hands(link, rdma_connect);
		break;
	case RDMA_CM_EVENT_ESTABLISHED:
		ibv_modify_qp(link->id->qp, &attr, IBV_QP_MIN_RNR_TIMER);
		link->usable = true;
		if (!link->accepted &&
		    link->theirs.features & FEATURE_CHALLENGE)
			send_proof(link);
		break;
	case RDMA_CM_EVENT_ADDR_CHANGE:
		break;
	default:
		/* The peer's last words came first. */
		link_take_completions(link);
		link_lose(link);
	}
}

void link_poll(struct link *link)
{
	struct rdma_cm_event *event;
	struct ibv_cq *cq;
	void *context;
	uint64_t now;

	while (link->events && !rdma_get_cm_event(link->events, &event)) {
		enum rdma_cm_event_type type = event->event;

		if (type == RDMA_CM_EVENT_ESTABLISHED && !link->accepted)
			link->theirs = greeting_of(event);
		rdma_ack_cm_event(event);
		if (!link->fault)
			follow(link, type);
	}
	if (link->cq && !ibv_get_cq_event(link->channel, &cq, &context)) {
		ibv_ack_cq_events(cq, 1);
		if (ibv_req_notify_cq(cq, 0))
			link_fail(link, FAULT_GONE);
	}
	link_take_completions(link);

	now = now_ms();
	if (now - link->heard_at > (link->heard ? SILENCE_MS : CONNECT_MS))
		link_break(link, FAULT_SILENT);
	if (now - link->sent_at >= PING_MS && link_draft(link, MESSAGE_PING))
		link_send(link, 0);
}

/* Destroying the ID is what tells the peer. */
void link_close(struct link *link)
{
	if (link->id && link->id->qp)
		rdma_destroy_qp(link->id);
	stream_close(link);
	if (link->mr)
		ibv_dereg_mr(link->mr);
	if (link->cq)
		ibv_destroy_cq(link->cq);
	if (link->channel)
		ibv_destroy_comp_channel(link->channel);
	if (link->pd)
		ibv_dealloc_pd(link->pd);
	if (link->id)
		rdma_destroy_id(link->id);
	if (link->events)
		rdma_destroy_event_channel(link->events);
	free(link->buffers);
}

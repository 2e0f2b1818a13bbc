// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Accepts connections, and closes those that have no more use. */

#include <stdlib.h>

#include "node.h"

struct edge *edge_create(link_receiver *receive)
{
	struct edge *edge = node.statistics.connections < MAX_EDGES ?
				    calloc(1, sizeof(*edge)) :
				    NULL;

	if (!edge)
		return NULL;
	edge->link.receive = receive;
	edge->link.owner = edge;
	edge->link.key = &node.key;
	edge->link.epoll = node.epoll;
	edge->made_at = now_ms();
	LIST_INSERT_HEAD(&node.edges, edge, all);
	node.statistics.connections++;
	return edge;
}

void edge_dismiss(struct edge *edge, enum fault fault)
{
	edge->group = NULL;
	link_fail(&edge->link, fault);
}

void edges_accept(struct rdma_event_channel *listener)
{
	struct rdma_cm_event *event;

	while (!rdma_get_cm_event(listener, &event)) {
		bool wanted = event->event == RDMA_CM_EVENT_CONNECT_REQUEST;
		struct greeting greeting = greeting_of(event);
		struct rdma_cm_id *id = event->id;
		struct edge *edge;

		rdma_ack_cm_event(event);
		if (!wanted)
			continue;
		edge = edge_create(receive_from_child);
		if (edge) {
			link_accept(&edge->link, id, &greeting);
		} else {
			node.statistics.refused_connections++;
			rdma_destroy_id(id);
		}
	}
}

void edge_poll(struct edge *edge)
{
	link_poll(&edge->link);
	if (edge->group)
		edge->group->stirred = true;
	else if (now_ms() - edge->made_at > CONNECT_MS)
		link_fail(&edge->link, FAULT_SILENT);
}

void edges_sweep(void)
{
	struct edge *edge, *next;

	for (edge = LIST_FIRST(&node.edges); edge; edge = next) {
		next = LIST_NEXT(edge, all);
		if (edge->group || !edge->link.fault ||
		    !link_say_goodbye(&edge->link, edge->link.fault))
			continue;
		node.statistics.protocol_errors +=
			edge->link.fault == FAULT_PROTOCOL ||
			edge->link.fault == FAULT_VERSION;
		node.statistics.refused_keys += edge->link.awaits_proof &&
						edge->link.fault == FAULT_KEY;
		node.statistics.connections--;
		LIST_REMOVE(edge, all);
		link_close(&edge->link);
		free(edge);
	}
}

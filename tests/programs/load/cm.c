// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The steps of an RDMA CM connection. The caller makes QPs between them. */

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include "cm.h"
#include "load.h"

#define RESOLVE_MS 30000

void enter_netns(const char *path)
{
	int fd = open(path, O_RDONLY);

	if (fd < 0 || setns(fd, CLONE_NEWNET))
		err(2, "%s", path);
	close(fd);
}

static struct rdma_cm_id *new_id(struct cm_side *side)
{
	struct rdma_cm_id *id;

	side->events = side->events ?:
			       made(rdma_create_event_channel(), "a channel");
	done(rdma_create_id(side->events, &id, NULL, RDMA_PS_TCP), "an ID");
	return id;
}

void cm_expect(struct cm_side *side, enum rdma_cm_event_type type)
{
	struct rdma_cm_event *event;

	done(rdma_get_cm_event(side->events, &event), "waiting for an event");
	if (event->event != type)
		errx(1, "%s with status %d, not %s",
		     rdma_event_str(event->event), event->status,
		     rdma_event_str(type));
	side->id = event->id;
	rdma_ack_cm_event(event);
}

/* Sets the port in @address. */
void cm_listen(struct cm_side *server, struct sockaddr_in *address)
{
	struct rdma_cm_id *listener = new_id(server);

	done(rdma_bind_addr(listener, (struct sockaddr *)address), "binding");
	done(rdma_listen(listener, 1), "listening");
	address->sin_port = rdma_get_src_port(listener);
}

/* The client needs a QP after this. */
void cm_resolve(struct cm_side *client, struct sockaddr_in *address)
{
	done(rdma_resolve_addr(new_id(client), NULL, (struct sockaddr *)address,
			       RESOLVE_MS),
	     "resolving the address");
	cm_expect(client, RDMA_CM_EVENT_ADDR_RESOLVED);
	done(rdma_resolve_route(client->id, RESOLVE_MS), "resolving the route");
	cm_expect(client, RDMA_CM_EVENT_ROUTE_RESOLVED);
}

/* The server needs a QP after this. */
void cm_request(struct cm_side *client, struct cm_side *server,
		struct rdma_conn_param *param)
{
	done(rdma_connect(client->id, param), "connecting");
	cm_expect(server, RDMA_CM_EVENT_CONNECT_REQUEST);
}

void cm_accept(struct cm_side *client, struct cm_side *server,
	       struct rdma_conn_param *param)
{
	done(rdma_accept(server->id, param), "accepting");
	cm_expect(client, RDMA_CM_EVENT_ESTABLISHED);
	cm_expect(server, RDMA_CM_EVENT_ESTABLISHED);
}

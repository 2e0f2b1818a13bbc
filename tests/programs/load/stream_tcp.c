// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * sroce-stream's work over TCP, where a list is one write. A serial READ is a
 * request and its response; all else is a plain stream of bytes.
 */

#include <poll.h>
#include <unistd.h>

#include "cm.h"
#include "stream.h"

struct socket_end {
	int fd;
	long moved;
};

static struct socket_end sender, receiver;

static int socket_in(const char *netns)
{
	int fd;

	enter_netns(netns);
	fd = socket(AF_INET, SOCK_STREAM, 0);
	if (fd < 0)
		err(1, "a socket");
	return fd;
}

static void connect_sockets(struct stream *stream)
{
	struct sockaddr *address = (struct sockaddr *)&stream->address;
	int listener = socket_in(stream->server_netns);
	int client = socket_in(stream->client_netns), server;
	bool reading = stream->opcode == IBV_WR_RDMA_READ;
	socklen_t length = sizeof(stream->address);

	done(bind(listener, address, length), "binding");
	done(getsockname(listener, address, &length), "finding the port");
	done(listen(listener, 1), "listening");
	done(connect(client, address, length), "connecting");
	server = accept(listener, NULL, NULL);
	if (server < 0)
		err(1, "accepting");
	sender.fd = reading ? server : client;
	receiver.fd = reading ? client : server;
}

/* Sends or receives what it can of the end's list. Returns whether it could. */
static bool advance(const struct stream *stream, struct socket_end *end)
{
	long list_length = stream->list * stream->size;
	long offset = end->moved % buffer_length(stream);
	long length = list_length - offset % list_length;
	ssize_t moved;

	if (end == &sender)
		moved = send(end->fd, stream->source + offset, length,
			     MSG_DONTWAIT);
	else
		moved = recv(end->fd, stream->sink + offset, length,
			     MSG_DONTWAIT);
	if (moved < 0 && errno == EAGAIN)
		return false;
	if (moved <= 0)
		err(1, "the connection broke");
	end->moved += moved;
	return true;
}

static void move_until(const struct stream *stream, long total)
{
	while (receiver.moved < total) {
		bool more = sender.moved < total;
		bool sent = more && advance(stream, &sender);
		struct pollfd fds[] = { { receiver.fd, POLLIN, 0 },
					{ sender.fd, POLLOUT, 0 } };

		if (!advance(stream, &receiver) && !sent &&
		    poll(fds, 1 + more, -1) < 0)
			err(1, "poll");
	}
}

static void request_list(void)
{
	char byte = 0;

	if (write(receiver.fd, &byte, 1) != 1 || read(sender.fd, &byte, 1) != 1)
		err(1, "a request");
}

static void move(const struct stream *stream, long lists)
{
	long list_length = stream->list * stream->size;

	sender.moved = 0;
	receiver.moved = 0;
	if (stream->opcode != IBV_WR_RDMA_READ || stream->lists_in_flight > 1) {
		move_until(stream, lists * list_length);
		return;
	}
	for (long i = 1; i <= lists; i++) {
		request_list();
		move_until(stream, i * list_length);
	}
}

const struct transport over_tcp = { connect_sockets, move };

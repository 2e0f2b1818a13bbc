// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Messages over the TCP connection, each within a time limit. */

#include <endian.h>
#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "channel.h"

bool break_channel(struct channel *channel, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (!*channel->error)
		vsnprintf(channel->error, sizeof(channel->error), format,
			  arguments);
	va_end(arguments);
	return false;
}

/* After a send() or recv() that moved nothing. Returns whether to try again. */
static bool wait_to_retry(struct channel *channel, ssize_t result, short events,
			  int64_t deadline)
{
	if (!result || errno == ECONNRESET || errno == EPIPE)
		return break_channel(
			channel,
			"the peer has closed the connection; its own output may say why");
	if (errno != EAGAIN && errno != EINTR)
		return break_channel(channel, "the TCP connection failed: %s",
				     strerror(errno));
	return wait_for_fd(channel->sock, events, deadline) ||
	       break_channel(channel, "the peer did not answer in %g seconds",
			     channel->patience_ms / 1000.0);
}

static bool send_all(struct channel *channel, const void *data, size_t size,
		     int flags, int64_t deadline)
{
	for (size_t done = 0; done < size;) {
		ssize_t sent = send(channel->sock, (const char *)data + done,
				    size - done,
				    flags | MSG_DONTWAIT | MSG_NOSIGNAL);

		if (sent > 0)
			done += sent;
		else if (!wait_to_retry(channel, sent, POLLOUT, deadline))
			return false;
	}
	return true;
}

static bool receive_all(struct channel *channel, void *data, size_t size,
			int64_t deadline)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = recv(channel->sock, (char *)data + done,
				   size - done, MSG_DONTWAIT);

		if (got > 0)
			done += got;
		else if (!wait_to_retry(channel, got, POLLIN, deadline))
			return false;
	}
	return true;
}

static bool check_header(struct channel *channel, const struct header *theirs,
			 const struct header *mine)
{
	if (memcmp(theirs->magic, mine->magic, sizeof(mine->magic)))
		return break_channel(
			channel,
			"the peer does not speak sroce-interop's protocol");
	if (theirs->version != mine->version)
		return break_channel(
			channel,
			"the peer speaks version %u of the protocol, and this end %u: build both from one source",
			be32toh(theirs->version), PROTOCOL_VERSION);
	if (theirs->type != mine->type)
		return break_channel(channel,
				     "the peer sent a message out of turn");
	return true;
}

bool exchange(struct channel *channel, enum message_type type, const void *mine,
	      void *theirs, size_t size)
{
	int64_t deadline = deadline_in(channel->patience_ms);
	struct header received, header = {
		.version = htobe32(PROTOCOL_VERSION),
		.type = htobe32(type),
	};

	memcpy(header.magic, PROTOCOL_MAGIC, sizeof(header.magic));
	return !*channel->error &&
	       send_all(channel, &header, sizeof(header), MSG_MORE, deadline) &&
	       send_all(channel, mine, size, 0, deadline) &&
	       receive_all(channel, &received, sizeof(received), deadline) &&
	       check_header(channel, &received, &header) &&
	       receive_all(channel, theirs, size, deadline);
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * sroce-rds-test ADDRESS ADDRESS SIZE...
 *
 * Between two RDS sockets, moves each size as a message in both directions,
 * by RDMA WRITE and by RDMA READ, and compares the bytes.
 */

#include <arpa/inet.h>
#include <err.h>
#include <linux/rds.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SIZE (1 << 20)
/* Regions start within a page, so that their first piece is a short one. */
#define MISALIGNMENT 100
#define PAGE 4096
#define ROOM (MAX_SIZE + 2 * PAGE)
#define POISON 0xa5

struct end {
	int socket;
	struct sockaddr_in address;
	unsigned char room[ROOM] __attribute__((aligned(PAGE)));
};

union control {
	struct cmsghdr header;
	char room[CMSG_SPACE(sizeof(struct rds_rdma_args))];
};

static void *buffer_of(struct end *end)
{
	return end->room + MISALIGNMENT;
}

static void set_option(struct end *end, int level, int name, int value)
{
	if (setsockopt(end->socket, level, name, &value, sizeof(value)))
		err(1, "socket option %d", name);
}

static void open_end(struct end *end, const char *address, int port)
{
	end->address.sin_family = AF_INET;
	end->address.sin_port = htons(port);
	if (!inet_aton(address, &end->address.sin_addr))
		errx(2, "%s is no IPv4 address", address);
	end->socket = socket(AF_RDS, SOCK_SEQPACKET, 0);
	if (end->socket < 0)
		err(1, "an RDS socket");
	set_option(end, SOL_RDS, SO_RDS_TRANSPORT, RDS_TRANS_IB);
	set_option(end, SOL_SOCKET, SO_SNDBUFFORCE, 4 * MAX_SIZE);
	set_option(end, SOL_SOCKET, SO_RCVBUFFORCE, 4 * MAX_SIZE);
	if (bind(end->socket, &end->address, sizeof(end->address)))
		err(1, "binding to %s", address);
}

/* Afterwards both ends must hold the same: these bytes, amid poison. */
static void prepare(struct end *from, struct end *to, size_t size)
{
	static unsigned int state;
	unsigned char *bytes = buffer_of(from);

	memset(from->room, POISON, ROOM);
	memset(to->room, POISON, ROOM);
	for (size_t i = 0; i < size; i++) {
		state = state * 69069 + 1;
		bytes[i] = state >> 24;
	}
}

static void compare(struct end *a, struct end *b, const char *what, size_t size)
{
	if (memcmp(a->room, b->room, ROOM))
		errx(1, "%s of %zu bytes: the data differ", what, size);
	printf("ok %s %zu\n", what, size);
}

static union control control_of(int type, const void *data, size_t size)
{
	union control control = { .header = { .cmsg_len = CMSG_LEN(size),
					      .cmsg_level = SOL_RDS,
					      .cmsg_type = type } };

	memcpy(control.room + CMSG_LEN(0), data, size);
	return control;
}

static void transmit(struct end *from, struct end *to, size_t size,
		     union control *control)
{
	struct msghdr message = {
		.msg_name = &to->address,
		.msg_namelen = sizeof(to->address),
		.msg_iov = &(struct iovec){ buffer_of(from), size },
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = control ? control->header.cmsg_len : 0,
	};

	if (sendmsg(from->socket, &message, 0) != (ssize_t)size)
		err(1, "sending %zu bytes", size);
}

static union control receive(struct end *end, size_t size)
{
	union control control = {};
	struct msghdr message = {
		.msg_iov = &(struct iovec){ buffer_of(end), MAX_SIZE },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};
	ssize_t received = recvmsg(end->socket, &message, 0);

	if (received != (ssize_t)size)
		err(1, "%zd bytes came, and not %zu", received, size);
	return control;
}

static void check_message(struct end *from, struct end *to, size_t size)
{
	prepare(from, to, size);
	transmit(from, to, size, NULL);
	receive(to, size);
	compare(from, to, "message", size);
}

/* Registers the owner's buffer, and returns the key that the peer was sent. */
static rds_rdma_cookie_t lend(struct end *owner, struct end *peer, size_t size)
{
	struct rds_get_mr_args region = {
		.vec = { (uintptr_t)buffer_of(owner), size },
		.flags = RDS_RDMA_READWRITE,
	};
	union control control =
		control_of(RDS_CMSG_RDMA_MAP, &region, sizeof(region));
	rds_rdma_cookie_t cookie;

	transmit(owner, peer, 0, &control);
	control = receive(peer, 0);
	if (control.header.cmsg_type != RDS_CMSG_RDMA_DEST)
		errx(1, "no key came");
	memcpy(&cookie, control.room + CMSG_LEN(0), sizeof(cookie));
	return cookie;
}

static void take_back(struct end *owner, rds_rdma_cookie_t cookie)
{
	struct rds_free_mr_args region = { cookie, RDS_RDMA_INVALIDATE };

	if (setsockopt(owner->socket, SOL_RDS, RDS_FREE_MR, &region,
		       sizeof(region)))
		err(1, "freeing a region");
}

/* The fence holds the message back until the transfer is complete. */
static void check_rdma(struct end *actor, struct end *owner, size_t size,
		       bool write)
{
	struct rds_iovec local = { (uintptr_t)buffer_of(actor), size };
	struct rds_rdma_args transfer = {
		.remote_vec.bytes = size,
		.local_vec_addr = (uintptr_t)&local,
		.nr_local = 1,
		.flags = RDS_RDMA_FENCE | (write ? RDS_RDMA_READWRITE : 0),
	};
	union control control;

	prepare(write ? actor : owner, write ? owner : actor, size);
	transfer.cookie = lend(owner, actor, size);
	control = control_of(RDS_CMSG_RDMA_ARGS, &transfer, sizeof(transfer));
	transmit(actor, owner, 0, &control);
	receive(owner, 0);
	compare(actor, owner, write ? "write" : "read", size);
	take_back(owner, transfer.cookie);
}

int main(int argc, char **argv)
{
	static struct end client, server;

	if (argc < 4)
		errx(2, "usage: sroce-rds-test ADDRESS ADDRESS SIZE...");
	setvbuf(stdout, NULL, _IOLBF, 0);
	open_end(&client, argv[1], 4001);
	open_end(&server, argv[2], 4002);
	for (int i = 3; i < argc; i++) {
		size_t size = strtoul(argv[i], NULL, 0);

		if (!size || size > MAX_SIZE)
			errx(2, "a size is from 1 to %d", MAX_SIZE);
		check_message(&client, &server, size);
		check_message(&server, &client, size);
		check_rdma(&client, &server, size, true);
		check_rdma(&client, &server, size, false);
	}
	return 0;
}

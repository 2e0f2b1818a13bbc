// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * sroce-smc-test ADDRESS ADDRESS BYTES
 *
 * Connects an SMC socket from the first address to the second, which echoes
 * that many bytes, and compares them. If SMC falls back to TCP, this still
 * succeeds: only the links' counters tell.
 */

#include <arpa/inet.h>
#include <err.h>
#include <linux/smc.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* No divisor of a socket's ring, so that writes wrap at ever new offsets. */
#define PIECE 50021

static size_t total;

/* Only SMC's version 2 uses RoCEv2, and only between hosts with a common EID. */
static void set_enterprise_id(void)
{
	struct nl_sock *sock = nl_socket_alloc();
	struct nl_msg *message = nlmsg_alloc();
	char id[SMC_MAX_EID_LEN + 1];
	int family, error;

	if (!sock || !message || genl_connect(sock))
		errx(1, "no netlink socket");
	family = genl_ctrl_resolve(sock, SMC_GENL_FAMILY_NAME);
	if (family < 0)
		errx(1, "the smc module is not loaded");
	snprintf(id, sizeof(id), "%-*s", SMC_MAX_EID_LEN, "SROCE");
	genlmsg_put(message, NL_AUTO_PORT, NL_AUTO_SEQ, family, 0, 0,
		    SMC_NETLINK_ADD_UEID, SMC_GENL_FAMILY_VERSION);
	nla_put_string(message, SMC_NLA_EID_TABLE_ENTRY, id);
	error = nl_send_sync(sock, message);
	if (error && error != -NLE_EXIST)
		errx(1, "adding an EID: %s", nl_geterror(error));
	nl_socket_free(sock);
}

static int bound_socket(const char *text)
{
	struct sockaddr_in address = { .sin_family = AF_INET };
	int sock = socket(AF_SMC, SOCK_STREAM, 0);

	if (!inet_aton(text, &address.sin_addr))
		errx(2, "%s is no IPv4 address", text);
	if (sock < 0 || bind(sock, &address, sizeof(address)))
		err(1, "an SMC socket on %s", text);
	return sock;
}

static unsigned char next_byte(unsigned int *state)
{
	*state = *state * 69069 + 1;
	return *state >> 24;
}

static void send_all(int sock, const unsigned char *bytes, size_t size)
{
	while (size) {
		ssize_t sent = send(sock, bytes, size, MSG_NOSIGNAL);

		if (sent < 0)
			err(1, "connection lost");
		bytes += sent;
		size -= sent;
	}
}

static size_t receive_some(int sock, unsigned char *bytes)
{
	ssize_t received = recv(sock, bytes, PIECE, 0);

	if (received < 0)
		err(1, "connection lost");
	if (!received)
		errx(1, "connection lost: closed early");
	return received;
}

static void *echo(void *listener)
{
	int sock = accept(*(int *)listener, NULL, NULL);
	unsigned char bytes[PIECE];

	if (sock < 0)
		err(1, "accepting");
	for (size_t done = 0, size; done < total; done += size) {
		size = receive_some(sock, bytes);
		send_all(sock, bytes, size);
	}
	return NULL;
}

static void *produce(void *client)
{
	unsigned char bytes[PIECE];
	unsigned int state = 0;

	for (size_t done = 0, size; done < total; done += size) {
		size = total - done < PIECE ? total - done : PIECE;
		for (size_t i = 0; i < size; i++)
			bytes[i] = next_byte(&state);
		send_all(*(int *)client, bytes, size);
	}
	return NULL;
}

static void compare_echo(int client)
{
	unsigned char bytes[PIECE];
	unsigned int state = 0;

	for (size_t done = 0, size; done < total; done += size) {
		size = receive_some(client, bytes);
		for (size_t i = 0; i < size; i++)
			if (bytes[i] != next_byte(&state))
				errx(1, "the data differ at %zu", done + i);
	}
}

static void start_thread(void *(*function)(void *), int *sock)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, function, sock))
		errx(1, "no thread");
}

int main(int argc, char **argv)
{
	static int client, listener;
	struct sockaddr_in server;

	if (argc != 4)
		errx(2, "usage: sroce-smc-test ADDRESS ADDRESS BYTES");
	total = strtoul(argv[3], NULL, 0);
	client = bound_socket(argv[1]);
	listener = bound_socket(argv[2]);
	set_enterprise_id();
	if (listen(listener, 1) ||
	    getsockname(listener, &server, &(socklen_t){ sizeof(server) }))
		err(1, "listening");
	start_thread(echo, &listener);
	if (connect(client, &server, sizeof(server)))
		err(1, "connecting");
	start_thread(produce, &client);
	compare_echo(client);
	return 0;
}

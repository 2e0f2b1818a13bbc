// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * sroce-mad-test UMAD GID_INDEX ADDRESS UMAD GID_INDEX ADDRESS
 *
 * Sends a management request from the first port to the second, which answers.
 * The kernel's MAD layer must match the response to the request. The addresses
 * are IPv6: that layer cannot compare an IPv4 header with a GID.
 */

#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <rdma/ib_user_mad.h>

#define GSI_QPN 1
#define GSI_QKEY 0x80010000
#define VENDOR_CLASS 0x09
#define METHOD_GET 0x01
#define METHOD_GET_RESPONSE 0x81
#define TIMEOUT_MS 10000

struct mad {
	struct ib_user_mad_hdr header;
	__u8 base_version, class, class_version, method;
	__u8 rest_of_header[20];
	char data[232];
};

struct port {
	int file;
	__u32 agent;
	__u8 gid_index;
	struct in6_addr gid;
};

static void open_port(struct port *port, char **words, __u64 served_methods)
{
	struct ib_user_mad_reg_req2 agent = {
		.qpn = GSI_QPN,
		.mgmt_class = VENDOR_CLASS,
		.mgmt_class_version = 1,
		.method_mask[0] = served_methods,
	};

	port->file = open(words[0], O_RDWR);
	if (port->file < 0 ||
	    ioctl(port->file, IB_USER_MAD_REGISTER_AGENT2, &agent))
		err(1, "%s", words[0]);
	port->agent = agent.id;
	port->gid_index = atoi(words[1]);
	if (inet_pton(AF_INET6, words[2], &port->gid) != 1)
		errx(2, "%s is no IPv6 address", words[2]);
}

static void transmit(const struct port *from, const struct port *to,
		     struct mad *mad)
{
	mad->header = (struct ib_user_mad_hdr){
		.id = from->agent,
		.timeout_ms = mad->method == METHOD_GET ? TIMEOUT_MS : 0,
		.qpn = htonl(GSI_QPN),
		.qkey = htonl(GSI_QKEY),
		.grh_present = 1,
		.gid_index = from->gid_index,
		.hop_limit = 64,
	};
	memcpy(mad->header.gid, &to->gid, sizeof(to->gid));
	if (write(from->file, mad, sizeof(*mad)) != sizeof(*mad))
		err(1, "sending");
}

static void receive(const struct port *port, struct mad *mad, __u8 method,
		    const char *text)
{
	memset(mad, 0, sizeof(*mad));
	if (read(port->file, mad, sizeof(*mad)) < 0)
		err(1, "receiving the %s", text);
	if (mad->header.status)
		errx(1, "no %s: %s", text, strerror(mad->header.status));
	if (mad->method != method || strcmp(mad->data, text))
		errx(1, "the %s differs", text);
}

int main(int argc, char **argv)
{
	struct port client, server;
	struct mad mad = {
		.base_version = 1,
		.class = VENDOR_CLASS,
		.class_version = 1,
		.method = METHOD_GET,
		.data = "request",
	};

	if (argc != 7)
		errx(2, "name two ports, each as UMAD GID_INDEX ADDRESS");
	open_port(&client, argv + 1, 0);
	open_port(&server, argv + 4, 1 << METHOD_GET);

	transmit(&client, &server, &mad);
	receive(&server, &mad, METHOD_GET, "request");
	mad.method = METHOD_GET_RESPONSE;
	memcpy(mad.data, "response", sizeof("response"));
	transmit(&server, &client, &mad);
	receive(&client, &mad, METHOD_GET_RESPONSE, "response");
	return 0;
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The library's NFS client meets a mock server of version 3, which spoils one
 * reply in each way that it can. No wrong reply may pass for moved bytes.
 */

#include <arpa/inet.h>
#include <err.h>
#include <rdma/rdma_verbs.h>
#include <stdlib.h>
#include <string.h>

#include "nfs/nfs.h"

#define PORT "20049"
#define LENGTH 1001
#define OFFSET 77

/* The words of a reply to READ. From NFS_STATUS on, a WRITE's are different. */
enum {
	XID,
	VERSION,
	CREDITS,
	KIND,
	READ_LIST,
	WRITE_LIST,
	SEGMENTS,
	KEY,
	WRITTEN,
	ADDRESS_HIGH,
	ADDRESS_LOW,
	SECOND_CHUNK,
	REPLY_CHUNK,
	RPC_XID,
	DIRECTION,
	DENIED,
	VERIFIER_FLAVOR,
	VERIFIER_LENGTH,
	ACCEPTED,
	NFS_STATUS,
	HAS_ATTRIBUTES,
	COUNT,
	IS_EOF,
	DATA_LENGTH,
	WORDS
};

#define WRITE_COUNT IS_EOF
#define WRITE_STABILITY DATA_LENGTH

struct fault {
	int err;
	unsigned int word;
	uint32_t added; /* to that word */
	unsigned int cut; /* bytes from the end */
	uint32_t most; /* bytes in each reply */
	bool is_write, is_silent;
};

static const struct fault faults[] = {
	{ .err = 0 },
	{ .most = 100 },
	{ .most = 100, .is_write = true },
	{ .err = 0, .word = CREDITS, .added = -1 },
	{ .err = 0, .word = NFS_STATUS, .added = 10008 },
	{ .err = ENOSPC, .word = NFS_STATUS, .added = 28 },
	{ .err = EIO, .word = NFS_STATUS, .added = 12345 },
	{ .err = EPROTO, .word = XID, .added = 1 },
	{ .err = EPROTO, .word = VERSION, .added = 1 },
	{ .err = EPROTO, .word = KIND, .added = 4 },
	{ .err = EPROTO, .word = READ_LIST, .added = 1 },
	{ .err = EPROTO, .word = SEGMENTS, .added = 1 },
	{ .err = EPROTO, .word = KEY, .added = 1 },
	{ .err = EPROTO, .word = WRITTEN, .added = -1 },
	{ .err = EPROTO, .word = ADDRESS_LOW, .added = 1 },
	{ .err = EPROTO, .word = SECOND_CHUNK, .added = 1 },
	{ .err = EPROTO, .word = REPLY_CHUNK, .added = 1 },
	{ .err = EPROTO, .word = RPC_XID, .added = 1 },
	{ .err = EPROTO, .word = DIRECTION, .added = -1 },
	{ .err = EPROTO, .word = DENIED, .added = 1 },
	{ .err = EPROTO, .word = VERIFIER_LENGTH, .added = -1 },
	{ .err = EPROTO, .word = ACCEPTED, .added = 4 },
	{ .err = EPROTO, .word = HAS_ATTRIBUTES, .added = 1 },
	{ .err = EPROTO, .word = COUNT, .added = 1 },
	{ .err = EPROTO, .word = DATA_LENGTH, .added = 1 },
	{ .err = EPROTO, .word = WRITE_COUNT, .added = 1, .is_write = true },
	{ .err = EPROTO,
	  .word = WRITE_STABILITY,
	  .added = -2,
	  .is_write = true },
	{ .err = ETIMEDOUT, .is_silent = true },
};

static struct {
	struct rdma_cm_id *listener, *id;
	struct ibv_mr *mr;
	struct fault fault;
	uint32_t call[INLINE_THRESHOLD / 4], reply[WORDS];
	char file[OFFSET + LENGTH];
} mock;

#define CHECK(condition) check(condition, #condition, __LINE__)

static void check(bool condition, const char *text, int line)
{
	if (!condition)
		errx(EXIT_FAILURE, "line %d: %s, with word %u and cut %u (%s)",
		     line, text, mock.fault.word, mock.fault.cut,
		     sroce_dio_last_error());
}

static bool send_succeeded(void)
{
	struct ibv_wc wc;

	return rdma_get_send_comp(mock.id, &wc) == 1 && !wc.status;
}

/* Its segment starts at word 7 for a READ, and at word 6 for a WRITE. */
static uint32_t move_bytes(uint32_t *reply, size_t words)
{
	bool is_write = mock.fault.is_write;
	const uint32_t *segment = mock.call + (is_write ? 6 : KEY);
	uint32_t offset = ntohl(mock.call[words - (is_write ? 4 : 2)]);
	uint32_t count = MIN(ntohl(segment[1]), mock.fault.most ?: LENGTH);

	for (int i = 0; i < 4; i++)
		reply[KEY + i] = ntohl(segment[i]);
	CHECK(offset + count <= sizeof(mock.file));
	CHECK(!(is_write ? rdma_post_read : rdma_post_write)(
		mock.id, NULL, mock.file + offset, count, mock.mr, 0,
		(uint64_t)reply[ADDRESS_HIGH] << 32 | reply[ADDRESS_LOW],
		reply[KEY]));
	CHECK(send_succeeded());
	return count;
}

/* Returns the reply's length. */
static size_t answer(size_t words)
{
	uint32_t reply[WORDS] = {
		[VERSION] = 1, [CREDITS] = 1, [SEGMENTS] = 1, [DIRECTION] = REPLY
	};
	uint32_t count = move_bytes(reply, words);
	bool is_write = mock.fault.is_write;
	size_t length = 0;

	reply[XID] = ntohl(mock.call[XID]);
	reply[RPC_XID] = reply[XID];
	reply[WRITE_LIST] = !is_write;
	reply[WRITTEN] = count;
	reply[is_write ? WRITE_COUNT : COUNT] = count;
	reply[DATA_LENGTH] = is_write ? NFS_FILE_SYNC : count;
	reply[mock.fault.word] += mock.fault.added;
	mock.fault.added = 0;
	for (int i = 0; i < WORDS; i++)
		if (!is_write || i < SEGMENTS || i > SECOND_CHUNK)
			mock.reply[length++] = htonl(reply[i]);
	return length * sizeof(*reply) - mock.fault.cut;
}

static void expect_call(void)
{
	CHECK(!rdma_post_recv(mock.id, NULL, mock.call, sizeof(mock.call),
			      mock.mr));
}

/* It serves one connection, until it is cancelled. */
static void *serve(void *unused)
{
	struct ibv_wc wc;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	CHECK(!rdma_get_request(mock.listener, &mock.id));
	mock.mr = mock.mr ?: rdma_reg_msgs(mock.id, &mock, sizeof(mock));
	expect_call();
	CHECK(!rdma_accept(mock.id, NULL));
	pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
	while (rdma_get_recv_comp(mock.id, &wc) == 1 && !wc.status) {
		size_t length = answer(wc.byte_len / sizeof(*mock.call));

		expect_call();
		if (mock.fault.is_silent ||
		    rdma_post_send(mock.id, NULL, mock.reply, length, mock.mr,
				   0) ||
		    !send_succeeded())
			break;
	}
	return unused;
}

static void meet(struct nfs_file *file, struct scratch *memory,
		 struct fault fault)
{
	static atomic_bool cancelled;
	struct nfs_transfer transfer = {
		.operation = fault.is_write ? NFS_WRITE : NFS_READ,
		.mr = memory->mr,
		.iova = (uintptr_t)memory->bytes,
		.offset = OFFSET,
		.length = LENGTH,
		.cancelled = &cancelled,
	};
	pthread_t thread;

	mock.fault = fault;
	for (int i = 0; i < LENGTH; i++) {
		mock.file[OFFSET + i] = random();
		memory->bytes[i] = random();
	}
	file->server->timeout_ms = fault.is_silent ? 3000 : 60000;
	CHECK(!pthread_create(&thread, NULL, serve, NULL));
	CHECK(nfs_run_transfer(file, &transfer) == -fault.err);
	CHECK(transfer.done == (fault.err ? 0 : LENGTH));
	CHECK(fault.err || !memcmp(memory->bytes, mock.file + OFFSET, LENGTH));
	if (fault.err == EPROTO || fault.err == ETIMEDOUT)
		CHECK(!file->server->queues[0].rpc);
	pthread_cancel(thread);
	CHECK(!pthread_join(thread, NULL));
	nfs_disconnect(&file->server->queues[0]);
}

static void listen_at(const char *address, struct nfs_endpoint *endpoint)
{
	struct rdma_addrinfo hints = { .ai_flags = RAI_PASSIVE,
				       .ai_port_space = RDMA_PS_TCP };
	struct ibv_qp_init_attr qp = { .cap = { 1, 2, 1, 1, 0 },
				       .sq_sig_all = 1 };
	struct rdma_addrinfo *found;

	CHECK(!rdma_getaddrinfo(address, PORT, &hints, &found));
	CHECK(!rdma_create_ep(&mock.listener, found, NULL, &qp));
	CHECK(!rdma_listen(mock.listener, 1));
	memcpy(&endpoint->address, found->ai_src_addr, found->ai_src_len);
}

int main(int argc, char **argv)
{
	struct nfs_file file = { .read_size = 4096, .write_size = 4096 };
	struct nfs_endpoint endpoint = { .version = 3 };
	struct scratch memory = {};

	if (argc != 2)
		errx(2, "usage: sroce-dio-nfs-replies ADDRESS");
	listen_at(argv[1], &endpoint);
	file.server = nfs_server_create(&endpoint, 1, 0);
	CHECK(!rpc_get_credential(&file.credential));
	CHECK(!route_open(&file.server->route, (void *)&endpoint.address,
			  60000));
	CHECK(!scratch_create(&memory, LENGTH));
	CHECK(!scratch_register(&memory, &file.server->route));

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		meet(&file, &memory, faults[i]);
	for (unsigned int cut = 1; cut < sizeof(mock.reply); cut += 3)
		meet(&file, &memory,
		     (struct fault){ .err = EPROTO, .cut = cut });
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Just enough of a target to reach each fault. It ignores disconnection. */

#include <stdio.h>

#include "mock.h"

#define MEDIA_ERROR_STATUS 0x281
#define ACK_TIMEOUT 13 /* 34 ms */

static bool send_succeeded(struct rdma_cm_id *id)
{
	struct ibv_wc wc;

	EXPECT(rdma_get_send_comp(id, &wc), 1);
	return wc.status == IBV_WC_SUCCESS;
}

static bool write_data(struct mock *mock, struct rdma_cm_id *id)
{
	uint32_t key;

	memcpy(&key, mock->command.key, sizeof(key));
	EXPECT(rdma_post_write(id, NULL, &mock->data, sizeof(mock->data),
			       mock->mr, 0, le64toh(mock->command.address),
			       le32toh(key)),
	       0);
	return send_succeeded(id);
}

bool mock_fill(struct mock *mock, char byte)
{
	memset(&mock->data, byte, sizeof(mock->data));
	return write_data(mock, mock->io);
}

static void expect_command(struct mock *mock, struct rdma_cm_id *id)
{
	EXPECT(rdma_post_recv(id, NULL, &mock->command, sizeof(mock->command),
			      mock->mr),
	       0);
}

static void receive(struct mock *mock, struct rdma_cm_id *id)
{
	struct ibv_wc wc;

	EXPECT(rdma_get_recv_comp(id, &wc), 1);
	if (wc.status != IBV_WC_SUCCESS)
		pthread_exit(NULL);
	mock->reply = (struct nvme_reply){ .id = mock->command.id };
}

static void reply(struct mock *mock, struct rdma_cm_id *id, size_t size)
{
	expect_command(mock, id);
	EXPECT(rdma_post_send(id, NULL, &mock->reply, size, mock->mr, 0), 0);
	if (!send_succeeded(id))
		pthread_exit(NULL);
}

static struct rdma_cm_id *accept_queue(struct mock *mock)
{
	uint8_t timeout = ACK_TIMEOUT;
	struct rdma_cm_id *id;

	EXPECT(rdma_get_request(mock->listener, &id), 0);
	EXPECT(rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT,
			       &timeout, sizeof(timeout)),
	       0);
	mock->mr = mock->mr ?: rdma_reg_msgs(id, mock, sizeof(*mock));
	CHECK(mock->mr);
	expect_command(mock, id);
	EXPECT(rdma_accept(id, NULL), 0);
	return id;
}

static void describe_namespace(struct nvme_namespace *id, enum fault fault)
{
	id->blocks = htole64(fault == HUGE_NAMESPACE ? 1ULL << 52 : 1024);
	id->flbas = fault == FORMAT_OUT_OF_RANGE ? 0x6f : 0;
	id->formats[0].metadata_size = htole16(fault == METADATA ? 8 : 0);
	id->formats[0].block_shift = 12;
	id->formats[63].block_shift = 12;
	if (fault == TINY_BLOCKS || fault == HUGE_BLOCKS)
		id->formats[0].block_shift = fault == TINY_BLOCKS ? 0 : 255;
}

/* The others have a version that knows no descriptors. */
static bool has_descriptors(enum fault fault)
{
	return fault == SHORT_UUID || fault == UUID_PAST_THE_END;
}

/* Entries of an unknown type come first. */
static void list_descriptors(char *list, enum fault fault)
{
	size_t last = fault == SHORT_UUID ? 8 : NVME_IDENTIFY_SIZE - 8;
	struct nvme_descriptor *uuid = (void *)(list + last);

	CHECK(has_descriptors(fault));
	for (size_t at = 0; at < last; at += 8)
		*(struct nvme_descriptor *)(list + at) =
			(struct nvme_descriptor){ .type = 0x7f, .length = 4 };
	uuid->type = NVME_DESCRIPTOR_UUID;
	uuid->length = NVME_UUID_SIZE - (fault == SHORT_UUID);
}

static void identify(struct mock *mock)
{
	struct nvme_controller *controller = &mock->data.controller;

	memset(&mock->data, 0, sizeof(mock->data));
	if (le32toh(mock->command.dword10) == NVME_IDENTIFY_NAMESPACE) {
		describe_namespace(&mock->data.namespace, mock->fault);
	} else if (le32toh(mock->command.dword10) ==
		   NVME_IDENTIFY_DESCRIPTORS) {
		list_descriptors(mock->data.bytes, mock->fault);
	} else if (mock->fault != NO_KEYED_SGLS) {
		if (has_descriptors(mock->fault))
			controller->version = htole32(NVME_VERSION_1_3);
		controller->sgls = htole32(NVME_SGLS_KEYED);
		controller->mdts = 255;
		controller->maxcmd = htole16(3);
	}
	CHECK(write_data(mock, mock->admin));
}

static uint64_t fabrics_result(const struct mock *mock)
{
	if (le32toh(mock->command.nsid) == NVME_CONNECT)
		return mock->fault == WANTS_AUTHENTICATION ? 1 << 17 : 0;
	if (le32toh(mock->command.dword11) == NVME_CAP)
		return 0xffff;
	return mock->fault == NEVER_READY ? 0 : NVME_CSTS_READY;
}

static void spoil_read(struct mock *mock)
{
	uint16_t id = le16toh(mock->reply.id);
	size_t size = sizeof(mock->reply);

	if (mock->fault == SILENCE)
		return;
	if (mock->fault == MEDIA_ERROR)
		mock->reply.status = htole16(MEDIA_ERROR_STATUS << 1);
	size += (mock->fault == LONG_REPLY) - (mock->fault == SHORT_REPLY);
	id += mock->fault == IDLE_SLOT;
	id += mock->fault == SLOT_OUT_OF_RANGE ? 0xff : 0;
	id -= mock->fault == OLD_GENERATION ? 0x100 : 0;
	mock->reply.id = htole16(id);
	reply(mock, mock->fault == WRONG_QUEUE ? mock->admin : mock->io, size);
}

static void *serve(void *argument)
{
	struct mock *mock = argument;
	uint8_t opcode;

	mock->admin = accept_queue(mock);
	do {
		receive(mock, mock->admin);
		opcode = mock->command.opcode;
		if (opcode == NVME_IDENTIFY)
			identify(mock);
		else if (opcode == NVME_FABRICS)
			mock->reply.result = htole64(fabrics_result(mock));
		reply(mock, mock->admin, sizeof(mock->reply));
	} while (opcode != NVME_SET_FEATURES);

	mock->io = accept_queue(mock);
	receive(mock, mock->io);
	reply(mock, mock->io, sizeof(mock->reply));
	if (mock->fault == IGNORES_PROBES)
		return NULL;
	receive(mock, mock->io);
	CHECK(mock_fill(mock, 'a'));
	spoil_read(mock);
	return NULL;
}

void mock_start(struct mock *mock, const char *address, unsigned int port)
{
	struct rdma_addrinfo hints = { .ai_flags = RAI_PASSIVE,
				       .ai_port_space = RDMA_PS_TCP };
	struct ibv_qp_init_attr qp = { .cap = { 1, 2, 1, 1, 0 },
				       .sq_sig_all = 1 };
	struct rdma_addrinfo *found;
	char service[12];

	sprintf(service, "%u", port);
	EXPECT(rdma_getaddrinfo(address, service, &hints, &found), 0);
	EXPECT(rdma_create_ep(&mock->listener, found, NULL, &qp), 0);
	EXPECT(rdma_listen(mock->listener, 2), 0);
	EXPECT(pthread_create(&mock->thread, NULL, serve, mock), 0);
}

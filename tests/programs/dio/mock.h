/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A target in a thread, with one fault. It serves one host, and one read. */
#ifndef DIO_TEST_MOCK_H
#define DIO_TEST_MOCK_H

#include <pthread.h>
#include <rdma/rdma_verbs.h>

#include "../../../tools/dio/nvme/nvme.h"
#include "rig.h"

enum fault {
	WANTS_AUTHENTICATION,
	NEVER_READY,
	NO_KEYED_SGLS,
	TINY_BLOCKS,
	HUGE_BLOCKS,
	HUGE_NAMESPACE,
	METADATA,
	FORMAT_OUT_OF_RANGE,
	SHORT_UUID,
	UUID_PAST_THE_END,
	IGNORES_PROBES,
	/* These strike at the read. */
	MEDIA_ERROR,
	SILENCE,
	SHORT_REPLY,
	LONG_REPLY,
	IDLE_SLOT,
	SLOT_OUT_OF_RANGE,
	OLD_GENERATION,
	WRONG_QUEUE,
};

struct mock {
	enum fault fault;
	pthread_t thread;
	struct rdma_cm_id *listener, *admin, *io;
	struct ibv_mr *mr;
	struct nvme_command command;
	struct nvme_reply reply;
	union {
		struct nvme_controller controller;
		struct nvme_namespace namespace;
		char bytes[NVME_IDENTIFY_SIZE];
	} data;
};

void mock_start(struct mock *mock, const char *address, unsigned int port);

/* Fills the read's buffer with @byte. Returns whether the host allowed it. */
bool mock_fill(struct mock *mock, char byte);

#endif

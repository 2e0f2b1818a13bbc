// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Posts commands and copies, and checks what comes back. */

#include <string.h>

#include "connection.h"
#include "lib/util.h"

/* A work request's ID: what it completes, a reply's queue, and an index. */
#define WORK_ID(awaited, queue, index) \
	((awaited) << 16 | (queue) << 8 | (index))
#define WORK_AWAITED(id) ((id) >> 16)
#define WORK_QUEUE(id) ((id) >> 8 & 0xff)
#define WORK_INDEX(id) ((id) & 0xff)

static struct ibv_sge capsule(struct connection *conn, void *start, size_t size)
{
	return local_range(conn->capsule_mr, (uintptr_t)start, size);
}

static int begin(struct connection *conn, unsigned int slot, struct ibv_qp *qp,
		 struct ibv_sge sge, unsigned int answer)
{
	struct step *step = &conn->steps[slot];

	step->awaits = AWAITS_SEND | answer;
	step->deadline = now_ms() + conn->fabric.timeout_ms;
	step->status = 0;
	return post_send(qp, WORK_ID(AWAITS_SEND, 0, slot), sge);
}

int step_expect_reply(struct connection *conn, unsigned int queue,
		      unsigned int index)
{
	struct nvme_reply *reply = &conn->capsules.replies[queue][index];

	return post_receive(conn->queues[queue]->qp,
			    WORK_ID(AWAITS_REPLY, queue, index),
			    capsule(conn, reply, sizeof(*reply)));
}

int step_command(struct connection *conn, unsigned int slot, unsigned int queue,
		 const struct nvme_command *command, struct ibv_sge data)
{
	struct nvme_command *sent = &conn->capsules.commands[slot];
	uint32_t length = htole32(data.length), key = htole32(data.lkey);
	struct step *step = &conn->steps[slot];

	step->queue = queue;
	step->generation++;
	*sent = *command;
	sent->flags = NVME_USES_SGL;
	sent->id = htole16(step->generation << 8 | slot);
	sent->address = htole64(data.addr);
	memcpy(sent->length, &length, sizeof(sent->length));
	memcpy(sent->key, &key, sizeof(sent->key));
	sent->sgl_type = NVME_SGL_KEYED;
	return begin(conn, slot, conn->queues[queue]->qp,
		     capsule(conn, sent, sizeof(*sent)), AWAITS_REPLY);
}

int step_copy(struct connection *conn, unsigned int slot, struct ibv_sge to,
	      struct ibv_sge from)
{
	int err = post_receive(conn->loopback.receiver,
			       WORK_ID(AWAITS_COPY, 0, slot), to);

	return err   ?:
		       begin(conn, slot, conn->loopback.sender, from,
			     AWAITS_COPY);
}

int step_outcome(const struct connection *conn, unsigned int slot)
{
	const struct nvme_command *command = &conn->capsules.commands[slot];
	unsigned int status = conn->steps[slot].status;
	static const struct {
		unsigned int status;
		int err;
		const char *text;
	} known[] = {
		{ 0x00b, ENXIO, "it has no such namespace" },
		{ 0x020, EROFS, "the namespace is write-protected" },
		{ 0x080, EIO, "the blocks are out of range, or it is full" },
		{ 0x081, ENOSPC, "it is full" },
		{ 0x182, ECONNREFUSED, "it has no such subsystem" },
		{ 0x184, EACCES, "it does not admit this host NQN" },
		{ 0x280, EIO, "the medium cannot be written" },
		{ 0x281, EIO, "the medium cannot be read" },
	};

	if (!status)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		/* Codes from 0x100 to 0x1ff depend on the command. */
		if (known[i].status != status ||
		    (status >> 8 == 1 && command->opcode != NVME_FABRICS))
			continue;
		return dio_error(known[i].err,
				 "the target failed a command: %s (status %#x)",
				 known[i].text, status);
	}
	return dio_error(EIO,
			 "the target failed a command (opcode %#x, status %#x)",
			 command->opcode, status);
}

/* Returns the slot that was answered. */
static int take_reply(struct connection *conn, const struct ibv_wc *wc)
{
	unsigned int queue = WORK_QUEUE(wc->wr_id);
	unsigned int index = WORK_INDEX(wc->wr_id);
	struct nvme_reply reply = conn->capsules.replies[queue][index];
	unsigned int slot = le16toh(reply.id) & 0xff;

	if (wc->opcode != IBV_WC_RECV || wc->byte_len != sizeof(reply))
		return dio_error(EPROTO, "the target sent a malformed reply");
	if (slot >= SLOTS || !(conn->steps[slot].awaits & AWAITS_REPLY) ||
	    conn->steps[slot].queue != queue ||
	    conn->capsules.commands[slot].id != reply.id)
		return dio_error(
			EPROTO,
			"the target answered a command that is not in flight");
	conn->steps[slot].status = NVME_STATUS(le16toh(reply.status));
	conn->steps[slot].result = le64toh(reply.result);
	return step_expect_reply(conn, queue, index) ?: (int)slot;
}

static int work_error(struct connection *conn, const struct ibv_wc *wc)
{
	const struct loopback *loopback = &conn->loopback;
	const char *why = ibv_wc_status_str(wc->status);

	if (loopback->receiver && (wc->qp_num == loopback->receiver->qp_num ||
				   wc->qp_num == loopback->sender->qp_num))
		return dio_error(EFAULT, "the device cannot use a buffer: %s",
				 why);
	return dio_error(ECONNRESET, "the connection failed: %s", why);
}

int step_poll(struct connection *conn, unsigned int *slot)
{
	struct ibv_wc wc;
	int found;

	while ((found = ibv_poll_cq(conn->fabric.cq, 1, &wc)) > 0) {
		int index = WORK_INDEX(wc.wr_id);

		if (wc.status != IBV_WC_SUCCESS)
			return work_error(conn, &wc);
		if (WORK_AWAITED(wc.wr_id) == AWAITS_REPLY)
			index = take_reply(conn, &wc);
		if (index < 0)
			return index;
		conn->steps[index].awaits &= ~WORK_AWAITED(wc.wr_id);
		if (!conn->steps[index].awaits) {
			*slot = index;
			return 1;
		}
	}
	return found ? dio_cannot(EIO, "poll the CQ") : 0;
}

int64_t step_first_deadline(const struct connection *conn)
{
	int64_t first = NEVER;

	for (unsigned int slot = 0; slot < SLOTS; slot++)
		if (conn->steps[slot].awaits)
			first = MIN(first, conn->steps[slot].deadline);
	return first;
}

int step_wake(struct connection *conn, int wakeup)
{
	if (wakeup == FABRIC_DEADLINE && step_first_deadline(conn) <= now_ms())
		return dio_error(ETIMEDOUT, "a command took over %u ms",
				 conn->fabric.timeout_ms);
	return wakeup < 0 ? wakeup : fabric_wake(&conn->fabric, wakeup);
}

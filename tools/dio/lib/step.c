// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Posts commands and copies, and checks what comes back. */

#include <string.h>

#include "connection.h"
#include "util.h"

/* A work request's ID: what it completes, a reply's queue, and an index. */
#define WORK_ID(awaited, queue, index) \
	((awaited) << 16 | (queue) << 8 | (index))
#define WORK_AWAITED(id) ((id) >> 16)
#define WORK_QUEUE(id) ((id) >> 8 & 0xff)
#define WORK_INDEX(id) ((id) & 0xff)

static struct ibv_sge capsule(struct connection *conn, void *start, size_t size)
{
	return (struct ibv_sge){ (uintptr_t)start, size,
				 conn->capsule_mr->lkey };
}

static int post_receive(struct ibv_qp *qp, uint64_t id, struct ibv_sge sge)
{
	struct ibv_recv_wr wr = { .wr_id = id, .sg_list = &sge, .num_sge = 1 };
	struct ibv_recv_wr *bad;
	int err = ibv_post_recv(qp, &wr, &bad);

	return err ? dio_cannot(err, "post a receive") : 0;
}

static int begin(struct connection *conn, unsigned int slot, struct ibv_qp *qp,
		 struct ibv_sge sge, unsigned int answer)
{
	struct ibv_send_wr wr = { .wr_id = WORK_ID(AWAITS_SEND, 0, slot),
				  .opcode = IBV_WR_SEND,
				  .sg_list = &sge,
				  .num_sge = 1 };
	struct ibv_send_wr *bad;
	int err = ibv_post_send(qp, &wr, &bad);

	conn->steps[slot].awaits = AWAITS_SEND | answer;
	conn->steps[slot].deadline = now_ms() + conn->timeout_ms;
	return err ? dio_cannot(err, "post a SEND") : 0;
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
	int err =
		post_receive(conn->copy_to, WORK_ID(AWAITS_COPY, 0, slot), to);

	return err ?: begin(conn, slot, conn->copy_from, from, AWAITS_COPY);
}

static int status_error(const struct nvme_command *command, unsigned int status)
{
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

	for (size_t i = 0; i < sizeof(known) / sizeof(*known); i++) {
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
	unsigned int status = NVME_STATUS(le16toh(reply.status));
	unsigned int slot = le16toh(reply.id) & 0xff;

	if (wc->opcode != IBV_WC_RECV || wc->byte_len != sizeof(reply))
		return dio_error(EPROTO, "the target sent a malformed reply");
	if (slot >= SLOTS || !(conn->steps[slot].awaits & AWAITS_REPLY) ||
	    conn->steps[slot].queue != queue ||
	    conn->capsules.commands[slot].id != reply.id)
		return dio_error(
			EPROTO,
			"the target answered a command that is not in flight");
	if (status)
		return status_error(&conn->capsules.commands[slot], status);
	conn->steps[slot].result = le64toh(reply.result);
	return step_expect_reply(conn, queue, index) ?: (int)slot;
}

static int work_error(struct connection *conn, const struct ibv_wc *wc)
{
	const char *why = ibv_wc_status_str(wc->status);

	if (conn->copy_to && (wc->qp_num == conn->copy_to->qp_num ||
			      wc->qp_num == conn->copy_from->qp_num))
		return dio_error(EFAULT, "the device cannot use a buffer: %s",
				 why);
	return dio_error(ECONNRESET, "the connection failed: %s", why);
}

/* Returns 1 with the slot of a step that is over, or 0 if the CQ is empty. */
static int drain(struct connection *conn, unsigned int *slot)
{
	struct ibv_wc wc;
	int found;

	while ((found = ibv_poll_cq(conn->cq, 1, &wc)) > 0) {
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

static int64_t first_deadline(const struct connection *conn)
{
	int64_t first = NEVER;

	for (unsigned int slot = 0; slot < SLOTS; slot++)
		if (conn->steps[slot].awaits)
			first = MIN(first, conn->steps[slot].deadline);
	return first;
}

/* The CQ is armed whenever no event waits, so no completion is slept through. */
static int rearm(struct connection *conn)
{
	struct ibv_cq *cq;
	void *unused;
	int err;

	if (ibv_get_cq_event(conn->channel, &cq, &unused))
		return dio_cannot(errno, "read a completion event");
	ibv_ack_cq_events(cq, 1);
	err = ibv_req_notify_cq(cq, 0);
	return err ? dio_cannot(err, "arm the CQ") : 0;
}

/* Returns 1 if the CQ is worth another look, or 0 at the deadline. */
static int sleep_until(struct connection *conn, int64_t deadline)
{
	struct pollfd files[] = { { .fd = conn->channel->fd, .events = POLLIN },
				  { .fd = conn->events->fd,
				    .events = POLLIN } };
	int64_t overdue = first_deadline(conn);
	int result = poll_until(files, 2, MIN(deadline, overdue));

	if (!result && overdue <= deadline)
		return dio_error(ETIMEDOUT, "a command took over %u ms",
				 conn->timeout_ms);
	if (result <= 0)
		return result;
	/* Replies that came before a disconnection still count. */
	result = files[0].revents ? rearm(conn) : connection_check_events(conn);
	return result < 0 ? result : 1;
}

int step_wait(struct connection *conn, int64_t deadline, unsigned int *slot)
{
	for (;;) {
		int result = drain(conn, slot);

		if (result)
			return result;
		result = sleep_until(conn, deadline);
		if (result <= 0)
			return result;
	}
}

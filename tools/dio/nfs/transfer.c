// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Moves a range of a file, in passes. A pass keeps several calls in flight, and
 * takes their replies in order. It ends at the first that is short or failed,
 * once the rest have come in. The next pass starts from the first byte that has
 * not moved, on a new connection if the last one was lost.
 */

#include "nfs.h"

/* Not at once: a Linux server that is stopping leaks a connection that arrives. */
#define FIRST_PAUSE_MS 30
#define LONGEST_PAUSE_MS 500

struct pass {
	struct nfs_queue *queue;
	const struct nfs_file *file;
	struct nfs_transfer *transfer;
	uint64_t asked; /* bytes from the start of the transfer */
	uint64_t sent, answered; /* calls */
	struct nfs_call calls[RPC_SLOTS];
	bool is_ending;
	uint32_t status; /* of the reply that ended it */
};

static bool may_send(const struct pass *pass)
{
	const struct nfs_queue *queue = pass->queue;

	return !pass->is_ending && !*pass->transfer->cancelled &&
	       pass->asked < pass->transfer->length &&
	       pass->sent - pass->answered <
		       MIN(queue->slots, queue->rpc->credits);
}

static int send_next(struct pass *pass)
{
	const struct nfs_transfer *transfer = pass->transfer;
	unsigned int slot = pass->sent++ % pass->queue->slots;
	uint32_t most = transfer->operation == NFS_READ ?
				pass->file->read_size :
				pass->file->write_size;
	uint32_t length = MIN(most, transfer->length - pass->asked);

	pass->calls[slot] = (struct nfs_call){
		.operation = transfer->operation,
		.offset = transfer->offset + pass->asked,
		.range = remote_range(transfer->mr,
				      transfer->iova + pass->asked, length),
	};
	pass->asked += length;
	return nfs_send(pass->queue, slot, pass->file, &pass->calls[slot]);
}

static void restart_clock(struct nfs_transfer *transfer,
			  const struct nfs_file *file)
{
	transfer->deadline = now_ms() + file->server->timeout_ms;
}

static int receive_next(struct pass *pass)
{
	unsigned int slot = pass->answered++ % pass->queue->slots;
	const struct nfs_call *call = &pass->calls[slot];
	struct nfs_transfer *transfer = pass->transfer;
	struct nfs_reply reply;
	int err = nfs_receive(pass->queue, slot, call, transfer->deadline,
			      &reply);

	if (err || pass->is_ending)
		return err;
	pass->status = reply.status;
	pass->is_ending = reply.eof || reply.count < call->range.length;
	transfer->eof = reply.eof;
	transfer->done += reply.count;
	transfer->calls += !reply.status;
	if (reply.count)
		restart_clock(transfer, pass->file);
	return 0;
}

static bool is_complete(const struct nfs_transfer *transfer)
{
	return transfer->eof || transfer->done == transfer->length;
}

static int run_pass(struct nfs_queue *queue, const struct nfs_file *file,
		    struct nfs_transfer *transfer)
{
	struct pass pass = { .queue = queue,
			     .file = file,
			     .transfer = transfer,
			     .asked = transfer->done };
	int err = nfs_connect(queue, file, transfer->deadline);

	while (!err) {
		if (may_send(&pass))
			err = send_next(&pass);
		else if (pass.answered < pass.sent)
			err = receive_next(&pass);
		else
			break;
	}
	if (err)
		nfs_disconnect(queue);
	if (is_complete(transfer))
		return 0;
	err = err ?: nfs_status_error(pass.status);
	return err ?: dio_error(EAGAIN, "the server moves no more bytes");
}

static bool is_transient(int err)
{
	return err == -EAGAIN || err == -ECONNRESET || err == -ECONNREFUSED ||
	       err == -EHOSTUNREACH || err == -ETIMEDOUT;
}

static int run_passes(struct nfs_queue *queue, const struct nfs_file *file,
		      struct nfs_transfer *transfer)
{
	int64_t pause = FIRST_PAUSE_MS;

	restart_clock(transfer, file);
	for (;;) {
		uint64_t before = transfer->done;
		int err = run_pass(queue, file, transfer);

		if (!is_transient(err))
			return err;
		if (*transfer->cancelled)
			return dio_error(ECANCELED, "the handle was closed");
		/* After a short reply, the rest can be asked for at once. */
		if (transfer->done > before) {
			pause = FIRST_PAUSE_MS;
			if (err == -EAGAIN)
				continue;
		}
		/* The last pass needs time, or its timeout would hide the cause. */
		if (now_ms() + 2 * pause >= transfer->deadline)
			return dio_error(ETIMEDOUT, "no progress for %u ms: %s",
					 file->server->timeout_ms,
					 sroce_dio_last_error());
		poll_until(NULL, 0, now_ms() + pause);
		pause = MIN(2 * pause, LONGEST_PAUSE_MS);
	}
}

int nfs_run_transfer(const struct nfs_file *file, struct nfs_transfer *transfer)
{
	struct nfs_queue *queue = nfs_take_queue(file->server);
	int err = run_passes(queue, file, transfer);

	nfs_return_queue(queue);
	return err;
}

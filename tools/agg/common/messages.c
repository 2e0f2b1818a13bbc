// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sends messages, and checks whatever comes in before anyone acts on it. */

#include <string.h>

#include "link.h"

void link_fail(struct link *link, enum fault fault)
{
	link->fault = link->fault ?: fault;
}

void link_break(struct link *link, enum fault fault)
{
	link_fail(link, fault);
	link->usable = false;
}

void link_lose(struct link *link)
{
	link_break(link, link->usable ? FAULT_GONE : FAULT_UNREACHABLE);
}

void link_post_receive(struct link *link, uint32_t slot)
{
	struct ibv_sge sge = { (uintptr_t)&link->buffers->in[slot],
			       sizeof(struct message), link->mr->lkey };
	struct ibv_recv_wr wr = { .wr_id = slot,
				  .sg_list = &sge,
				  .num_sge = 1 };
	struct ibv_recv_wr *bad;

	if (ibv_post_recv(link->id->qp, &wr, &bad))
		link_lose(link);
}

bool link_has_room(const struct link *link)
{
	return link->usable && !link->parting &&
	       link->posted - link->completed < LINK_DEPTH;
}

void link_post(struct link *link, struct ibv_send_wr *wr, struct ibv_sge sge)
{
	size_t chunk_bytes = wr->opcode == IBV_WR_SEND ? 0 : sge.length;
	struct ibv_send_wr *bad;
	uint64_t now = now_us();

	wr->sg_list = &sge;
	wr->num_sge = 1;
	link->marks[link->posted++ % LINK_DEPTH] =
		meter_post(&link->meter, chunk_bytes, now);
	link->sent_at = now / 1000;
	if (ibv_post_send(link->id->qp, wr, &bad))
		link_lose(link);
}

struct message *link_draft(struct link *link, enum message_kind kind)
{
	struct message *message;

	if (!link_has_room(link))
		return NULL;
	message = &link->buffers->out[link->posted % LINK_DEPTH];
	memset(message, 0, HEADER_BYTES);
	message->version = AGG_VERSION;
	message->kind = kind;
	return message;
}

void link_send(struct link *link, size_t payload_bytes)
{
	struct ibv_send_wr wr = { .opcode = IBV_WR_SEND };

	link_post(link, &wr,
		  (struct ibv_sge){ (uintptr_t)&link->buffers
					    ->out[link->posted % LINK_DEPTH],
				    HEADER_BYTES + payload_bytes,
				    link->mr->lkey });
}

bool link_say_goodbye(struct link *link, enum fault fault)
{
	struct message *message = link_draft(link, MESSAGE_ERROR);

	if (fault == FAULT_KEY && !(link->theirs.features & FEATURE_KEYS))
		fault = FAULT_VERSION;
	if (message) {
		message->fault = fault;
		link_send(link, 0);
		link->parting = true;
	}
	return !link->usable ||
	       (link->parting && link->posted == link->completed);
}

static void take_proof(struct link *link, const struct message *message,
		       size_t payload)
{
	if (message->kind == MESSAGE_PROOF && payload == sizeof(struct proof) &&
	    key_is_proved(link->key, &link->ours.challenge,
			  (const void *)message->payload))
		link->awaits_proof = false;
	else
		link_fail(link, FAULT_KEY);
}

static void take_message(struct link *link, const struct message *message,
			 size_t bytes)
{
	static const struct message zero;

	if (bytes >= 2 && message->version != AGG_VERSION)
		link_fail(link, FAULT_VERSION);
	else if (bytes < HEADER_BYTES || message->fault >= FAULT_COUNT ||
		 memcmp(message->reserved, zero.reserved,
			sizeof(zero.reserved)))
		link_fail(link, FAULT_PROTOCOL);
	else if (message->kind == MESSAGE_ERROR)
		link_break(link, message->fault ?: FAULT_GONE);
	else if (link->awaits_proof)
		take_proof(link, message, bytes - HEADER_BYTES);
	else if (message->kind == MESSAGE_CREDIT)
		link->stream.credit = message->credit;
	else if (message->kind != MESSAGE_PING)
		link->receive(link, message, bytes - HEADER_BYTES);
}

static void take_completion(struct link *link, const struct ibv_wc *wc)
{
	if (wc->status == IBV_WC_LOC_LEN_ERR)
		link_break(link, FAULT_PROTOCOL);
	if (wc->status) {
		link_lose(link);
		return;
	}
	if (!(wc->opcode & IBV_WC_RECV)) {
		const struct meter_mark *mark =
			&link->marks[link->completed++ % LINK_DEPTH];

		meter_complete(&link->meter, mark, now_us());
		link->stream.confirmed += mark->chunk_bytes;
		return;
	}
	if (!link->fault) {
		/* It may overtake the connection manager's last packet. */
		link->usable = true;
		link->heard = true;
		link->heard_at = now_ms();
		if (wc->opcode == IBV_WC_RECV)
			take_message(link, &link->buffers->in[wc->wr_id],
				     wc->byte_len);
		else
			stream_arrive(link, wc->byte_len);
	}
	link_post_receive(link, wc->wr_id);
}

/* All that the CQ can hold, and no more: a flood must not keep us here. */
void link_take_completions(struct link *link)
{
	struct ibv_wc wcs[2 * LINK_DEPTH];
	int count = link->cq ? ibv_poll_cq(link->cq, 2 * LINK_DEPTH, wcs) : 0;

	if (count < 0)
		link_lose(link);
	for (int i = 0; i < count; i++)
		take_completion(link, &wcs[i]);
}

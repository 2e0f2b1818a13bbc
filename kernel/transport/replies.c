// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Sends a responder's answers in the order of their PSNs: responses, and
 * once those have left, the ACK or NAK that is due.
 */

#include "../wire/psn.h"
#include "copy.h"
#include "runner.h"

static struct sroce_reply *reply_at(const struct sroce_replies *replies,
				    u32 index)
{
	return &replies->slots[index & (replies->capacity - 1)];
}

struct sroce_reply *sroce_replies_grow(struct sroce_replies *replies,
				       struct sroce_reply *slots, u32 capacity)
{
	u32 index;

	if (capacity <= replies->capacity)
		return slots;
	for (index = replies->end - replies->count; index != replies->end;
	     index++)
		slots[index & (capacity - 1)] = *reply_at(replies, index);
	swap(replies->slots, slots);
	replies->capacity = capacity;
	return slots;
}

static struct sroce_sge source_of(const struct sroce_packet *pkt)
{
	return pkt->info.operation == SROCE_OP_READ ? sroce_remote_range(pkt) :
						      (struct sroce_sge){};
}

static void set_request(const struct sroce_qp *qp, struct sroce_reply *reply,
			const struct sroce_sge *source, u32 psn)
{
	reply->source = *source;
	reply->first_psn = psn;
	reply->next_psn = psn;
	reply->end_psn = psn + sroce_psn_count(source->length, qp->mtu_shift);
}

static u32 first_never_sent(const struct sroce_reply *reply)
{
	return sroce_psn_before(reply->next_psn, reply->reached_psn) ?
		       reply->reached_psn :
		       reply->next_psn;
}

/* A requester that keeps to its limit is done with the oldest READ. */
static bool retire_oldest(struct sroce_qp *qp)
{
	struct sroce_replies *replies = &qp->resp.replies;
	u32 index = replies->end - replies->count;
	struct sroce_reply *reply = reply_at(replies, index);

	if (!reply->replayed && reply->next_psn != reply->end_psn)
		return false;
	if (reply->batched && !reply->start_replayed)
		sroce_batching_read_retired(&qp->batching);
	if (replies->unsent == index)
		replies->unsent++;
	replies->count--;
	return true;
}

bool sroce_replies_make_room(struct sroce_qp *qp)
{
	struct sroce_replies *replies = &qp->resp.replies;

	return replies->count < replies->capacity || retire_oldest(qp);
}

bool sroce_replies_end_at(const struct sroce_replies *replies, u32 psn)
{
	return replies->count &&
	       reply_at(replies, replies->end - 1)->request_end == psn;
}

/* There is room. */
struct sroce_reply *sroce_replies_add(struct sroce_qp *qp,
				      const struct sroce_packet *pkt,
				      bool checksummed)
{
	struct sroce_replies *replies = &qp->resp.replies;
	struct sroce_sge source = source_of(pkt);
	u32 psn = qp->resp.expected;
	struct sroce_reply *reply;

	replies->count++;
	replies->replaying = false;

	reply = reply_at(replies, replies->end++);
	set_request(qp, reply, &source, psn);
	reply->operation = pkt->info.operation;
	reply->srqn = qp->resp.srqn;
	reply->request_psn = psn;
	reply->request_end = reply->end_psn;
	reply->reached_psn = psn;
	reply->msn = qp->resp.msn + 1;
	reply->replayed = false;
	reply->start_replayed = false;
	reply->batched = sroce_batching_answer_read(&qp->batching, checksummed);
	return reply;
}

/*
 * A duplicate that lies within no recent request is stale, and is ignored.
 * Only a READ is carried out again; an atomic gets its saved result.
 */
void sroce_replies_replay(struct sroce_qp *qp, const struct sroce_packet *pkt,
			  u32 psn)
{
	struct sroce_sge source = source_of(pkt);
	u32 psns = sroce_psn_count(source.length, qp->mtu_shift);
	struct sroce_replies *replies = &qp->resp.replies;
	u32 age;

	for (age = 1; age <= replies->count; age++) {
		struct sroce_reply *reply =
			reply_at(replies, replies->end - age);
		u32 span = reply->request_end - reply->request_psn;

		if (psn - reply->request_psn >= span)
			continue;
		if (psns > reply->request_end - psn ||
		    pkt->info.operation != reply->operation)
			return;

		/* A peer that goes back repeats every later READ too. */
		if (psn == reply->request_psn && psns > 1) {
			if (reply->batched && !replies->replaying &&
			    !reply->start_replayed)
				sroce_batching_read_replayed(&qp->batching);
			reply->start_replayed = true;
			replies->replaying = true;
		}

		/* It has yet to be sent for the first time. */
		if (!reply->replayed && !sroce_psn_before(psn, reply->next_psn))
			return;
		reply->reached_psn = first_never_sent(reply);
		if (psn + psns != reply->request_end) {
			replies->patch = *reply;
			reply = &replies->patch;
		} else if (age > replies->end - replies->unsent) {
			replies->unsent = replies->end - age;
		}
		set_request(qp, reply, &source, psn);
		reply->replayed = true;
		reply->batched = qp->batching.mode == SROCE_BATCHING_ON;
		return;
	}
}

/* Forgets those after the one that is being sent. */
static void drop_later(struct sroce_replies *replies)
{
	u32 later = replies->end - replies->unsent - 1;

	replies->end -= later;
	replies->count -= later;
}

/* The key was revoked after the request was accepted. */
static void source_lost(struct sroce_qp *qp, struct sroce_reply *reply)
{
	struct sroce_responder *resp = &qp->resp;
	u32 psn = first_never_sent(reply);

	sroce_qp_count(qp, remote_access_errors);
	/* A copy that the network made must not end a healthy connection. */
	if (psn != reply->request_end && reply != &resp->replies.patch) {
		if (!resp->failed)
			sroce_qp_event(qp, IB_EVENT_QP_ACCESS_ERR);
		resp->failed = true;
		resp->expected = psn;
		resp->msn = reply->msn - 1;
		resp->syndrome = SROCE_NAK_REMOTE_ACCESS;
		resp->ack_due = true;
		drop_later(&resp->replies);
	}
	reply->next_psn = reply->end_psn;
}

/* Returns whether all of it has been sent. */
static bool send_reply(struct sroce_pass *pass, struct sroce_reply *reply)
{
	static const u8 opcodes[] =
		SROCE_OPCODE_SEQUENCE(READ_RESPONSE, LAST, ONLY);
	struct sroce_qp *qp = pass->qp;
	struct sroce_packet pkt = {
		.qpn = qp->attr.dest_qpn,
		.syndrome = SROCE_ACK_NO_CREDITS,
		.msn = reply->msn,
		.original = reply->original,
	};
	bool atomic = reply->operation == SROCE_OP_COMPARE_SWAP ||
		      reply->operation == SROCE_OP_FETCH_ADD;

	/* An SRQ that has gone leaves no PD, which no key matches. */
	if (qp->type == IB_QPT_XRC_TGT)
		sroce_receive_select_srq(qp, reply->srqn);

	sroce_cursor_seek(&pass->cursor, qp->pd, &reply->source,
			  (reply->next_psn - reply->first_psn) << qp->mtu_shift,
			  IB_ACCESS_REMOTE_READ);
	while (reply->next_psn != reply->end_psn) {
		u32 offset = (reply->next_psn - reply->first_psn)
			     << qp->mtu_shift;
		bool last = reply->next_psn + 1 == reply->end_psn;

		pkt.opcode = qp->service |
			     (atomic ? SROCE_ATOMIC_ACKNOWLEDGE :
				       opcodes[sroce_place(!offset, last)]);
		pkt.psn = reply->next_psn;
		pkt.payload_len = last ? reply->source.length - offset :
					 sroce_qp_mtu(qp);
		if (!sroce_pass_start_packet(pass, &pkt,
					     reply->batched ? SROCE_TX_BATCHED :
							      SROCE_TX_PLAIN))
			return false;
		if (!sroce_copy_to_packet(pass, pkt.payload_len)) {
			if (sroce_qp_is_paging(qp))
				return false;
			source_lost(qp, reply);
			break;
		}
		sroce_tx_finish(&pass->tx);
		if (reply->replayed) {
			sroce_qp_count(qp, retransmitted_packets);
			qp->recovery.retransmissions++;
		}
		reply->next_psn++;
	}
	return true;
}

/*
 * The ACK of a duplicate would name the newest request, whatever that is. But
 * rxe completes a READ or an atomic on an ACK that names it, with no data, so
 * stop short of those that the peer may still be waiting for.
 */
static void leave_out_answered(const struct sroce_replies *replies,
			       struct sroce_packet *ack)
{
	u32 age;

	for (age = 1; age <= replies->count; age++) {
		const struct sroce_reply *reply =
			reply_at(replies, replies->end - age);

		if (reply->request_end != ack->psn + 1)
			return;
		ack->psn = reply->request_psn - 1;
		ack->msn = reply->msn - 1;
	}
}

static void send_ack(struct sroce_pass *pass)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_responder *resp = &qp->resp;
	bool positive = (resp->syndrome & SROCE_AETH_KIND) == SROCE_AETH_ACK;
	struct sroce_packet pkt = {
		.opcode = qp->service | SROCE_ACKNOWLEDGE,
		.qpn = qp->attr.dest_qpn,
		.psn = resp->expected - positive,
		.syndrome = resp->syndrome,
		.msn = resp->msn,
	};

	if (positive)
		leave_out_answered(&resp->replies, &pkt);
	/* However full the local queue is: the peer's window depends on it. */
	if (!sroce_tx_start(&pass->tx, &pkt, SROCE_TX_PLAIN)) {
		pass->out_of_memory = true;
		return;
	}
	sroce_tx_finish(&pass->tx);
	resp->ack_due = false;
	if (resp->failed)
		sroce_qp_set_state(qp, IB_QPS_ERR);
}

void sroce_replies_send(struct sroce_pass *pass)
{
	struct sroce_replies *replies = &pass->qp->resp.replies;

	lockdep_assert_held(&pass->qp->lock);
	if (unlikely(replies->patch.next_psn != replies->patch.end_psn) &&
	    !send_reply(pass, &replies->patch))
		return;
	for (; replies->unsent != replies->end; replies->unsent++)
		if (!send_reply(pass, reply_at(replies, replies->unsent)))
			return;
	if (pass->qp->resp.ack_due)
		send_ack(pass);
}

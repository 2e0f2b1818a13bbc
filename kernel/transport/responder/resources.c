// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The ring of responder resources; qp/resp.h has its invariants. */

#include "resources.h"

/* They wait only while the responder may not send. More are asked for again. */
#define MAX_PARTIAL_REPLAYS 64
/* No peer has so many in flight: it is an old copy, whose PSN has wrapped. */
#define MAX_PSNS_AHEAD SZ_1M

struct sroce_resp_res *
sroce_resources_grow(struct sroce_resp_resources *resources,
		     struct sroce_resp_res *slots, u32 capacity)
{
	u32 index;

	if (capacity <= resources->capacity)
		return slots;
	for (index = resources->end - resources->count; index != resources->end;
	     index++)
		slots[index & (capacity - 1)] =
			*sroce_resources_at(resources, index);
	swap(resources->slots, slots);
	resources->capacity = capacity;
	return slots;
}

const struct sroce_resp_res *
sroce_resources_unanswered(const struct sroce_resp_resources *resources)
{
	u32 index;

	for (index = resources->unsent; index != resources->end; index++) {
		const struct sroce_resp_res *res =
			sroce_resources_at(resources, index);

		if (sroce_res_first_never_sent(res) != res->request_end)
			return res;
	}
	return NULL;
}

static struct sroce_sge source_of(const struct sroce_packet *pkt)
{
	return pkt->info.operation == SROCE_OP_READ ? sroce_remote_range(pkt) :
						      (struct sroce_sge){};
}

static void set_response_range(const struct sroce_qp *qp,
			       struct sroce_resp_res *res,
			       const struct sroce_sge *source, u32 psn)
{
	res->source = *source;
	res->first_psn = psn;
	res->next_psn = psn;
	res->end_psn = psn + sroce_psn_count(source->length, qp->mtu_shift);
}

/* A requester that keeps to its limit is done with the oldest READ. */
static bool retire_oldest_res(struct sroce_qp *qp)
{
	struct sroce_resp_resources *resources = &qp->resp.resources;
	u32 index = resources->end - resources->count;
	struct sroce_resp_res *res = sroce_resources_at(resources, index);

	if (!res->replayed && !sroce_res_is_sent(res))
		return false;
	if (res->joined && !res->start_replayed)
		sroce_batching_read_retired(&qp->batching, res->batch_kind);
	if (resources->unsent == index)
		resources->unsent++;
	resources->count--;
	return true;
}

bool sroce_resources_reserve(struct sroce_qp *qp)
{
	struct sroce_resp_resources *resources = &qp->resp.resources;

	return resources->count < resources->capacity || retire_oldest_res(qp);
}

/* Otherwise, 2^32 PSNs later, they would seem to be the latest requests. */
void sroce_resources_age(struct sroce_qp *qp)
{
	struct sroce_resp_resources *resources = &qp->resp.resources;
	u32 too_old = qp->resp.epsn - SROCE_PSN_WINDOW;

	while (resources->count) {
		const struct sroce_resp_res *oldest =
			sroce_resources_by_age(resources, resources->count);

		if (sroce_psn_before(too_old, oldest->request_end) ||
		    !retire_oldest_res(qp))
			return;
	}
}

struct sroce_resp_res *sroce_resources_add(struct sroce_qp *qp,
					   const struct sroce_packet *pkt,
					   bool checksummed)
{
	struct sroce_resp_resources *resources = &qp->resp.resources;
	struct sroce_sge source = source_of(pkt);
	u32 psn = qp->resp.epsn;
	struct sroce_resp_res *res;

	resources->count++;
	resources->replaying = false;

	res = sroce_resources_at(resources, resources->end++);
	set_response_range(qp, res, &source, psn);
	res->operation = pkt->info.operation;
	res->srqn = qp->resp.srqn;
	res->request_psn = psn;
	res->request_end = res->end_psn;
	res->reached_psn = psn;
	res->msn = qp->resp.msn + 1;
	res->replayed = false;
	res->start_replayed = false;
	res->joined = false;
	res->padded = pkt->padding;
	res->batch_kind = sroce_message_kind(source.length);
	res->batched = sroce_batching_allows_response(
		&qp->batching, res->batch_kind, checksummed);
	return res;
}

/* A refused batch is missing from its first packet on, or from its second. */
static void note_replay_of_start(struct sroce_qp *qp,
				 struct sroce_resp_res *res)
{
	struct sroce_resp_resources *resources = &qp->resp.resources;

	/* A peer that goes back repeats every later READ too. */
	if (res->joined && !resources->replaying && !res->start_replayed) {
		sroce_batching_read_replayed(&qp->batching, res->batch_kind);
		resources->replaying = true;
	}
	res->start_replayed = true;
}

/* A replay that goes to the end starts again, since it opens with a FIRST. */
static bool will_be_sent_anyway(const struct sroce_resp_res *res, u32 psn,
				u32 end)
{
	return !sroce_psn_before(psn, res->next_psn) &&
	       (!res->replayed || end != res->request_end);
}

bool sroce_resources_grant(struct sroce_qp *qp, const struct sroce_packet *pkt,
			   u32 psn, bool checksummed)
{
	struct sroce_resp_resources *resources = &qp->resp.resources;
	struct sroce_resp_res *newest;

	if (psn - qp->resp.epsn < MAX_PSNS_AHEAD &&
	    (!resources->metered ||
	     sroce_psn_before(resources->metered_psn, psn))) {
		resources->metered = true;
		resources->metered_psn = psn;
		resources->granted = 0;
	}
	if (!resources->metered || resources->metered_psn != psn ||
	    pkt->grant <= resources->granted)
		return false;
	resources->granted = pkt->grant;
	if (!resources->count)
		return true;
	/* The peer may find, half way through, that batches do not reach it. */
	newest = sroce_resources_by_age(resources, 1);
	if (newest->request_psn == psn && !newest->replayed)
		newest->batched = sroce_batching_allows_response(
			&qp->batching, newest->batch_kind, checksummed);
	return true;
}

/* NULL if that part is waiting already, or there is no room. */
static struct sroce_resp_res *
add_partial_replay(struct sroce_resp_resources *resources,
		   const struct sroce_resp_res *res, u32 psn, u32 end)
{
	struct sroce_partial_replay *partial;

	list_for_each_entry(partial, &resources->partials, list)
		if (partial->res.next_psn == psn && partial->res.end_psn == end)
			return NULL;
	if (resources->partial_count == MAX_PARTIAL_REPLAYS)
		return NULL;
	partial = kmalloc(sizeof(*partial), GFP_ATOMIC | __GFP_NOWARN);
	if (!partial)
		return NULL;
	partial->res = *res;
	partial->res.partial = true;
	list_add_tail(&partial->list, &resources->partials);
	resources->partial_count++;
	return &partial->res;
}

/*
 * A duplicate that lies within no recent request is stale, and is ignored.
 * Only a READ is carried out again; an atomic gets its saved result.
 */
void sroce_resources_replay(struct sroce_qp *qp, const struct sroce_packet *pkt,
			    u32 psn)
{
	struct sroce_sge source = source_of(pkt);
	u32 psns = sroce_psn_count(source.length, qp->mtu_shift);
	struct sroce_resp_resources *resources = &qp->resp.resources;
	u32 age;

	for (age = 1; age <= resources->count; age++) {
		struct sroce_resp_res *res =
			sroce_resources_by_age(resources, age);
		u32 span = res->request_end - res->request_psn;

		if (psn - res->request_psn >= span)
			continue;
		if (psns > res->request_end - psn ||
		    pkt->info.operation != res->operation)
			return;

		/* It may be the grant that was lost. */
		if (sroce_res_is_metered(resources, res))
			resources->granted = max(resources->granted,
						 psn + psns - res->request_psn);
		if (will_be_sent_anyway(res, psn, psn + psns))
			return;
		if (psn - res->request_psn <= 1)
			note_replay_of_start(qp, res);
		res->reached_psn = sroce_res_first_never_sent(res);
		if (psn + psns != res->request_end) {
			res = add_partial_replay(resources, res, psn,
						 psn + psns);
			if (!res)
				return;
		} else if (age > resources->end - resources->unsent) {
			resources->unsent = resources->end - age;
		}
		set_response_range(qp, res, &source, psn);
		res->replayed = true;
		res->batched = qp->batching.mode == SROCE_BATCHING_ON;
		return;
	}
}

void sroce_resources_drop_later(struct sroce_resp_resources *resources)
{
	u32 later = resources->end - resources->unsent - 1;

	resources->end -= later;
	resources->count -= later;
}

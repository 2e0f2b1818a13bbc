/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Remembers the latest READs and atomics, to answer them and their duplicates. */
#ifndef SROCE_RESPONDER_RESOURCES_H
#define SROCE_RESPONDER_RESOURCES_H

#include "../qp/qp.h"

static inline struct sroce_resp_res *
sroce_resources_at(const struct sroce_resp_resources *resources, u32 index)
{
	return &resources->slots[index & (resources->capacity - 1)];
}

/* The newest is of age 1, and the oldest of age count. */
static inline struct sroce_resp_res *
sroce_resources_by_age(const struct sroce_resp_resources *resources, u32 age)
{
	return sroce_resources_at(resources, resources->end - age);
}

static inline u32 sroce_res_first_never_sent(const struct sroce_resp_res *res)
{
	return sroce_psn_before(res->next_psn, res->reached_psn) ?
		       res->reached_psn :
		       res->next_psn;
}

static inline bool sroce_res_is_sent(const struct sroce_resp_res *res)
{
	return res->next_psn == res->end_psn;
}

/* The oldest with a response that has never been sent, or NULL. */
const struct sroce_resp_res *
sroce_resources_unanswered(const struct sroce_resp_resources *resources);

static inline u32
sroce_resources_first_unanswered(const struct sroce_responder *resp)
{
	const struct sroce_resp_res *res =
		sroce_resources_unanswered(&resp->resources);

	return res ? sroce_res_first_never_sent(res) : resp->epsn;
}

static inline bool
sroce_res_is_metered(const struct sroce_resp_resources *resources,
		     const struct sroce_resp_res *res)
{
	return resources->metered && res->request_psn == resources->metered_psn;
}

/* How far the responses of a slot may go for now. */
static inline u32
sroce_res_granted_end(const struct sroce_resp_resources *resources,
		      const struct sroce_resp_res *res)
{
	if (!sroce_res_is_metered(resources, res))
		return res->end_psn;
	return res->request_psn +
	       min(resources->granted, res->end_psn - res->request_psn);
}

/* The request at @psn has its turn. It grants all of any READ before it. */
static inline void
sroce_resources_on_request(struct sroce_resp_resources *resources, u32 psn)
{
	if (unlikely(resources->metered))
		resources->metered =
			!sroce_psn_before(resources->metered_psn, psn);
}

static inline struct sroce_sge
sroce_remote_range(const struct sroce_packet *pkt)
{
	return (struct sroce_sge){
		.addr = pkt->addr,
		.length = pkt->length,
		.lkey = pkt->rkey,
	};
}

/* Moves them to @slots if that is larger. Returns the array to be freed. */
struct sroce_resp_res *
sroce_resources_grow(struct sroce_resp_resources *resources,
		     struct sroce_resp_res *slots, u32 capacity);

/* Returns false if the peer has more requests open than it is allowed. */
bool sroce_resources_reserve(struct sroce_qp *qp);
/* A slot has been reserved. */
struct sroce_resp_res *sroce_resources_add(struct sroce_qp *qp,
					   const struct sroce_packet *pkt,
					   bool checksummed);
void sroce_resources_replay(struct sroce_qp *qp, const struct sroce_packet *pkt,
			    u32 psn);
/* For each copy of a metered READ's request. Returns whether it grants more. */
bool sroce_resources_grant(struct sroce_qp *qp, const struct sroce_packet *pkt,
			   u32 psn, bool checksummed);
/* Forgets those after the one that is being sent. */
void sroce_resources_drop_later(struct sroce_resp_resources *resources);
/* Forgets those that the ePSN has left too far behind for a duplicate. */
void sroce_resources_age(struct sroce_qp *qp);

#endif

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

/* NULL if no response is waiting to be sent. */
static inline const struct sroce_resp_res *
sroce_resources_next_to_send(const struct sroce_resp_resources *resources)
{
	if (!sroce_res_is_sent(&resources->partial))
		return &resources->partial;
	if (resources->unsent == resources->end)
		return NULL;
	return sroce_resources_at(resources, resources->unsent);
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
/* Forgets those after the one that is being sent. */
void sroce_resources_drop_later(struct sroce_resp_resources *resources);
/* Forgets those that the ePSN has left too far behind for a duplicate. */
void sroce_resources_age(struct sroce_qp *qp);

#endif

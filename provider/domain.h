/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Protection domains, thread domains, and parent domains, which join the two. */
#ifndef SROCE_DOMAIN_H
#define SROCE_DOMAIN_H

#include <stdatomic.h>
#include <stdbool.h>

#include "abi/objects.h"
#include "util.h"

struct sroce_td {
	struct ibv_td ibv;
	atomic_int parents;
};

struct sroce_pd {
	struct ibv_pd ibv;
	/* The program's, and one for each user: see sroce_pd_hold(). */
	atomic_int references;
	/* A parent domain has the first of these, and may have the second. */
	struct sroce_pd *inner;
	struct sroce_td *td;
};

static inline struct sroce_pd *to_sroce_pd(struct ibv_pd *ibv)
{
	return container_of(ibv, struct sroce_pd, ibv);
}

/* NULL unless this is a parent domain. */
static inline struct sroce_pd *sroce_parent_domain(struct ibv_pd *ibv)
{
	return ibv && to_sroce_pd(ibv)->inner ? to_sroce_pd(ibv) : NULL;
}

/*
 * For the users that the module cannot count: the parent domains around a PD,
 * and the rings in a parent domain. Both functions also take NULL.
 */
struct sroce_pd *sroce_pd_hold(struct sroce_pd *pd);
void sroce_pd_put(struct sroce_pd *pd);

struct ibv_pd *sroce_pd_alloc(struct ibv_context *context);
int sroce_pd_dealloc(struct ibv_pd *ibv);
struct ibv_pd *sroce_pd_import(struct ibv_context *context, uint32_t handle);
void sroce_pd_unimport(struct ibv_pd *ibv);

struct ibv_td *sroce_td_alloc(struct ibv_context *context,
			      struct ibv_td_init_attr *init);
int sroce_td_dealloc(struct ibv_td *ibv);
struct ibv_pd *
sroce_parent_domain_alloc(struct ibv_context *context,
			  struct ibv_parent_domain_init_attr *init);

#endif /* SROCE_DOMAIN_H */

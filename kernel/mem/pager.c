// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What all pagers share: their lifetime. */

#include <linux/err.h>

#include "pager.h"

void sroce_pager_init(struct sroce_pager *pager,
		      const struct sroce_pager_ops *ops)
{
	pager->ops = ops;
	refcount_set(&pager->users, 1);
	pager->read_len = 0;
	init_completion(&pager->unused);
}

void sroce_pager_put(struct sroce_pager *pager)
{
	if (refcount_dec_and_test(&pager->users))
		complete(&pager->unused);
}

void sroce_pager_destroy(struct sroce_pager *pager)
{
	sroce_pager_put(pager);
	wait_for_completion(&pager->unused);
	pager->ops->release(pager);
}

struct sroce_pager *sroce_pager_or_error(struct sroce_pager *pager, int err)
{
	if (!err)
		return pager;
	sroce_pager_destroy(pager);
	return ERR_PTR(err);
}

bool sroce_fault_resolve(const struct sroce_fault *fault)
{
	struct sroce_pager *pager = fault->pager;
	int err;

	/* The message may not need all of a buffer whose end is unmapped. */
	err = pager->ops->fetch(pager, fault->offset, fault->length,
				fault->write);
	if (err)
		err = pager->ops->fetch(pager, fault->offset, 1, fault->write);
	sroce_pager_put(pager);
	return !err;
}

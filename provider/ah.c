// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Address handles. The module resolves and keeps the address. */

#include "abi/commands.h"
#include "ah.h"

struct ibv_ah *sroce_ah_create(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	struct sroce_lib_create_ah_resp resp = {};
	struct sroce_ah *ah = calloc(1, sizeof(*ah));
	int err;

	if (!ah)
		return NULL;

	err = ibv_cmd_create_ah(pd, &ah->ibv, attr, &resp, sizeof(resp));
	if (err)
		return sroce_create_fail(ah, err);

	ah->number = resp.module.ah;
	return &ah->ibv;
}

int sroce_ah_destroy(struct ibv_ah *ibv)
{
	int err = ibv_cmd_destroy_ah(ibv);

	if (!err)
		free(to_sroce_ah(ibv));
	return err;
}

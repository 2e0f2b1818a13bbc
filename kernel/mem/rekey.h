/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The work requests that change what a key grants. The caller has softirqs
 * off, is under RCU, and holds no region: these wait for a region's users.
 */
#ifndef SROCE_MEM_REKEY_H
#define SROCE_MEM_REKEY_H

#include <sroce-abi.h>

#include "region.h"

/* A fast MR's memory. Its owner may stage more while the last is in use. */
struct sroce_fast_map {
	struct sroce_extents staged;
	struct sroce_extents live;
};

/* Who is asking. */
struct sroce_key_user {
	struct sroce_id_table *keys;
	const struct ib_pd *pd;
	u32 qpn;
};

/* Each returns false, and changes nothing, if it is not allowed. */
bool sroce_key_register(const struct sroce_key_user *user,
			const struct sroce_send_wqe *wqe);
bool sroce_key_bind(const struct sroce_key_user *user,
		    const struct sroce_send_wqe *wqe);
bool sroce_key_invalidate(const struct sroce_key_user *user, u32 key,
			  bool remote);

#endif

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Preloaded, this makes libibverbs look like a release whose private ABI has
 * changed under the same number. The environment says how:
 *
 *   MOVED_SLOT=N     the verb in slot N has changed places with alloc_dm
 *   INSERTED_SLOT=N  a new verb has moved those from slot N on
 *   LONGER_QP=N      struct ibv_qp_ex has gained N functions
 */

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* Of the lab's releases, which both have private ABI 34. */
#define SLOTS 76
#define ALLOC_DM 1

void verbs_set_ops(void *context, void *const *given)
{
	typeof(verbs_set_ops) *real = dlsym(RTLD_NEXT, __func__);
	const char *inserted = getenv("INSERTED_SLOT");
	const char *moved = getenv("MOVED_SLOT");
	void *slots[SLOTS];

	memcpy(slots, given, sizeof(slots));
	if (moved) {
		slots[atoi(moved)] = given[ALLOC_DM];
		slots[ALLOC_DM] = given[atoi(moved)];
	}
	for (int i = inserted ? atoi(inserted) : SLOTS; i < SLOTS - 1; i++)
		slots[i] = given[i + 1];
	real(context, slots);
}

void *ibv_qp_to_qp_ex(char *qp)
{
	typeof(ibv_qp_to_qp_ex) *real = dlsym(RTLD_NEXT, __func__);
	const char *gained = getenv("LONGER_QP");

	if (gained)
		return real(qp + atoi(gained) * sizeof(void *)) ? qp : NULL;
	return real(qp);
}

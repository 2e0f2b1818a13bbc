// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Probes the target at intervals, so that its death shows on an idle handle. */

#include "target.h"

static bool is_probing(const struct target *target)
{
	return target->conn && target->conn->steps[ADMIN_SLOT].awaits;
}

static void probe(struct target *target)
{
	int err = controller_send_probe(target->conn);

	if (err)
		engine_fail(target, err);
	while (is_probing(target))
		engine_advance(target, NEVER);
}

void *keep_alive(void *argument)
{
	struct target *target = argument;
	struct sroce_dio *dio = target->dio;

	pthread_mutex_lock(&dio->lock);
	while (!dio->closing)
		if (!wait_until(&target->stop_probing, &dio->lock,
				now_ms() + target->keep_alive_ms) &&
		    target->conn)
			probe(target);
	pthread_mutex_unlock(&dio->lock);
	return NULL;
}

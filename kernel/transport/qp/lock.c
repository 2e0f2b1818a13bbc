// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Gives up a QP's lock without losing a wake-up, and takes a second one. */

#include "lock.h"

/*
 * The worker may come before the lock is free, set the bit and go again. So
 * look at the bit after unlocking too.
 */
void sroce_qp_unlock_to_worker(struct sroce_qp *qp) __releases(&qp->lock)
{
	do {
		if (test_bit(SROCE_EVENT_RUN, &qp->events) &&
		    test_and_clear_bit(SROCE_EVENT_RUN, &qp->events) &&
		    !qp->dead)
			sroce_schedule_soon(&qp->schedule);
		spin_unlock(&qp->lock);
		/* Pairs with the barrier in request_pass() of the runner. */
		smp_mb();
	} while (test_bit(SROCE_EVENT_RUN, &qp->events) &&
		 spin_trylock(&qp->lock));
}

/* Two QPs may want each other: only the one at the lower address waits. */
bool sroce_qp_trylock_peer(struct sroce_qp *qp, struct sroce_qp *peer)
{
	lockdep_assert_held(&qp->lock);
	if (qp < peer)
		spin_lock_nested(&peer->lock, SINGLE_DEPTH_NESTING);
	else if (qp == peer || !spin_trylock(&peer->lock))
		return qp == peer;
	/* Whether the lock is held is in the result, which sparse can't see. */
	__release(&peer->lock);
	return true;
}

void sroce_qp_unlock_peer(struct sroce_qp *qp, struct sroce_qp *peer)
{
	if (qp == peer)
		return;
	__acquire(&peer->lock);
	sroce_qp_unlock_to_worker(peer);
}

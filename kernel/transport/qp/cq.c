// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Adds completions to a CQ, and raises its events. */

#include "cq.h"

static void notify_consumer(struct sroce_cq *cq, bool solicited)
{
	u32 *armed = &cq->ring.header->notify;
	u32 wanted = SROCE_NOTIFY_ANY |
		     (solicited ? SROCE_NOTIFY_SOLICITED : 0);

	/* Pairs with the consumer's barrier between arming and polling. */
	smp_mb();
	if (READ_ONCE(*armed) & wanted && xchg(armed, 0) &&
	    cq->ibcq.comp_handler)
		cq->ibcq.comp_handler(&cq->ibcq, cq->ibcq.cq_context);
}

static void report_overrun(struct sroce_cq *cq)
{
	struct ib_event event = {
		.device = cq->ibcq.device,
		.element.cq = &cq->ibcq,
		.event = IB_EVENT_CQ_ERR,
	};

	cq->overrun = true;
	if (cq->ibcq.event_handler)
		cq->ibcq.event_handler(&event, cq->ibcq.cq_context);
}

bool sroce_cq_post(struct sroce_cq *cq, struct sroce_completion *done,
		   bool solicited)
{
	bool posted;

	lockdep_assert_in_softirq();
	spin_lock(&cq->post_lock);
	if (!cq->overrun && sroce_ring_full(&cq->ring, cq->head))
		report_overrun(cq);
	posted = !cq->overrun;
	if (posted) {
		void *entry = sroce_ring_entry(&cq->ring, cq->head);

		if (cq->timestamps) {
			ktime_t now = ktime_get();

			done->cqe.monotonic_time = now;
			done->cqe.wallclock_time = ktime_mono_to_real(now);
		}
		if (cq->ring.stride == sizeof(*done))
			memcpy(entry, done, sizeof(*done));
		else
			memcpy(entry, &done->cqe, sizeof(done->cqe));
		sroce_ring_set_head(&cq->ring, ++cq->head);
		notify_consumer(cq,
				solicited || done->cqe.status != IB_WC_SUCCESS);
	}
	spin_unlock(&cq->post_lock);
	return posted;
}

int sroce_cq_replace_ring(struct sroce_cq *cq, struct sroce_ring *ring)
{
	int err = -EINVAL;
	u32 tail;

	spin_lock_bh(&cq->post_lock);
	tail = READ_ONCE(cq->ring.header->tail);
	if (cq->head - tail <= ring->slots) {
		ring->header->notify = READ_ONCE(cq->ring.header->notify);
		sroce_ring_set_tail(ring, tail);
		sroce_ring_set_head(ring, cq->head);
		swap(cq->ring, *ring);
		cq->ibcq.cqe = cq->ring.slots;
		err = 0;
	}
	spin_unlock_bh(&cq->post_lock);
	return err;
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Adds completions to a CQ, and raises its events. */

#include "../../compat/compat.h"
#include "cq.h"

static void raise_event(struct sroce_cq *cq)
{
	lockdep_assert_held(&cq->post_lock);
	if (cq->held) {
		cq->held = 0;
		hrtimer_try_to_cancel(&cq->moderation_timer);
	}
	if (xchg(&cq->ring.header->notify, 0) && cq->ibcq.comp_handler)
		cq->ibcq.comp_handler(&cq->ibcq, cq->ibcq.cq_context);
}

/* The CQ stays armed meanwhile, so later completions come here too. */
static void hold_event(struct sroce_cq *cq)
{
	lockdep_assert_held(&cq->post_lock);
	if (!cq->held++)
		hrtimer_start(&cq->moderation_timer,
			      (u64)cq->moderation_period * NSEC_PER_USEC,
			      HRTIMER_MODE_REL_SOFT);
}

void sroce_cq_flush_event(struct sroce_cq *cq)
{
	spin_lock_bh(&cq->post_lock);
	if (cq->held)
		raise_event(cq);
	spin_unlock_bh(&cq->post_lock);
}

static enum hrtimer_restart moderation_timer_fn(struct hrtimer *timer)
{
	sroce_cq_flush_event(
		container_of(timer, struct sroce_cq, moderation_timer));
	return HRTIMER_NORESTART;
}

void sroce_cq_init(struct sroce_cq *cq)
{
	spin_lock_init(&cq->post_lock);
	spin_lock_init(&cq->poll_lock);
	hrtimer_setup(&cq->moderation_timer, moderation_timer_fn,
		      CLOCK_MONOTONIC, HRTIMER_MODE_REL_SOFT);
}

void sroce_cq_stop(struct sroce_cq *cq)
{
	hrtimer_cancel(&cq->moderation_timer);
}

void sroce_cq_moderate(struct sroce_cq *cq, u16 count, u16 period)
{
	spin_lock_bh(&cq->post_lock);
	cq->moderation_count = period ? count : 0;
	cq->moderation_period = period;
	spin_unlock_bh(&cq->post_lock);
}

/* A failure counts as solicited, and is never held back. */
static void notify_consumer(struct sroce_cq *cq, bool solicited, bool failed)
{
	u32 wanted = SROCE_NOTIFY_ANY |
		     (solicited || failed ? SROCE_NOTIFY_SOLICITED : 0);

	/* Pairs with the consumer's barrier between arming and polling. */
	smp_mb();
	if (!(READ_ONCE(cq->ring.header->notify) & wanted))
		return;
	if (failed || cq->held + 1 >= cq->moderation_count)
		raise_event(cq);
	else
		hold_event(cq);
}

static bool find_room(struct sroce_cq *cq)
{
	if (likely(!sroce_ring_full(&cq->ring, cq->head)))
		return true;
	return cq->ignores_overrun &&
	       sroce_ring_drop_oldest(&cq->ring, cq->head);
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
	if (!cq->overrun && !find_room(cq))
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
		notify_consumer(cq, solicited,
				done->cqe.status != IB_WC_SUCCESS);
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

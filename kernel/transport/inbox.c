// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Bounds the memory that waiting packets hold, for each QP and each device. */

#include "../limits.h"
#include "../net/rx.h"
#include "inbox.h"
#include "port.h"

static void drop(struct sroce_port *port, struct sk_buff *skb)
{
	sroce_count_add(&port->link, rx_overruns, sroce_run(skb)->packets);
	kfree_skb(skb);
}

static bool port_is_full(const struct sroce_port *port)
{
	return atomic_long_read(&port->stalled_bytes) >=
	       SROCE_MAX_STALLED_BYTES;
}

void sroce_inbox_add(struct sroce_inbox *inbox, struct sroce_port *port,
		     struct sk_buff *skb)
{
	bool room;

	spin_lock(&inbox->runs.lock);
	room = inbox->bytes < SROCE_MAX_INBOX_BYTES &&
	       !(inbox->stalled && port_is_full(port));
	if (room) {
		if (unlikely(inbox->stalled))
			atomic_long_add(skb->truesize, &port->stalled_bytes);
		inbox->bytes += skb->truesize;
		__skb_queue_tail(&inbox->runs, skb);
	}
	spin_unlock(&inbox->runs.lock);
	if (unlikely(!room))
		drop(port, skb);
}

struct sk_buff *sroce_inbox_take(struct sroce_inbox *inbox)
{
	struct sk_buff *skb;

	if (skb_queue_empty_lockless(&inbox->runs))
		return NULL;
	spin_lock(&inbox->runs.lock);
	skb = __skb_dequeue(&inbox->runs);
	inbox->bytes -= skb->truesize;
	spin_unlock(&inbox->runs.lock);
	return skb;
}

void sroce_inbox_put_back(struct sroce_inbox *inbox, struct sk_buff *skb)
{
	spin_lock(&inbox->runs.lock);
	inbox->bytes += skb->truesize;
	__skb_queue_head(&inbox->runs, skb);
	spin_unlock(&inbox->runs.lock);
}

void sroce_inbox_stall(struct sroce_inbox *inbox, struct sroce_port *port)
{
	spin_lock(&inbox->runs.lock);
	while (skb_queue_len(&inbox->runs) > 1 && port_is_full(port)) {
		struct sk_buff *skb = __skb_dequeue_tail(&inbox->runs);

		inbox->bytes -= skb->truesize;
		drop(port, skb);
	}
	inbox->stalled = true;
	atomic_long_add(inbox->bytes, &port->stalled_bytes);
	spin_unlock(&inbox->runs.lock);
}

void sroce_inbox_unstall(struct sroce_inbox *inbox, struct sroce_port *port)
{
	spin_lock(&inbox->runs.lock);
	inbox->stalled = false;
	atomic_long_sub(inbox->bytes, &port->stalled_bytes);
	spin_unlock(&inbox->runs.lock);
}

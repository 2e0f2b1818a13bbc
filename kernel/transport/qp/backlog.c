// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Bounds the memory that waiting packets hold, for each QP and each device. */

#include "../../limits.h"
#include "../../net/rx.h"
#include "backlog.h"
#include "port.h"

/* A runner on another CPU is this far behind: time to slow the sender down. */
#define OVERLOAD_BYTES (SROCE_MAX_BACKLOG_BYTES / 8)

static void drop_packets(struct sroce_port *port, struct sk_buff *skb)
{
	sroce_count_add(&port->link, rx_overruns, sroce_skb_cb(skb)->packets);
	kfree_skb(skb);
}

static bool port_is_full(const struct sroce_port *port)
{
	return atomic_long_read(&port->stalled_bytes) >=
	       SROCE_MAX_STALLED_BYTES;
}

void sroce_backlog_add(struct sroce_backlog *backlog, struct sroce_port *port,
		       struct sk_buff *skb)
{
	bool fits;

	spin_lock(&backlog->skbs.lock);
	fits = backlog->bytes < SROCE_MAX_BACKLOG_BYTES &&
	       !(backlog->stalled && port_is_full(port));
	if (fits) {
		if (unlikely(backlog->stalled))
			atomic_long_add(skb->truesize, &port->stalled_bytes);
		else if (unlikely(backlog->bytes > OVERLOAD_BYTES))
			sroce_skb_cb(skb)->overload |=
				sroce_skb_cb(skb)->unpaced;
		backlog->bytes += skb->truesize;
		__skb_queue_tail(&backlog->skbs, skb);
	}
	spin_unlock(&backlog->skbs.lock);
	if (unlikely(!fits))
		drop_packets(port, skb);
}

struct sk_buff *sroce_backlog_take(struct sroce_backlog *backlog)
{
	struct sk_buff *skb;

	if (skb_queue_empty_lockless(&backlog->skbs))
		return NULL;
	spin_lock(&backlog->skbs.lock);
	skb = __skb_dequeue(&backlog->skbs);
	backlog->bytes -= skb->truesize;
	spin_unlock(&backlog->skbs.lock);
	return skb;
}

void sroce_backlog_put_back(struct sroce_backlog *backlog, struct sk_buff *skb)
{
	spin_lock(&backlog->skbs.lock);
	backlog->bytes += skb->truesize;
	__skb_queue_head(&backlog->skbs, skb);
	spin_unlock(&backlog->skbs.lock);
}

void sroce_backlog_stall(struct sroce_backlog *backlog, struct sroce_port *port)
{
	spin_lock(&backlog->skbs.lock);
	while (skb_queue_len(&backlog->skbs) > 1 && port_is_full(port)) {
		struct sk_buff *skb = __skb_dequeue_tail(&backlog->skbs);

		backlog->bytes -= skb->truesize;
		drop_packets(port, skb);
	}
	backlog->stalled = true;
	sroce_backlog_filter_anew(backlog);
	atomic_long_add(backlog->bytes, &port->stalled_bytes);
	spin_unlock(&backlog->skbs.lock);
}

void sroce_backlog_unstall(struct sroce_backlog *backlog,
			   struct sroce_port *port)
{
	spin_lock(&backlog->skbs.lock);
	backlog->stalled = false;
	atomic_long_sub(backlog->bytes, &port->stalled_bytes);
	spin_unlock(&backlog->skbs.lock);
}

void sroce_backlog_filter(struct sroce_backlog *backlog,
			  struct sroce_port *port,
			  bool (*unwanted)(struct sk_buff *skb, void *context),
			  void *context)
{
	struct sk_buff *skb, *earlier;
	u32 unseen;

	spin_lock(&backlog->skbs.lock);
	unseen = skb_queue_len(&backlog->skbs) - backlog->filtered;
	skb_queue_reverse_walk_safe(&backlog->skbs, skb, earlier)
	{
		if (!unseen--)
			break;
		if (!unwanted(skb, context))
			continue;
		__skb_unlink(skb, &backlog->skbs);
		backlog->bytes -= skb->truesize;
		atomic_long_sub(skb->truesize, &port->stalled_bytes);
		drop_packets(port, skb);
	}
	backlog->filtered = skb_queue_len(&backlog->skbs);
	spin_unlock(&backlog->skbs.lock);
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Keeps early packets in the skbs that they came in, and times gaps. */

#include "../limits.h"
#include "../wire/psn.h"
#include "early.h"
#include "port.h"
#include "schedule.h"

/* A peer that has gone quiet must not hold the device's share for ever. */
#define KEEP_NS (2 * NSEC_PER_SEC)

#define MAX_WAIT_NS (4 * NSEC_PER_MSEC)
#define EXTRA_WAIT_NS (20 * NSEC_PER_USEC)
/* How long a closed gap's resent packet is watched for. */
#define WATCH_NS (100 * NSEC_PER_MSEC)

static bool charge(struct sroce_early *early, struct sroce_port *port,
		   u32 bytes)
{
	if (early->bytes + bytes > SROCE_MAX_EARLY_BYTES_PER_QP)
		return false;
	if (atomic_add_return(bytes, &port->early_bytes) >
	    SROCE_MAX_EARLY_BYTES) {
		atomic_sub(bytes, &port->early_bytes);
		return false;
	}
	early->bytes += bytes;
	return true;
}

static void uncharge(struct sroce_early *early, struct sroce_port *port,
		     u32 bytes)
{
	early->bytes -= bytes;
	atomic_sub(bytes, &port->early_bytes);
}

/* A batch's packets are kept together, for the price of one clone. */
static bool extend(struct sroce_rx *rx, u32 psn, u32 psns)
{
	struct sroce_run *run = rx->kept ? sroce_run(rx->kept) : NULL;

	if (!run || run->end_psn != psn ||
	    run->offset + (run->packets + 1) * run->stride != rx->next_offset)
		return false;
	run->packets++;
	run->end_psn += psns;
	return true;
}

void sroce_early_keep(struct sroce_early *early, struct sroce_port *port,
		      struct sroce_rx *rx, u32 psn, u32 psns)
{
	struct rb_node **link = &early->runs.rb_node, *parent = NULL;
	struct sroce_run *run;
	struct sk_buff *skb;

	sroce_count(&port->link, out_of_sequence);
	sroce_gap_suspect(early);
	if (rx->kept_in == early && extend(rx, psn, psns))
		return;

	while (*link) {
		parent = *link;
		run = sroce_run(rb_to_skb(parent));
		if (sroce_psn_before(psn, run->first_psn)) {
			link = &parent->rb_left;
		} else if (!sroce_psn_before(psn, run->end_psn)) {
			link = &parent->rb_right;
		} else {
			sroce_count(&port->link, duplicate_request);
			return;
		}
	}

	skb = skb_clone(rx->skb, GFP_ATOMIC | __GFP_NOWARN);
	if (!skb || !charge(early, port, skb->truesize)) {
		sroce_count(&port->link, rx_overruns);
		kfree_skb(skb);
		return;
	}
	run = sroce_run(skb);
	run->offset = rx->next_offset - run->stride;
	run->packets = 1;
	run->first_psn = psn;
	run->end_psn = psn + psns;
	run->marked = false;
	rb_link_node(&skb->rbnode, parent, link);
	rb_insert_color(&skb->rbnode, &early->runs);
	rx->kept = skb;
	rx->kept_in = early;
}

static void take_out(struct sroce_early *early, struct sroce_port *port,
		     struct sk_buff *skb)
{
	rb_erase(&skb->rbnode, &early->runs);
	/* The node lay over these. */
	skb->next = NULL;
	skb->prev = NULL;
	skb->dev = NULL;
	uncharge(early, port, skb->truesize);
}

struct sk_buff *sroce_early_take(struct sroce_early *early,
				 struct sroce_port *port, u32 next)
{
	struct sk_buff *skb = skb_rb_first(&early->runs);

	if (!skb || sroce_psn_before(next, sroce_run(skb)->first_psn))
		return NULL;
	take_out(early, port, skb);
	return skb;
}

void sroce_early_discard(struct sroce_early *early, struct sroce_port *port)
{
	struct sk_buff *skb;

	while ((skb = skb_rb_first(&early->runs))) {
		sroce_count_add(&port->link, rx_overruns,
				sroce_run(skb)->packets);
		take_out(early, port, skb);
		kfree_skb(skb);
	}
}

u32 sroce_early_first(const struct sroce_early *early, u32 otherwise)
{
	struct sk_buff *skb = skb_rb_first(&early->runs);

	return skb ? sroce_run(skb)->first_psn : otherwise;
}

void sroce_gap_suspect(struct sroce_early *early)
{
	if (early->suspected)
		return;
	early->suspected = true;
	early->since = sroce_now();
}

void sroce_gap_close(struct sroce_early *early, u32 psn)
{
	u64 now = sroce_now();

	if (early->reported && now - early->closed.since > WATCH_NS) {
		early->closed.psn = psn;
		early->closed.since = early->since;
		early->closed.open_ns =
			min_t(u64, now - early->since, WATCH_NS);
	}
	early->suspected = false;
	early->reported = false;
	early->since = now;
}

/*
 * If the gap closed long before the answer to its report came, it was only
 * reordering. A probe is a duplicate too, but follows a real repair closely.
 */
void sroce_gap_duplicate(struct sroce_early *early, u32 psn)
{
	u64 open_ns = early->closed.open_ns;

	if (!early->closed.since || sroce_psn_before(psn, early->closed.psn))
		return;
	if (psn == early->closed.psn &&
	    4 * open_ns < sroce_now() - early->closed.since)
		early->wait_ns = clamp_t(u64, 2 * open_ns + EXTRA_WAIT_NS,
					 early->wait_ns, MAX_WAIT_NS);
	early->closed.since = 0;
}

u64 sroce_gap_deadline(const struct sroce_early *early)
{
	if (early->suspected && !early->reported)
		return early->since + early->wait_ns;
	return sroce_early_any(early) ? early->since + KEEP_NS : 0;
}

bool sroce_gap_due(struct sroce_early *early, struct sroce_port *port)
{
	u64 deadline = sroce_gap_deadline(early);

	if (!deadline || sroce_now() < deadline)
		return false;
	if (!early->suspected || early->reported) {
		sroce_early_discard(early, port);
		return false;
	}
	early->reported = true;
	/* Waiting was in vain, so try a little less. */
	early->wait_ns -= early->wait_ns / 16;
	return true;
}

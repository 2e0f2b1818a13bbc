// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Keeps out-of-order packets in the skbs that they came in. */

#include "../../limits.h"
#include "../../wire/psn.h"
#include "ooo_queue.h"

/* A peer that has gone quiet must not hold the device's share for ever. */
#define KEEP_NS (2 * NSEC_PER_SEC)

/* No QP takes more than it leaves, so a few that are stuck starve no other. */
static bool charge_ooo_bytes(struct sroce_ooo_queue *ooo,
			     struct sroce_port *port, u32 bytes)
{
	if (ooo->bytes + bytes > SROCE_MAX_OOO_BYTES_PER_QP)
		return false;
	if (atomic_add_return(bytes, &port->ooo_bytes) + ooo->bytes + bytes >
	    SROCE_MAX_OOO_BYTES) {
		atomic_sub(bytes, &port->ooo_bytes);
		return false;
	}
	ooo->bytes += bytes;
	return true;
}

static void uncharge_ooo_bytes(struct sroce_ooo_queue *ooo,
			       struct sroce_port *port, u32 bytes)
{
	ooo->bytes -= bytes;
	atomic_sub(bytes, &port->ooo_bytes);
}

/* A batch's packets are kept together, for the price of one clone. */
static bool extend_last_clone(struct sroce_rx *rx, u32 psn, u32 psns)
{
	struct sroce_skb_cb *cb = rx->kept ? sroce_skb_cb(rx->kept) : NULL;

	if (!cb || cb->end_psn != psn ||
	    cb->offset + (cb->packets + 1) * cb->stride != rx->next_offset)
		return false;
	cb->packets++;
	cb->end_psn += psns;
	return true;
}

bool sroce_ooo_add(struct sroce_ooo_queue *ooo, struct sroce_port *port,
		   struct sroce_rx *rx, u32 psn, u32 psns)
{
	struct rb_node **link = &ooo->skbs.rb_node, *parent = NULL;
	struct sroce_skb_cb *cb;
	struct sk_buff *skb;

	sroce_count(&port->link, out_of_sequence);
	sroce_ooo_suspect_gap(ooo);
	if (rx->kept_in == ooo && extend_last_clone(rx, psn, psns)) {
		sroce_psn_set_add(&ooo->held, psn, psn + 1);
		return true;
	}

	while (*link) {
		parent = *link;
		cb = sroce_skb_cb(rb_to_skb(parent));
		if (sroce_psn_before(psn, cb->first_psn)) {
			link = &parent->rb_left;
		} else if (!sroce_psn_before(psn, cb->end_psn)) {
			link = &parent->rb_right;
		} else {
			sroce_count(&port->link, duplicate_request);
			sroce_psn_set_add(&ooo->held, psn, psn + 1);
			return false;
		}
	}

	skb = skb_clone(rx->skb, GFP_ATOMIC | __GFP_NOWARN);
	if (!skb || !charge_ooo_bytes(ooo, port, skb->truesize)) {
		sroce_count(&port->link, rx_overruns);
		kfree_skb(skb);
		return true;
	}
	cb = sroce_skb_cb(skb);
	cb->offset = rx->next_offset - cb->stride;
	cb->packets = 1;
	cb->first_psn = psn;
	cb->end_psn = psn + psns;
	cb->marked = false;
	cb->overload = false;
	rb_link_node(&skb->rbnode, parent, link);
	rb_insert_color(&skb->rbnode, &ooo->skbs);
	rx->kept = skb;
	rx->kept_in = ooo;
	sroce_psn_set_add(&ooo->held, psn, psn + 1);
	return true;
}

static void unlink_ooo_skb(struct sroce_ooo_queue *ooo, struct sroce_port *port,
			   struct sk_buff *skb)
{
	rb_erase(&skb->rbnode, &ooo->skbs);
	/* The node lay over these. */
	skb->next = NULL;
	skb->prev = NULL;
	skb->dev = NULL;
	uncharge_ooo_bytes(ooo, port, skb->truesize);
}

struct sk_buff *sroce_ooo_take(struct sroce_ooo_queue *ooo,
			       struct sroce_port *port, u32 next)
{
	struct sk_buff *skb = skb_rb_first(&ooo->skbs);

	if (!skb || sroce_psn_before(next, sroce_skb_cb(skb)->first_psn))
		return NULL;
	unlink_ooo_skb(ooo, port, skb);
	if (sroce_ooo_is_empty(ooo))
		sroce_psn_set_clear(&ooo->held);
	else
		sroce_psn_set_remove_before(&ooo->held,
					    sroce_skb_cb(skb)->end_psn);
	return skb;
}

void sroce_ooo_discard(struct sroce_ooo_queue *ooo, struct sroce_port *port)
{
	struct sk_buff *skb;

	while ((skb = skb_rb_first(&ooo->skbs))) {
		sroce_count_add(&port->link, rx_overruns,
				sroce_skb_cb(skb)->packets);
		unlink_ooo_skb(ooo, port, skb);
		kfree_skb(skb);
	}
	sroce_psn_set_clear(&ooo->held);
}

u32 sroce_ooo_first_psn(const struct sroce_ooo_queue *ooo, u32 otherwise)
{
	struct sk_buff *skb = skb_rb_first(&ooo->skbs);

	return skb ? sroce_skb_cb(skb)->first_psn : otherwise;
}

u64 sroce_ooo_deadline(const struct sroce_ooo_queue *ooo)
{
	u64 report_at = sroce_gap_deadline(&ooo->gap);

	if (report_at || sroce_ooo_is_empty(ooo))
		return report_at;
	return ooo->gap.since + KEEP_NS;
}

bool sroce_ooo_review(struct sroce_ooo_queue *ooo, struct sroce_port *port)
{
	u64 deadline = sroce_ooo_deadline(ooo);

	if (!deadline || sroce_now() < deadline)
		return false;
	if (!sroce_gap_deadline(&ooo->gap)) {
		sroce_ooo_discard(ooo, port);
		return false;
	}
	sroce_gap_report(&ooo->gap);
	return true;
}

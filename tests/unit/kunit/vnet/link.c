// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Decides what becomes of each packet on a link. The queue is first in, first
 * out, so all of that is known when the packet joins it.
 */

#include <linux/jhash.h>
#include <linux/module.h>
#include <net/udp.h>

#include "../nic/nic.h"
#include "frame.h"
#include "host.h"

#define MAX_BATCH 64
/* A byte takes so long at 1 Mb/s. */
#define BYTE_PS (BITS_PER_BYTE * 1000000ULL)

static bool trace;
module_param(trace, bool, 0444);
MODULE_PARM_DESC(trace, "Log each packet on each link that is not perfect");

static u64 now_ps(void)
{
	return vnet.now * PSEC_PER_NSEC;
}

static u64 time_to_send_ps(const struct vnet_link *link, u32 bytes)
{
	return link->shape.mbps ? div_u64(bytes * BYTE_PS, link->shape.mbps) :
				  0;
}

u32 vnet_link_backlog(const struct vnet_link *link)
{
	if (link->idle_at_ps <= now_ps())
		return 0;
	return div_u64((link->idle_at_ps - now_ps()) * link->shape.mbps,
		       BYTE_PS);
}

u64 vnet_link_drained_at(const struct vnet_link *link, u32 bytes)
{
	u64 at_ps = max(link->idle_at_ps, now_ps());

	return DIV_ROUND_UP_ULL(at_ps - time_to_send_ps(link, bytes),
				PSEC_PER_NSEC);
}

static u32 random_delay(const struct vnet_link *link)
{
	return vnet_random(4 * link->shape.delay_ns);
}

static bool red_marks(const struct vnet_red *red, u32 backlog)
{
	if (!red->max_bytes || backlog <= red->min_bytes)
		return false;
	return backlog > red->max_bytes ||
	       (vnet_random(red->max_bytes - red->min_bytes) <
			backlog - red->min_bytes &&
		vnet_chance(red->max_chance));
}

static struct vnet_fate draw_fate(struct vnet_link *link, u32 bytes)
{
	const struct vnet_shape *shape = &link->shape;
	const struct vnet_faults *faults = &shape->faults;
	u32 backlog = vnet_link_backlog(link);
	struct vnet_fate fate;

	if (vnet_chance(faults->outage))
		link->outage_until = vnet.now + random_delay(link);
	fate.dropped = shape->queue_bytes &&
		       backlog + bytes > shape->queue_bytes;
	link->losing = vnet_chance(link->losing && faults->loss_run ?
					   faults->loss_run :
					   faults->loss);
	fate.lost = vnet.now < link->outage_until || link->losing;
	fate.duplicated = vnet_chance(faults->duplication);
	fate.late = vnet_chance(faults->reordering);
	fate.marked = vnet_chance(faults->marking) ||
		      red_marks(&shape->red, backlog);
	return fate;
}

static void log_packet(const struct vnet_link *link, const struct sk_buff *skb,
		       const struct sroce_packet *pkt, struct vnet_fate fate)
{
	pr_info("%llu us: %u > %u opcode %#04x psn %u%s length %u syndrome %#x, behind %u bytes%s%s%s%s%s\n",
		div_u64(vnet.now, NSEC_PER_USEC),
		frame_source(skb) & VNET_HOST_MASK,
		frame_destination(skb) & VNET_HOST_MASK, pkt->opcode, pkt->psn,
		pkt->ack_request ? " AckReq" : "",
		pkt->payload_len ?: pkt->length, pkt->syndrome,
		vnet_link_backlog(link), fate.dropped ? ", dropped" : "",
		fate.lost ? ", lost" : "",
		fate.duplicated ? ", duplicated" : "",
		fate.late ? ", late" : "", fate.marked ? ", marked" : "");
}

static void show_packet(struct vnet_link *link, const struct sk_buff *skb,
			u32 index, struct vnet_fate *fate)
{
	struct sroce_packet pkt;

	WARN_ON_ONCE(!frame_parse(skb, index, &pkt));
	if (link->watch)
		link->watch(link, &pkt, fate);
	if (trace && memchr_inv(&link->shape, 0, sizeof(link->shape)))
		log_packet(link, skb, &pkt, *fate);
}

/* Returns when the packet will have left. */
static u64 enqueue(struct vnet_link *link, u32 bytes, bool dropped)
{
	link->packets++;
	link->drops += dropped;
	link->idle_at_ps = max(link->idle_at_ps, now_ps());
	if (!dropped) {
		link->queued_bytes += bytes;
		link->idle_at_ps += time_to_send_ps(link, bytes);
	}
	return vnet_link_drained_at(link, 0);
}

static void carry(struct vnet_link *link, struct sk_buff *skb, u64 left_at)
{
	u32 tick = link->shape.tick_ns ?: 1;
	struct sk_buff *before;

	if (!skb)
		return;
	skb->tstamp =
		DIV_ROUND_UP_ULL(left_at + link->shape.delay_ns, tick) * tick;
	skb_queue_reverse_walk(&link->in_flight, before)
		if (before->tstamp <= skb->tstamp)
			break;
	__skb_queue_after(&link->in_flight, before, skb);
	if (skb_queue_is_first(&link->in_flight, skb))
		vnet_event_set(&link->arrival, skb->tstamp);
}

static void carry_segment(struct vnet_link *link, const struct sk_buff *skb,
			  u32 index, struct vnet_fate fate, u64 left_at)
{
	struct sk_buff *segment;

	if (fate.dropped || fate.lost)
		return;
	segment = frame_segment(skb, index);
	if (segment && fate.marked)
		frame_mark(segment);
	carry(link, segment, left_at + (fate.late ? random_delay(link) : 0));
	if (fate.duplicated)
		carry(link, frame_segment(skb, index),
		      left_at + random_delay(link));
}

void vnet_link_send(struct vnet_link *link, struct sk_buff *skb)
{
	const struct vnet_faults *faults = &link->shape.faults;
	bool batch_lost = vnet_chance(faults->batch_loss);
	bool whole = link->shape.keeps_batches;
	u32 count = frame_count(skb), i;
	struct vnet_fate fates[MAX_BATCH];
	u64 left_at[MAX_BATCH], end = 0;

	for (i = 0; i < count; i++) {
		u32 bytes = frame_wire_bytes(skb, i);

		fates[i] = draw_fate(link, bytes);
		fates[i].lost |= batch_lost;
		if (link->watch || trace)
			show_packet(link, skb, i, &fates[i]);
		end = enqueue(link, bytes, fates[i].dropped);
		left_at[i] = end;
	}
	/* A whole copy overlaps what is kept of the original's packets. */
	if (whole && vnet_chance(faults->duplication))
		carry(link, skb_clone(skb, GFP_ATOMIC),
		      end + random_delay(link));
	if ((whole || count == 1) &&
	    !memchr_inv(fates, 0, count * sizeof(*fates))) {
		if (whole && vnet_chance(faults->reordering))
			end += random_delay(link);
		carry(link, skb, end);
		return;
	}
	for (i = 0; i < count; i++)
		carry_segment(link, skb, i, fates[i], left_at[i]);
	consume_skb(skb);
}

static struct vnet_link *next_link(const struct vnet_link *link,
				   const struct sk_buff *skb)
{
	u32 hash;

	if (!link->paths)
		return vnet_host_at(frame_destination(skb))->downlink;
	hash = jhash_3words(frame_source(skb), frame_destination(skb),
			    ntohs(udp_hdr(skb)->source), link->paths);
	return link->routes[reciprocal_scale(hash, link->paths)];
}

static void forward_arrivals(struct vnet_event *event)
{
	struct vnet_link *link = container_of(event, struct vnet_link, arrival);
	struct sk_buff *skb;

	while ((skb = skb_peek(&link->in_flight)) && skb->tstamp <= vnet.now) {
		__skb_unlink(skb, &link->in_flight);
		if (link->host && link->host->rnic)
			nic_receive(link->host->rnic, skb);
		else if (link->host)
			vnet_host_receive(link->host, skb);
		else
			vnet_link_send(next_link(link, skb), skb);
	}
	if (skb)
		vnet_event_set(event, skb->tstamp);
}

static void release_link(void *object)
{
	struct vnet_link *link = object;

	__skb_queue_purge(&link->in_flight);
}

struct vnet_link *vnet_add_link(const struct vnet_shape *shape)
{
	struct vnet_link *link = vnet_alloc(sizeof(*link), release_link);

	if (shape)
		link->shape = *shape;
	__skb_queue_head_init(&link->in_flight);
	vnet_event_init(&link->arrival, forward_arrivals);
	return link;
}

void vnet_route(struct vnet_link *from, struct vnet_link *to)
{
	KUNIT_ASSERT_LT(vnet.test, from->paths, VNET_MAX_PATHS);
	from->routes[from->paths++] = to;
}

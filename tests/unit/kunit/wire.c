// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What becomes of each packet, and the loop that runs the events. */

#include <net/inet_ecn.h>
#include <net/udp.h>

#include "net/verify.h"
#include "wire.h"

#define MAX_BATCH 64

struct fate {
	bool lost;
	bool duplicated;
	bool late;
	bool marked;
};

u64 wire_clock;

void wire_init(struct wire *wire, u32 seed)
{
	int i;

	wire_clock = NSEC_PER_SEC;
	prandom_seed_state(&wire->random, seed * GOLDEN_RATIO_64);
	/* The first few numbers of neighbouring seeds are alike. */
	for (i = 0; i < 16; i++)
		prandom_u32_state(&wire->random);
	for (i = 0; i < 2; i++) {
		wire->ends[i].wire = wire;
		wire->ends[i].peer = &wire->ends[!i];
		refcount_set(&wire->ends[i].sk.sk_wmem_alloc, 1);
		__skb_queue_head_init(&wire->ends[i].arriving);
	}
}

u64 wire_end_counter(struct wire_end *end, enum sroce_counter counter)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += per_cpu_ptr(end->port.link.counters, cpu)
			       ->values[counter];
	return sum;
}

static bool is_ipv6(const struct sk_buff *skb)
{
	return ip_hdr(skb)->version == 6;
}

static u32 a_while(struct wire *wire)
{
	return wire_random(wire, 4 * wire->shape.delay_ns);
}

/* Bad luck alone must not fail a test, so a QP's last try gets through. */
static bool is_last_try(const struct wire *wire)
{
	return !wire->ends[0].qp->req.timers.retries_left ||
	       !wire->ends[1].qp->req.timers.retries_left;
}

static struct fate decide(struct wire_end *from, bool batch_lost)
{
	struct wire *wire = from->wire;
	const struct wire_faults *faults = &wire->faults;
	struct fate fate;

	if (wire_chance(wire, faults->outage))
		from->outage_until = wire_clock + a_while(wire);
	fate.lost = batch_lost || wire_clock < from->outage_until ||
		    wire_chance(wire, faults->loss);
	fate.lost &= !is_last_try(wire);
	fate.lost |= faults->dies_after && wire->packets >= faults->dies_after;
	fate.duplicated = wire_chance(wire, faults->duplication);
	fate.late = wire_chance(wire, faults->reordering);
	fate.marked = wire_chance(wire, faults->marking);
	wire->packets++;
	wire->lost += fate.lost;
	return fate;
}

/* The packet with this index, as segmentation would make it. */
static struct sk_buff *segment(const struct sk_buff *batch, u32 index)
{
	u32 stride = skb_shinfo(batch)->gso_size ?: batch->data_len;
	u32 len = min(stride, batch->data_len - index * stride);
	u32 head = skb_headlen(batch);
	struct sk_buff *skb = alloc_skb(head + len, GFP_ATOMIC);

	if (!skb)
		return NULL;
	skb_put_data(skb, batch->data, head);
	skb_copy_bits(batch, head + index * stride, skb_put(skb, len), len);
	skb_reset_network_header(skb);
	skb_set_transport_header(skb, head - sizeof(struct udphdr));
	udp_hdr(skb)->len = htons(sizeof(struct udphdr) + len);
	if (!is_ipv6(skb))
		be16_add_cpu(&ip_hdr(skb)->id, index);
	return skb;
}

static void carry(struct wire_end *to, struct sk_buff *skb, u64 left_at,
		  bool marked)
{
	const struct wire_shape *shape = &to->wire->shape;
	struct sk_buff *before;

	if (!skb)
		return;
	if (marked && is_ipv6(skb))
		IP6_ECN_set_ce(skb, ipv6_hdr(skb));
	else if (marked)
		IP_ECN_set_ce(ip_hdr(skb));
	skb->tstamp =
		DIV_ROUND_UP_ULL(left_at + shape->delay_ns, shape->tick_ns) *
		shape->tick_ns;
	skb_queue_reverse_walk(&to->arriving, before)
		if (before->tstamp <= skb->tstamp)
			break;
	__skb_queue_after(&to->arriving, before, skb);
}

void wire_send(struct wire_end *from, struct sk_buff *skb, u32 packets)
{
	struct wire *wire = from->wire;
	bool batch_lost = wire_chance(wire, wire->faults.batch_loss);
	u64 time = max(from->drained_at, wire_clock);
	u32 each = skb->len / packets * wire->shape.byte_ns;
	struct fate fates[MAX_BATCH] = {};
	u32 i;

	refcount_add(skb->len, &from->sk.sk_wmem_alloc);
	from->drained_at = time + packets * each;
	for (i = 0; i < packets; i++)
		fates[i] = decide(from, batch_lost);
	/* A whole copy overlaps what is kept of the original's packets. */
	if (wire->shape.merges && wire_chance(wire, wire->faults.duplication))
		carry(from->peer, skb_clone(skb, GFP_ATOMIC),
		      from->drained_at + a_while(wire), false);
	if (wire->shape.merges && !memchr_inv(fates, 0, sizeof(fates))) {
		time = from->drained_at;
		if (wire_chance(wire, wire->faults.reordering))
			time += a_while(wire);
		carry(from->peer, skb, time, false);
		return;
	}

	for (i = 0; i < packets; i++) {
		time += each;
		if (fates[i].lost)
			continue;
		carry(from->peer, segment(skb, i),
		      time + (fates[i].late ? a_while(wire) : 0),
		      fates[i].marked);
		if (fates[i].duplicated)
			carry(from->peer, segment(skb, i), time + a_while(wire),
			      false);
	}
	consume_skb(skb);
}

static u64 next_arrival(struct wire_end *end)
{
	struct sk_buff *skb = skb_peek(&end->arriving);

	return skb ? skb->tstamp : 0;
}

/* The QP is held meanwhile, so that one pass finds all of it. */
static void deliver(struct wire_end *end)
{
	sroce_qp_lock(end->qp);
	while (next_arrival(end) == wire_clock) {
		struct sk_buff *skb = __skb_dequeue(&end->arriving);
		struct sroce_skb_cb run = { .ipv6 = is_ipv6(skb) };

		run.packets = sroce_batch_measure(
			skb, sroce_ip_header_len(run.ipv6), &run);
		sroce_batch_deliver(&end->port.link, skb, &run);
	}
	sroce_qp_unlock_and_run(end->qp);
}

static bool has_come(u64 *event)
{
	if (*event != wire_clock)
		return false;
	*event = 0;
	return true;
}

static void run_events(struct wire_end *end)
{
	if (has_come(&end->drained_at)) {
		refcount_set(&end->sk.sk_wmem_alloc, 1);
		if (end->waits_for_room)
			end->qp->flow.wake(&end->qp->flow);
		end->waits_for_room = false;
	}
	if (next_arrival(end) == wire_clock)
		deliver(end);
	if (has_come(&end->worker_at))
		end->qp->schedule.ops->run(&end->qp->schedule);
	if (has_come(&end->timer_at)) {
		local_bh_disable();
		end->qp->schedule.ops->timer(&end->qp->schedule);
		local_bh_enable();
	}
}

bool wire_step(struct wire *wire, u64 until)
{
	struct wire_end *end;

	for (end = wire->ends; end < wire->ends + 2; end++) {
		until = min_not_zero(until, next_arrival(end));
		until = min_not_zero(until, end->timer_at);
		until = min_not_zero(until, end->worker_at);
		until = min_not_zero(until, end->drained_at);
	}
	if (!until)
		return false;
	wire_clock = until;
	run_events(&wire->ends[0]);
	run_events(&wire->ends[1]);
	return true;
}

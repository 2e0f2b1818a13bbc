// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The senders call cc/ as transport/congestion.c and recovery.c do. */

#include <err.h>
#include <stdlib.h>

#include "cc/dcqcn.h"
#include "cc/cwnd.h"
#include "events.h"
#include "incast.h"

#define MTU 1024
#define PACKET (MTU + SROCE_PACKET_OVERHEAD)
#define MESSAGE_PACKETS 64
#define PASS_PACKETS 256
#define MAX_PACKETS_PER_ACK 64
/* Whether each asks for an ACK is kept for more packets than a window holds. */
#define RING (SROCE_MAX_CWND / MTU)

#define NS 1000ULL
#define US (1000 * NS)
#define MS (1000 * US)
/* Hosts are not in step: each timer is late by up to this much. */
#define TIMER_JITTER (2 * US)
#define QUEUE_SAMPLES 20000

struct flow {
	struct sroce_dcqcn rp;
	struct sroce_rtt rtt;
	struct sroce_cwnd window;
	bool window_full;
	bool timer_set;
	u64 due; /* these two in nanoseconds, for cc/ */
	u32 timed;

	/* Counts of packets: acked <= switched <= sent. */
	u32 acked;
	u32 switched;
	u32 sent;
	bool ack_request[RING];

	u64 cnp_at; /* the receiver's */
	u64 measured; /* packets */
};

struct sim {
	const struct network *network;
	struct sroce_cc_params params;
	struct flow *flows;
	u64 random;
	u64 now;
	u64 packet_time;
	u64 measure_from;
	u64 end;
	u64 port_free_at;
};

/* From 0 up to 1, by Knuth's MMIX generator. */
static double chance(struct sim *sim)
{
	sim->random = sim->random * 6364136223846793005 + 1442695040888963407;
	return (sim->random >> 11) / (double)(1ULL << 53);
}

static void schedule(struct sim *sim, struct flow *flow, enum event_kind kind,
		     u64 time)
{
	events_add((struct event){ time, flow->switched, flow - sim->flows,
				   kind });
}

static struct sroce_dcqcn_input input(struct sim *sim, struct flow *flow)
{
	return (struct sroce_dcqcn_input){
		.params = &sim->params,
		.now = sim->now / NS,
		.rtt = sroce_rtt_now(&flow->rtt, sim->now / NS),
		.packet = PACKET,
	};
}

static u32 window_room(struct flow *flow)
{
	u32 in_flight = (flow->sent - flow->acked) * PACKET;

	flow->window_full = in_flight >= flow->window.size;
	return flow->window_full ? 0 : flow->window.size - in_flight;
}

static void send_burst(struct sim *sim, struct flow *flow, u32 bytes)
{
	struct sroce_dcqcn_input in = input(sim, flow);
	u32 packets = (bytes + PACKET - 1) / PACKET;
	u32 per_ack = MAX_PACKETS_PER_ACK, i;

	while (per_ack > 1 && per_ack > flow->window.size / MTU / 4)
		per_ack /= 2;
	if (flow->switched == flow->sent)
		schedule(sim, flow, AT_SWITCH, sim->now + sim->packet_time);
	for (i = 1; i <= packets; i++, flow->sent++) {
		bool request = (i == packets && flow->rp.rate) ||
			       !(flow->sent % per_ack) ||
			       !((flow->sent + 1) % MESSAGE_PACKETS);

		flow->ack_request[flow->sent % RING] = request;
		if (request && !flow->rtt.timed_at) {
			flow->timed = flow->sent;
			flow->rtt.timed_at = in.now;
		}
	}
	sroce_dcqcn_sent(&flow->rp, &in, packets * PACKET);
	if (flow->rp.rate)
		flow->due = sroce_pace(flow->due, in.now, packets * PACKET,
				       flow->rp.rate);
}

static void run_sender(struct sim *sim, struct flow *flow)
{
	u32 room;

	if (sim->now >= sim->end && flow != sim->flows)
		return;
	while ((room = window_room(flow))) {
		if (!flow->rp.rate) {
			send_burst(sim, flow, min(room, PASS_PACKETS * PACKET));
		} else if (sim->now / NS >= flow->due) {
			send_burst(sim, flow,
				   min(room,
				       sroce_pacing_quantum(flow->rp.rate)));
		} else {
			if (!flow->timer_set)
				schedule(sim, flow, TIMER,
					 flow->due * NS +
						 chance(sim) * TIMER_JITTER);
			flow->timer_set = true;
			return;
		}
	}
}

static void receive_ack(struct sim *sim, struct flow *flow, u32 acked)
{
	if (flow->rtt.timed_at && flow->timed < acked) {
		sroce_rtt_sample(&flow->rtt, flow->rtt.timed_at, sim->now / NS,
				 true);
		flow->rtt.timed_at = 0;
	}
	if (flow->window_full)
		sroce_cwnd_grow(&flow->window, &flow->rtt,
				(acked - flow->acked) * PACKET);
	flow->acked = acked;
}

static double queue_at(const struct sim *sim, u64 time)
{
	return (double)(max(sim->port_free_at, time) - time) * PACKET /
	       sim->packet_time;
}

static bool marks(struct sim *sim)
{
	const struct network *net = sim->network;
	double queue = queue_at(sim, sim->now);

	return queue > net->k_max || chance(sim) * (net->k_max - net->k_min) <
					     net->p_max * (queue - net->k_min);
}

/* The queue is first in, first out, so the packet's whole fate is known. */
static void forward(struct sim *sim, struct flow *flow)
{
	bool request = flow->ack_request[flow->switched++ % RING];
	bool marked = marks(sim);
	u64 out = max(sim->port_free_at, sim->now) + sim->packet_time;
	u64 answered = out + sim->network->rtt_us * US;

	sim->port_free_at = out;
	flow->measured += out >= sim->measure_from && out < sim->end;
	if (marked &&
	    out - flow->cnp_at >= sim->params.np_min_time_between_cnps * US) {
		flow->cnp_at = out;
		schedule(sim, flow, CNP, answered);
	}
	if (request)
		schedule(sim, flow, ACK, answered + 1);
	if (flow->switched != flow->sent)
		schedule(sim, flow, AT_SWITCH, sim->now + sim->packet_time);
}

static void handle(struct sim *sim, struct event event)
{
	struct flow *flow = &sim->flows[event.flow];
	struct sroce_dcqcn_input in;

	sim->now = event.time;
	switch (event.kind) {
	case AT_SWITCH:
		forward(sim, flow);
		return;
	case ACK:
		receive_ack(sim, flow, event.packets);
		break;
	case CNP:
		in = input(sim, flow);
		sroce_dcqcn_cnp(&flow->rp, &in);
		break;
	case TIMER:
		flow->timer_set = false;
		break;
	}
	run_sender(sim, flow);
}

static bool is_held_back(const struct sim *sim, const struct flow *flow)
{
	return flow->rp.rate && flow->rp.rate < sim->network->mbps * 900;
}

static int compare(const void *a, const void *b)
{
	const double *x = a, *y = b;

	return (*x > *y) - (*x < *y);
}

static struct result summarize(struct sim *sim, u32 flows, double *queue)
{
	double sum = 0, squares = 0, queued = 0;
	u32 i;

	for (i = 0; i < flows; i++) {
		double packets = sim->flows[i].measured;

		sum += packets;
		squares += packets * packets;
	}
	for (i = 0; i < QUEUE_SAMPLES; i++)
		queued += queue[i];
	qsort(queue, QUEUE_SAMPLES, sizeof(*queue), compare);
	return (struct result){
		.mbps = sum * PACKET * 8 * US / (sim->end - sim->measure_from),
		.mean_queue = queued / QUEUE_SAMPLES,
		.p99_queue = queue[QUEUE_SAMPLES / 100 * 99],
		.jain = sum * sum / (flows * squares),
	};
}

struct result incast(const struct network *network, u32 flows, u64 seed)
{
	/* The kernel's clock is never near 0, which stands for "not yet". */
	const u64 start = 1000 * MS, half = network->run_ms * MS / 2;
	static double queue[QUEUE_SAMPLES];
	struct sim sim = {
		.network = network,
		.flows = calloc(flows, sizeof(struct flow)),
		.random = seed,
		.packet_time = PACKET * 8 * US / network->mbps,
		.measure_from = start + half,
		.end = start + 2 * half,
	};
	struct result result;
	struct event next;
	u32 i;

	if (!sim.flows)
		err(1, "flows");
	sroce_cc_params_init(&sim.params);
	events_clear();
	for (i = 0; i < flows; i++) {
		sroce_cwnd_init(&sim.flows[i].window, PACKET, 0);
		schedule(&sim, &sim.flows[i], TIMER,
			 start + chance(&sim) * network->rtt_us * US);
	}

	next = events_take();
	for (i = 0; i < QUEUE_SAMPLES; i++) {
		u64 time = sim.measure_from + half / QUEUE_SAMPLES * (i + 1);

		for (; next.time < time; next = events_take())
			handle(&sim, next);
		queue[i] = queue_at(&sim, time);
	}
	result = summarize(&sim, flows, queue);
	for (; is_held_back(&sim, sim.flows); next = events_take())
		handle(&sim, next);
	result.regain_ms = (double)(max(sim.now, sim.end) - sim.end) / MS;
	free(sim.flows);
	return result;
}

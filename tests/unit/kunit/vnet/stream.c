// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Keeps each stream's queues full, and counts what completes. */

#include <linux/sort.h>

#include "stream.h"

#define QUEUE_SAMPLES 2000

static void poll_soon(struct ib_cq *cq, void *context)
{
	struct stream *stream = context;

	vnet_event_queue(&stream->poll, 0);
}

/* Returns how many completions there were. */
static u32 reap(struct endpoint *end, u32 message)
{
	struct sroce_cqe cqe;
	u32 count;

	for (count = 0; endpoint_poll(end, &cqe); count++) {
		KUNIT_ASSERT_EQ(vnet.test, cqe.status, IB_WC_SUCCESS);
		KUNIT_ASSERT_EQ(vnet.test, cqe.byte_len, message);
	}
	return count;
}

static void refill(struct vnet_event *event)
{
	struct stream *stream = container_of(event, struct stream, poll);
	struct sroce_send_wqe wqe = {
		.opcode = stream->opcode,
		.rdma.addr = stream->message,
		.rdma.rkey = endpoint_rkey(stream->responder),
	};

	endpoint_arm(stream->requester);
	stream->completed += reap(stream->requester, stream->message);
	reap(stream->responder, stream->message);
	for (; stream->posted - stream->completed < ENDPOINT_MAX_WR &&
	       stream->posted != stream->to_post;
	     stream->posted++) {
		if (stream->opcode == IB_WR_SEND)
			endpoint_post_receive(stream->responder, 0,
					      stream->message, stream->message);
		endpoint_post_send(stream->requester, &wqe, 0, stream->message);
	}
}

struct streams *streams_create(void)
{
	struct streams *streams = vnet_alloc(sizeof(*streams), NULL);

	streams->settings = endpoint_defaults;
	streams->message = SZ_64K;
	INIT_LIST_HEAD(&streams->list);
	/* Nobody looks at the data, so all share it, and it stays in cache. */
	streams->memory = vnet_alloc(2 * STREAM_MAX_MESSAGE, NULL);
	return streams;
}

struct stream *streams_add(struct streams *streams, struct vnet_host *from,
			   struct vnet_host *to, enum ib_wr_opcode opcode,
			   u64 delay_ns)
{
	struct stream *stream = vnet_alloc(sizeof(*stream), NULL);

	if (opcode == IB_WR_RDMA_READ)
		swap(from, to);
	stream->opcode = opcode;
	stream->to_post = U32_MAX;
	stream->message = streams->message;
	stream->requester = endpoint_open(from, &streams->settings,
					  streams->memory,
					  2 * STREAM_MAX_MESSAGE);
	stream->responder = endpoint_open(to, &streams->settings,
					  streams->memory,
					  2 * STREAM_MAX_MESSAGE);
	endpoints_connect(stream->requester, stream->responder);
	stream->requester->cq.ibcq.comp_handler = poll_soon;
	stream->requester->cq.ibcq.cq_context = stream;
	vnet_event_init(&stream->poll, refill);
	vnet_event_queue(&stream->poll, delay_ns);
	list_add_tail(&stream->list, &streams->list);
	streams->count++;
	return stream;
}

void stream_stop(struct stream *stream)
{
	endpoint_destroy_qp(stream->requester);
	endpoint_destroy_qp(stream->responder);
	vnet_event_cancel(&stream->poll);
}

u64 streams_burst(struct streams *streams, u32 messages)
{
	struct stream *stream;
	u64 began = vnet.now;

	list_for_each_entry(stream, &streams->list, list) {
		stream->to_post = stream->posted + messages;
		vnet_event_queue(&stream->poll, 0);
	}
	list_for_each_entry(stream, &streams->list, list)
		while (stream->completed != stream->to_post)
			KUNIT_ASSERT_TRUE(vnet.test, vnet_step(0));
	return vnet.now - began;
}

static int compare_samples(const void *a, const void *b)
{
	u32 x = *(const u32 *)a, y = *(const u32 *)b;

	return (x > y) - (x < y);
}

u32 percentile(u32 *samples, u32 count, u32 percent)
{
	sort(samples, count, sizeof(u32), compare_samples, NULL);
	return samples[count * percent / 100];
}

static void run_and_sample(const struct vnet_link *link, u64 duration_ns,
			   struct stream_figures *figures)
{
	u32 *samples = vnet_alloc(QUEUE_SAMPLES * sizeof(u32), NULL);
	u64 sum = 0;

	for (int i = 0; i < QUEUE_SAMPLES; i++) {
		vnet_run(div_u64(duration_ns, QUEUE_SAMPLES));
		samples[i] = vnet_link_backlog(link);
		sum += samples[i];
	}
	figures->mean_queue = div_u64(sum, QUEUE_SAMPLES);
	figures->p99_queue = percentile(samples, QUEUE_SAMPLES, 99);
}

static void sum_up(const struct streams *streams, u64 duration_ns,
		   struct stream_figures *figures)
{
	u64 sum = 0, squares = 0, least = U64_MAX;
	const struct stream *stream;

	list_for_each_entry(stream, &streams->list, list) {
		u64 messages = stream->completed - stream->completed_before;

		sum += messages;
		squares += messages * messages;
		least = min(least, messages);
	}
	figures->goodput_kbps = kbps(sum * streams->message, duration_ns);
	figures->slowest_kbps = kbps(least * streams->message, duration_ns);
	figures->jain =
		div64_u64(1000 * sum * sum, streams->count * squares ?: 1);
}

struct stream_figures streams_measure(struct streams *streams,
				      const struct vnet_link *bottleneck,
				      u64 duration_ns)
{
	u64 packets = bottleneck->packets, drops = bottleneck->drops;
	u64 bytes = vnet_link_sent_bytes(bottleneck);
	struct stream_figures figures;
	struct stream *stream;

	list_for_each_entry(stream, &streams->list, list)
		stream->completed_before = stream->completed;
	run_and_sample(bottleneck, duration_ns, &figures);
	sum_up(streams, duration_ns, &figures);
	figures.wire_kbps =
		kbps(vnet_link_sent_bytes(bottleneck) - bytes, duration_ns);
	figures.drops = div64_u64(1000 * (bottleneck->drops - drops),
				  bottleneck->packets - packets ?: 1);
	return figures;
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * When the CPU is the bottleneck, the queue is the NIC's receive ring, and no
 * switch marks it. The stack counts each time that it stops polling with packets
 * left there. The packets that come next are treated as if they were marked.
 */

#include <net/busy_poll.h>

#include "overload.h"

/* One poll's worth, so that each of the busiest senders gets a CNP. */
#define PACKETS_PER_SQUEEZE 64

struct squeezes {
	unsigned int count; /* the stack's, as last seen */
	unsigned int packets_left;
	unsigned long seen_at; /* in jiffies */
};

static DEFINE_PER_CPU(struct squeezes, squeezes);

static bool came_from_a_ring(const struct sk_buff *skb)
{
#ifdef CONFIG_NET_RX_BUSY_POLL
	return skb->napi_id >= MIN_NAPI_ID;
#else
	return false;
#endif
}

static bool cpu_is_behind(void)
{
	unsigned int count = this_cpu_read(softnet_data.time_squeeze);
	struct squeezes *seen = this_cpu_ptr(&squeezes);

	/* A squeeze before these packets began to come was not their doing. */
	if (jiffies - seen->seen_at > 1)
		seen->packets_left = 0;
	else if (count != seen->count)
		seen->packets_left = PACKETS_PER_SQUEEZE;
	seen->count = count;
	seen->seen_at = jiffies;
	if (!seen->packets_left)
		return false;
	seen->packets_left--;
	return true;
}

/* NICs send no checksum. Nor does an sroce that cannot batch: it is slowed too. */
void sroce_overload_judge(const struct sk_buff *skb, struct sroce_skb_cb *cb)
{
	cb->unpaced = !cb->checksummed && came_from_a_ring(skb);
	cb->overload = cb->unpaced && cpu_is_behind();
}

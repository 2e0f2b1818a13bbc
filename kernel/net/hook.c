// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Batches in: takes every datagram for our port from the IP layer, finds its
 * link, verifies each packet's ICRC, and hands up runs of good packets for one
 * QP. It knows nothing of QPs but their number.
 *
 * The UDP checksum is ignored, as RoCEv2 asks: the ICRC covers more.
 */

#include <linux/if_vlan.h>
#include <net/ipv6.h>
#include <net/xfrm.h>

#include "../wire/icrc.h"
#include "hook.h"
#include "namespace.h"
#include "rx.h"

#define BAD_PACKET U32_MAX

struct verifier {
	struct sroce_link *link;
	struct sk_buff *skb;
	struct sroce_reader reader;
	struct sroce_icrc icrc;
	enum sroce_crc_engine engine;
	u16 first_id;
	bool constant_id;
};

static bool icrc_matches(struct verifier *v, u16 id, u32 len)
{
	u32 crc;

	sroce_reader_copy(&v->reader, v->icrc.head, SROCE_BTH_LEN);
	crc = sroce_icrc_start(&v->icrc, v->engine, id, len, SROCE_BTH_LEN);
	for (len -= SROCE_BTH_LEN; len;) {
		const u8 *piece;
		u32 n = sroce_reader_next(&v->reader, len, &piece);

		if (!n)
			return false;
		crc = sroce_crc(v->engine, crc, piece, n);
		len -= n;
	}
	return crc == SROCE_ICRC_RESIDUE;
}

/* Returns the QP number of packet @index, which has @len bytes at @offset. */
static u32 verify(struct verifier *v, u32 index, u32 offset, u32 len)
{
	u16 ids[] = { v->first_id + index, v->first_id };

	if (len < SROCE_MIN_PACKET_LEN) {
		sroce_count(v->link, malformed_packets);
		return BAD_PACKET;
	}
	sroce_reader_seek(&v->reader, offset);
	if (icrc_matches(v, ids[v->constant_id], len))
		return sroce_bth_qpn(v->icrc.head);

	/* GRO merges rising IDs and constant ones, and does not say which. */
	if (index && !v->icrc.ipv6) {
		sroce_reader_close(&v->reader);
		sroce_reader_open(&v->reader, v->skb, offset);
		if (icrc_matches(v, ids[!v->constant_id], len)) {
			v->constant_id = !v->constant_id;
			return sroce_bth_qpn(v->icrc.head);
		}
	}
	sroce_count(v->link, icrc_errors);
	return BAD_PACKET;
}

static void queue_run(struct verifier *v, struct sk_buff_head *runs,
		      const struct sroce_run *run, bool last)
{
	struct sk_buff *skb = last ? v->skb : skb_clone(v->skb, GFP_ATOMIC);

	if (!skb) {
		sroce_count_add(v->link, rx_overruns, run->packets);
		return;
	}
	*sroce_run(skb) = *run;
	__skb_queue_tail(runs, skb);
}

/* Divides the batch that @run covers into runs, and consumes the skb. */
static void split(struct verifier *v, struct sroce_run run,
		  struct sk_buff_head *runs)
{
	u32 offset = run.offset, packets = run.packets, i;
	struct sk_buff *skb = v->skb;

	run.packets = 0;
	v->engine = sroce_crc_begin();
	sroce_reader_open(&v->reader, skb, offset);
	for (i = 0; i < packets; i++, offset += run.stride) {
		u32 qpn = verify(v, i, offset,
				 min(run.stride, skb->len - offset));

		if (run.packets && qpn != run.qpn) {
			queue_run(v, runs, &run, false);
			run.packets = 0;
		}
		if (qpn != BAD_PACKET && !run.packets++) {
			run.qpn = qpn;
			run.offset = offset;
		}
	}
	sroce_reader_close(&v->reader);
	sroce_crc_end(v->engine);

	if (run.packets)
		queue_run(v, runs, &run, true);
	else
		kfree_skb(skb);
}

/* The packets in the datagram, or 0 if its lengths make no sense. */
static u32 measure(const struct sk_buff *skb, u32 udp_offset,
		   struct sroce_run *run)
{
	const struct udphdr *udp = (void *)skb->data + udp_offset;
	u32 len;

	run->offset = udp_offset + sizeof(*udp);
	run->checksummed = udp->check;
	len = skb->len - run->offset;
	run->stride = skb_is_gso(skb) && skb_shinfo(skb)->gso_type &
						 SKB_GSO_UDP_L4 ?
			      skb_shinfo(skb)->gso_size :
			      len;
	if (ntohs(udp->len) != skb->len - udp_offset ||
	    run->stride < SROCE_MIN_PACKET_LEN)
		return 0;
	return DIV_ROUND_UP(len, run->stride);
}

static void deliver(struct sroce_link *link, struct sk_buff *skb,
		    const struct sroce_run *batch)
{
	struct sk_buff_head runs;
	struct verifier v;

	sroce_count_add(link, rcvd_packets, batch->packets);
	if (batch->packets > 1)
		sroce_count(link, rcvd_batches);

	/* It may wait for a busy QP, and must not hold others up meanwhile. */
	skb_orphan(skb);
	skb_dst_drop(skb);
	nf_reset_ct(skb);
	skb_ext_reset(skb);
	skb->dev = NULL;

	v.link = link;
	v.skb = skb;
	v.first_id = batch->ipv6 ? 0 : ntohs(ip_hdr(skb)->id);
	v.constant_id = false;
	sroce_icrc_init(&v.icrc, skb->data, batch->ipv6);
	__skb_queue_head_init(&runs);
	split(&v, *batch, &runs);

	while ((skb = __skb_dequeue(&runs)))
		link->receive(link, skb);
}

/* Several links may be in a group: it is for the one that it came in by. */
static const struct sroce_local_address *
find_group(const struct nf_hook_state *state, const struct in6_addr *group)
{
	const struct sroce_local_address *local;
	int ifindex = state->in->ifindex;

	local = sroce_address_find(state->net, group, ifindex);
	if (local && local->ifindex != ifindex && is_vlan_dev(state->in)) {
		ifindex = vlan_dev_real_dev(state->in)->ifindex;
		local = sroce_address_find(state->net, group, ifindex);
	}
	return local && local->ifindex == ifindex ? local : NULL;
}

static void receive(struct sk_buff *skb, const struct nf_hook_state *state,
		    u32 udp_offset, const struct in6_addr *daddr, int ifindex)
{
	struct sroce_run batch = { .ipv6 = state->pf == NFPROTO_IPV6 };
	const struct sroce_local_address *local;
	struct sroce_link *link;
	u32 packets;

	batch.packets = measure(skb, udp_offset, &batch);
	packets = max(batch.packets, 1U);
	batch.multicast = sroce_address_is_group(daddr);
	local = batch.multicast ?
			find_group(state, daddr) :
			sroce_address_find(state->net, daddr, ifindex);
	link = local ? local->link : sroce_link_find(state->net, ifindex);

	if (!local) {
		if (link)
			sroce_count_add(link, unknown_address, packets);
	} else if (!batch.packets ||
		   udp_offset != sroce_ip_header_len(batch.ipv6)) {
		sroce_count_add(link, malformed_packets, packets);
	} else if (!xfrm_policy_check(NULL, XFRM_POLICY_IN, skb,
				      batch.ipv6 ? AF_INET6 : AF_INET)) {
		sroce_count_add(link, xfrm_policy_drops, packets);
	} else {
		batch.vlan_id = local->vlan_id;
		deliver(link, skb, &batch);
		return;
	}
	kfree_skb(skb);
}

static bool for_our_port(struct sk_buff *skb, u32 udp_offset)
{
	return pskb_may_pull(skb, udp_offset + sizeof(struct udphdr)) &&
	       ((struct udphdr *)(skb->data + udp_offset))->dest ==
		       htons(SROCE_UDP_PORT);
}

unsigned int sroce_hook_ipv4(void *priv, struct sk_buff *skb,
			     const struct nf_hook_state *state)
{
	u32 udp_offset = ip_hdrlen(skb);
	struct in6_addr daddr;

	if (ip_hdr(skb)->protocol != IPPROTO_UDP ||
	    !for_our_port(skb, udp_offset))
		return NF_ACCEPT;
	ipv6_addr_set_v4mapped(ip_hdr(skb)->daddr, &daddr);

	/* A packet that was queued to user space returns in its context. */
	local_bh_disable();
	receive(skb, state, udp_offset, &daddr, inet_iif(skb));
	local_bh_enable();
	return NF_STOLEN;
}

#if IS_ENABLED(CONFIG_IPV6)
unsigned int sroce_hook_ipv6(void *priv, struct sk_buff *skb,
			     const struct nf_hook_state *state)
{
	u8 protocol = ipv6_hdr(skb)->nexthdr;
	struct in6_addr daddr;
	__be16 fragment;
	int udp_offset;

	udp_offset = ipv6_skip_exthdr(skb, sizeof(struct ipv6hdr), &protocol,
				      &fragment);
	if (udp_offset < 0 || protocol != IPPROTO_UDP ||
	    fragment & htons(IP6_OFFSET) || !for_our_port(skb, udp_offset))
		return NF_ACCEPT;
	daddr = ipv6_hdr(skb)->daddr;
	/* These must not pass for the IPv4 addresses that they spell. */
	if (ipv6_addr_v4mapped(&daddr) ||
	    ipv6_addr_v4mapped(&ipv6_hdr(skb)->saddr))
		daddr = in6addr_any;

	local_bh_disable();
	receive(skb, state, udp_offset, &daddr, inet6_iif(skb));
	local_bh_enable();
	return NF_STOLEN;
}
#endif

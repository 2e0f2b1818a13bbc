/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The netfilter hooks through which all packets come in. */
#ifndef SROCE_NET_HOOK_H
#define SROCE_NET_HOOK_H

#include <linux/netfilter.h>

unsigned int sroce_hook_ipv4(void *priv, struct sk_buff *skb,
			     const struct nf_hook_state *state);
unsigned int sroce_hook_ipv6(void *priv, struct sk_buff *skb,
			     const struct nf_hook_state *state);

#endif

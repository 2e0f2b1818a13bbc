/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Notices that a sender with no window outruns the CPU that receives for it. */
#ifndef SROCE_NET_OVERLOAD_H
#define SROCE_NET_OVERLOAD_H

#include "rx.h"

/* Sets cb->unpaced and cb->overload. In softirq context. */
void sroce_overload_judge(const struct sk_buff *skb, struct sroce_skb_cb *cb);

#endif

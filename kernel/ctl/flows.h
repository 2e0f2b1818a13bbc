/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The netlink dump of a link's QPs. */
#ifndef SROCE_CTL_FLOWS_H
#define SROCE_CTL_FLOWS_H

#include "dump.h"

int sroce_dump_qps(struct sk_buff *skb, struct netlink_callback *cb,
		   struct sroce_device *dev, unsigned long *position);

#endif

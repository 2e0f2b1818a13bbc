/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The netlink commands that show and change a link's settings. */
#ifndef SROCE_CTL_SETTINGS_H
#define SROCE_CTL_SETTINGS_H

#include "dump.h"

int sroce_dump_link(struct sk_buff *skb, struct netlink_callback *cb,
		    struct sroce_device *dev, unsigned long *position);
int sroce_dump_cc(struct sk_buff *skb, struct netlink_callback *cb,
		  struct sroce_device *dev, unsigned long *position);

int sroce_set_link(struct sroce_device *dev, const struct sk_buff *request,
		   struct genl_info *info);
int sroce_set_cc(struct sroce_device *dev, struct genl_info *info);

extern const struct nla_policy sroce_param_policy[SROCE_A_PARAM_VALUE + 1];

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The generic netlink family (uapi/sroce-netlink.h). */
#ifndef SROCE_CTL_NETLINK_H
#define SROCE_CTL_NETLINK_H

#include "../compat/netlink.h"
#include "../verbs/device.h"

int sroce_netlink_init(void);
void sroce_netlink_exit(void);

/* One message of a dump, begun with the link's name; NULL if there is no room. */
void *sroce_dump_begin(struct sk_buff *skb, struct netlink_callback *cb,
		       struct sroce_device *dev);
/* Takes the message back and returns -EMSGSIZE if @failed. */
int sroce_dump_end(struct sk_buff *skb, void *header, bool failed);

/*
 * Each dumps one link, from where *@position says, and moves that on. They
 * return -EMSGSIZE if there is more.
 */
int sroce_dump_link(struct sk_buff *skb, struct netlink_callback *cb,
		    struct sroce_device *dev, unsigned long *position);
int sroce_dump_cc(struct sk_buff *skb, struct netlink_callback *cb,
		  struct sroce_device *dev, unsigned long *position);
int sroce_dump_qps(struct sk_buff *skb, struct netlink_callback *cb,
		   struct sroce_device *dev, unsigned long *position);

int sroce_set_link(struct sroce_device *dev, struct genl_info *info);
int sroce_set_cc(struct sroce_device *dev, struct genl_info *info);

extern const struct nla_policy sroce_param_policy[SROCE_A_PARAM_VALUE + 1];

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the netlink dumps share. Each sroce_dump_*() that takes a position dumps
 * one link from there on, moves the position, and returns -EMSGSIZE if the skb
 * was full before the end.
 */
#ifndef SROCE_CTL_DUMP_H
#define SROCE_CTL_DUMP_H

#include "../compat/netlink.h"
#include "../verbs/device.h"

/* Returns @copy, which has IB_DEVICE_NAME_MAX bytes. */
const char *sroce_copy_link_name(struct sroce_device *dev, char *copy);

/* Starts a message with the link's name. Returns NULL if the skb is full. */
void *sroce_dump_begin(struct sk_buff *skb, struct netlink_callback *cb,
		       struct sroce_device *dev);
/* If @failed, takes the message back and returns -EMSGSIZE. */
int sroce_dump_end(struct sk_buff *skb, void *header, bool failed);

#endif

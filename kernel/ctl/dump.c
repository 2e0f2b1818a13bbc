// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Frames the messages of a netlink dump. */

#include "dump.h"

/* A rename frees dev_name()'s string, but rewrites ibdev.name in place. */
const char *sroce_copy_link_name(struct sroce_device *dev, char *copy)
{
	strscpy(copy, dev->ibdev.name, IB_DEVICE_NAME_MAX);
	return copy;
}

void *sroce_dump_begin(struct sk_buff *skb, struct netlink_callback *cb,
		       struct sroce_device *dev)
{
	const struct genlmsghdr *request = nlmsg_data(cb->nlh);
	void *header = genlmsg_put(skb, NETLINK_CB(cb->skb).portid,
				   cb->nlh->nlmsg_seq,
				   genl_info_dump(cb)->family, NLM_F_MULTI,
				   request->cmd);
	char name[IB_DEVICE_NAME_MAX];

	if (header && nla_put_string(skb, SROCE_A_LINK,
				     sroce_copy_link_name(dev, name))) {
		genlmsg_cancel(skb, header);
		return NULL;
	}
	return header;
}

int sroce_dump_end(struct sk_buff *skb, void *header, bool failed)
{
	if (failed) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return 0;
}

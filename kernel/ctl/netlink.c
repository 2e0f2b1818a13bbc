// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Registers the family, and finds the links that a request is about. */

#include "../verbs/register.h"
#include "flows.h"
#include "netlink.h"
#include "settings.h"

/* The host's administrator sees its containers' links too. */
static bool link_is_visible(struct sroce_device *dev,
			    const struct sk_buff *request)
{
	const struct net *ours = dev->port.link.net;
	const struct net *theirs = sock_net(request->sk);

	return net_eq(theirs, ours) ||
	       (net_eq(theirs, &init_net) &&
		netlink_ns_capable(request, ours->user_ns, CAP_NET_ADMIN));
}

static bool link_is_wanted(struct sroce_device *dev,
			   const struct sk_buff *request,
			   const struct nlattr *name)
{
	char copy[IB_DEVICE_NAME_MAX];

	return link_is_visible(dev, request) &&
	       (!name || !nla_strcmp(name, sroce_copy_link_name(dev, copy)));
}

/* The next such link from *@index on, with a reference. */
static struct sroce_device *find_next_link(unsigned long *index,
					   const struct sk_buff *request,
					   const struct nlattr *name)
{
	struct sroce_device *dev;

	for (; (dev = sroce_device_next(index)); ++*index) {
		if (link_is_wanted(dev, request, name))
			break;
		ib_device_put(&dev->ibdev);
	}
	return dev;
}

static struct sroce_device *find_named_link(const struct sk_buff *request,
					    const struct nlattr *name,
					    struct netlink_ext_ack *extack)
{
	unsigned long index = 0;
	struct sroce_device *dev = find_next_link(&index, request, name);

	if (!dev)
		NL_SET_ERR_MSG_ATTR(extack, name,
				    "no such sroce link in this namespace");
	return dev;
}

static int start_dump(struct netlink_callback *cb)
{
	const struct nlattr *name = genl_info_dump(cb)->attrs[SROCE_A_LINK];
	struct sroce_device *dev;

	if (!name)
		return 0;
	dev = find_named_link(cb->skb, name, cb->extack);
	if (!dev)
		return -ENODEV;
	ib_device_put(&dev->ibdev);
	return 0;
}

static int dump_links(struct sk_buff *skb, struct netlink_callback *cb)
{
	static typeof(sroce_dump_link) *const dumpers[] = {
		[SROCE_CMD_LINK_GET] = sroce_dump_link,
		[SROCE_CMD_CC_GET] = sroce_dump_cc,
		[SROCE_CMD_QP_GET] = sroce_dump_qps,
	};
	const struct nlattr *name = genl_info_dump(cb)->attrs[SROCE_A_LINK];
	const struct genlmsghdr *request = nlmsg_data(cb->nlh);
	unsigned long index = cb->args[0], position = cb->args[1];
	struct sroce_device *dev;
	int err = 0;

	while (!err && (dev = find_next_link(&index, cb->skb, name))) {
		err = dumpers[request->cmd](skb, cb, dev, &position);
		ib_device_put(&dev->ibdev);
		if (!err) {
			index++;
			position = 0;
		}
	}
	cb->args[0] = index;
	cb->args[1] = position;
	return skb->len ?: err;
}

static int change_link(struct sk_buff *skb, struct genl_info *info)
{
	struct sroce_device *dev;
	int err;

	if (GENL_REQ_ATTR_CHECK(info, SROCE_A_LINK))
		return -EINVAL;
	dev = find_named_link(skb, info->attrs[SROCE_A_LINK], info->extack);
	if (!dev)
		return -ENODEV;

	if (!netlink_ns_capable(skb, dev->port.link.net->user_ns,
				CAP_NET_ADMIN)) {
		GENL_SET_ERR_MSG(info, "changing a link needs CAP_NET_ADMIN");
		err = -EPERM;
	} else if (info->genlhdr->cmd == SROCE_CMD_LINK_SET) {
		err = sroce_set_link(dev, skb, info);
	} else {
		err = sroce_set_cc(dev, info);
	}
	ib_device_put(&dev->ibdev);
	return err;
}

#define LINK_NAME \
	[SROCE_A_LINK] = { .type = NLA_NUL_STRING, .len = IB_DEVICE_NAME_MAX }

static const struct nla_policy get_policy[] = { LINK_NAME };

static const struct nla_policy link_policy[] = {
	LINK_NAME,
	[SROCE_A_BATCHING] = NLA_POLICY_MAX(NLA_U8, SROCE_BATCHING_OFF),
	[SROCE_A_SAME_HOST] = NLA_POLICY_MAX(NLA_U8, 1),
	[SROCE_A_EXTENSIONS] = NLA_POLICY_MAX(NLA_U8, 1),
	[SROCE_A_MULTIPATH] = NLA_POLICY_MAX(NLA_U8, 1),
	[SROCE_A_CROSS_LINK] = NLA_POLICY_MAX(NLA_U8, 1),
	[SROCE_A_RATE_LIMIT] = { .type = NLA_U32 },
};

static const struct nla_policy cc_policy[] = {
	LINK_NAME,
	[SROCE_A_PARAM] = NLA_POLICY_NESTED(sroce_param_policy),
};

#define GET(command)            \
	{ .cmd = (command),     \
	  .start = start_dump,  \
	  .dumpit = dump_links, \
	  .policy = get_policy, \
	  .maxattr = ARRAY_SIZE(get_policy) - 1 }
#define SET(command, attributes)  \
	{ .cmd = (command),       \
	  .doit = change_link,    \
	  .policy = (attributes), \
	  .maxattr = ARRAY_SIZE(attributes) - 1 }

static const struct genl_ops ops[] = {
	GET(SROCE_CMD_LINK_GET), SET(SROCE_CMD_LINK_SET, link_policy),
	GET(SROCE_CMD_CC_GET),	 SET(SROCE_CMD_CC_SET, cc_policy),
	GET(SROCE_CMD_QP_GET),
};

/* Not parallel: the core's lock serialises changes. */
static struct genl_family family __ro_after_init = {
	.name = SROCE_GENL_NAME,
	.version = SROCE_GENL_VERSION,
	.netnsok = true,
	.module = THIS_MODULE,
	.ops = ops,
	.n_ops = ARRAY_SIZE(ops),
};

int __init sroce_netlink_init(void)
{
	return genl_register_family(&family);
}

void sroce_netlink_exit(void)
{
	genl_unregister_family(&family);
}

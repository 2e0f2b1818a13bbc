// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Shows and changes a link's settings and its congestion control's. */

#include "../transport/engine/port_link.h"
#include "../transport/qp/cross_link.h"
#include "settings.h"

const struct nla_policy sroce_param_policy[SROCE_A_PARAM_VALUE + 1] = {
	[SROCE_A_PARAM_NAME] = { .type = NLA_NUL_STRING },
	[SROCE_A_PARAM_VALUE] = { .type = NLA_U32 },
};

static bool put_netdev(struct sk_buff *skb, const struct sroce_link *link,
		       const struct net *asking)
{
	struct net_device *netdev;
	bool failed;

	rcu_read_lock();
	netdev = dev_get_by_index_rcu(link->net, link->ifindex);
	failed = netdev && nla_put_string(skb, SROCE_A_NETDEV, netdev->name);
	rcu_read_unlock();
	return failed || (!net_eq(link->net, asking) &&
			  nla_put_flag(skb, SROCE_A_ELSEWHERE));
}

int sroce_dump_link(struct sk_buff *skb, struct netlink_callback *cb,
		    struct sroce_device *dev, unsigned long *position)
{
	void *header = sroce_dump_begin(skb, cb, dev);
	struct sroce_port *port = &dev->port;

	if (!header)
		return -EMSGSIZE;
	return sroce_dump_end(
		skb, header,
		put_netdev(skb, &port->link, sock_net(cb->skb->sk)) ||
			nla_put_u8(skb, SROCE_A_ACTIVE,
				   READ_ONCE(port->active)) ||
			nla_put_u32(skb, SROCE_A_MTU,
				    ib_mtu_enum_to_int(
					    READ_ONCE(port->active_mtu))) ||
			nla_put_u8(skb, SROCE_A_BATCHING,
				   port->link.batching) ||
			nla_put_u8(skb, SROCE_A_SAME_HOST,
				   port->link.same_host) ||
			nla_put_u8(skb, SROCE_A_EXTENSIONS,
				   port->link.extensions) ||
			nla_put_u8(skb, SROCE_A_MULTIPATH,
				   port->link.multipath) ||
			nla_put_u8(skb, SROCE_A_CROSS_LINK,
				   port->cross_link.allowed) ||
			nla_put_u32(skb, SROCE_A_RATE_LIMIT, port->rate_limit));
}

/* It bypasses firewalls that a user namespace's owner has no say in. */
static int set_cross_link(struct sroce_port *port,
			  const struct sk_buff *request, struct genl_info *info)
{
	const struct nlattr *allow = info->attrs[SROCE_A_CROSS_LINK];

	if (!allow)
		return 0;
	if (nla_get_u8(allow) && !netlink_capable(request, CAP_NET_ADMIN)) {
		GENL_SET_ERR_MSG(
			info,
			"cross-link needs CAP_NET_ADMIN in the initial user namespace");
		return -EPERM;
	}
	return sroce_cross_link_allow(port, nla_get_u8(allow));
}

int sroce_set_link(struct sroce_device *dev, const struct sk_buff *request,
		   struct genl_info *info)
{
	const struct nlattr *batching = info->attrs[SROCE_A_BATCHING];
	const struct nlattr *rate = info->attrs[SROCE_A_RATE_LIMIT];
	const struct nlattr *same_host = info->attrs[SROCE_A_SAME_HOST];
	const struct nlattr *extensions = info->attrs[SROCE_A_EXTENSIONS];
	const struct nlattr *multipath = info->attrs[SROCE_A_MULTIPATH];
	/* It alone can fail, so it comes first. */
	int err = set_cross_link(&dev->port, request, info);

	if (err)
		return err;
	if (extensions)
		WRITE_ONCE(dev->port.link.extensions, nla_get_u8(extensions));
	if (multipath)
		WRITE_ONCE(dev->port.link.multipath, nla_get_u8(multipath));
	if (same_host)
		WRITE_ONCE(dev->port.link.same_host, nla_get_u8(same_host));
	if (batching)
		WRITE_ONCE(dev->port.link.batching, nla_get_u8(batching));
	if (rate)
		sroce_port_set_rate_limit(&dev->port, nla_get_u32(rate));
	return 0;
}

static bool put_param(struct sk_buff *skb, struct sroce_cc_params *values,
		      const struct sroce_cc_param *param)
{
	struct nlattr *nest = nla_nest_start(skb, SROCE_A_PARAM);

	if (!nest || nla_put_string(skb, SROCE_A_PARAM_NAME, param->name) ||
	    nla_put_u32(skb, SROCE_A_PARAM_VALUE,
			*sroce_cc_param_value(values, param)) ||
	    nla_put_u32(skb, SROCE_A_PARAM_MIN, param->min) ||
	    nla_put_u32(skb, SROCE_A_PARAM_MAX, param->max) ||
	    nla_put_u32(skb, SROCE_A_PARAM_DEFAULT, param->initial) ||
	    nla_put_string(skb, SROCE_A_PARAM_UNIT, param->unit))
		return true;
	nla_nest_end(skb, nest);
	return false;
}

int sroce_dump_cc(struct sk_buff *skb, struct netlink_callback *cb,
		  struct sroce_device *dev, unsigned long *position)
{
	void *header = sroce_dump_begin(skb, cb, dev);
	bool failed = false;
	size_t i;

	if (!header)
		return -EMSGSIZE;
	for (i = 0; i < SROCE_CC_PARAMS && !failed; i++)
		failed =
			put_param(skb, &dev->port.cc, &sroce_cc_param_table[i]);
	return sroce_dump_end(skb, header, failed);
}

static int parse_param(struct sroce_cc_params *values,
		       const struct nlattr *nest,
		       struct netlink_ext_ack *extack)
{
	struct nlattr *attrs[ARRAY_SIZE(sroce_param_policy)];
	const struct sroce_cc_param *param;
	u32 value;

	if (nla_parse_nested(attrs, ARRAY_SIZE(attrs) - 1, nest,
			     sroce_param_policy, extack) ||
	    NL_REQ_ATTR_CHECK(extack, nest, attrs, SROCE_A_PARAM_NAME) ||
	    NL_REQ_ATTR_CHECK(extack, nest, attrs, SROCE_A_PARAM_VALUE))
		return -EINVAL;

	value = nla_get_u32(attrs[SROCE_A_PARAM_VALUE]);
	for (param = sroce_cc_param_table;
	     param < sroce_cc_param_table + SROCE_CC_PARAMS; param++) {
		if (nla_strcmp(attrs[SROCE_A_PARAM_NAME], param->name))
			continue;
		if (value < param->min || value > param->max) {
			SROCE_SET_ERR_MSG_OR(extack, "a value is out of range",
					     "%s must be from %u to %u",
					     param->name, param->min,
					     param->max);
			return -ERANGE;
		}
		*sroce_cc_param_value(values, param) = value;
		return 0;
	}
	SROCE_SET_ERR_MSG_OR(extack, "no such parameter", "no parameter %.40s",
			     (char *)nla_data(attrs[SROCE_A_PARAM_NAME]));
	return -EINVAL;
}

int sroce_set_cc(struct sroce_device *dev, struct genl_info *info)
{
	struct sroce_cc_params values = dev->port.cc;
	const struct nlattr *attr;
	int left, err;
	size_t i;

	nlmsg_for_each_attr(attr, info->nlhdr, GENL_HDRLEN, left) {
		err = nla_type(attr) == SROCE_A_PARAM ?
			      parse_param(&values, attr, info->extack) :
			      0;
		if (err)
			return err;
	}
	/* QPs read them meanwhile, so each changes in one store. */
	for (i = 0; i < SROCE_CC_PARAMS; i++)
		WRITE_ONCE(*sroce_cc_param_value(&dev->port.cc,
						 &sroce_cc_param_table[i]),
			   *sroce_cc_param_value(&values,
						 &sroce_cc_param_table[i]));
	return 0;
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Packets leave by the netdev of their source GID, or loop back to this host. */

#include <net/inet_ecn.h>
#include <net/ip6_route.h>
#include <net/l3mdev.h>
#include <net/route.h>

#include "../compat/compat.h"
#include "../wire/packet.h"
#include "namespace.h"
#include "route.h"

static struct dst_entry *route_ipv4(struct net *net,
				    const struct sroce_path *path, int ifindex)
{
	struct flowi4 key;
	struct rtable *rt;

	flowi4_init_output(&key, ifindex, 0,
			   path->traffic_class & ~INET_ECN_MASK,
			   RT_SCOPE_UNIVERSE, IPPROTO_UDP, 0,
			   path->dst.s6_addr32[3], path->src.s6_addr32[3],
			   htons(SROCE_UDP_PORT), htons(path->udp_port),
			   sock_net_uid(net, NULL));
	rt = ip_route_output_key(net, &key);
	return IS_ERR(rt) ? NULL : &rt->dst;
}

static struct dst_entry *route_ipv6(struct net *net,
				    const struct sroce_path *path, int ifindex)
{
	struct flowi6 key = {
		.flowi6_oif = ifindex,
		.flowi6_proto = IPPROTO_UDP,
		.flowi6_uid = sock_net_uid(net, NULL),
		.saddr = path->src,
		.daddr = path->dst,
		.flowlabel = ip6_make_flowinfo(path->traffic_class,
					       htonl(path->flow_label)),
		.fl6_sport = htons(path->udp_port),
		.fl6_dport = htons(SROCE_UDP_PORT),
	};
	struct dst_entry *dst;

	if (!IS_ENABLED(CONFIG_IPV6) || !ipv6_mod_enabled())
		return NULL;
	/* Without the flag, the netdev only breaks ties between equal metrics. */
	dst = ip6_route_output_flags(net, NULL, &key,
				     ifindex ? RT6_LOOKUP_F_IFACE : 0);
	if (dst->error) {
		dst_release(dst);
		return NULL;
	}
	dst = xfrm_lookup_route(net, dst, flowi6_to_flowi(&key), NULL, 0);
	return IS_ERR(dst) ? NULL : dst;
}

/* A VRF's device is the loopback device of its own addresses. */
static bool route_suits(const struct dst_entry *route, int ifindex)
{
	return route->dev->ifindex == ifindex ||
	       route->dev->flags & IFF_LOOPBACK ||
	       netif_is_l3_master(route->dev);
}

/*
 * Naming the netdev would turn ECMP off, so it is named only if it must be. If it
 * has no route, IPv4 takes the peer to be on its link; IPv6 uses another's.
 */
static struct dst_entry *choose_route(struct net *net,
				      const struct sroce_path *path)
{
	typeof(route_ipv4) *look_up = sroce_path_is_ipv6(path) ? route_ipv6 :
								 route_ipv4;
	struct dst_entry *any = NULL, *own;

	if (!(ipv6_addr_type(&path->dst) & IPV6_ADDR_LINKLOCAL) &&
	    !sroce_address_is_group(&path->dst)) {
		any = look_up(net, path,
			      l3mdev_master_ifindex_by_index(net,
							     path->ifindex));
		if (any && route_suits(any, path->ifindex))
			return any;
	}
	own = look_up(net, path, path->ifindex);
	if (!own && sroce_path_is_ipv6(path))
		return any;
	dst_release(any);
	return own;
}

struct dst_entry *
sroce_route_look_up(struct net *net, const struct sroce_path *path, u32 *cookie)
{
	struct dst_entry *route = choose_route(net, path);

	if (IS_ENABLED(CONFIG_IPV6) && route && sroce_path_is_ipv6(path))
		*cookie = rt6_get_cookie(dst_rt6_info(route));
	return route;
}

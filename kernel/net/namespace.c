// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Takes the UDP port with a namespace's first link, until its last has gone. */

#include <linux/hashtable.h>
#include <linux/netfilter.h>
#include <linux/netfilter_ipv4.h>
#include <linux/netfilter_ipv6.h>
#include <net/ipv6.h>
#include <net/netns/generic.h>
#include <net/udp_tunnel.h>

#include "../wire/packet.h"
#include "hook.h"
#include "namespace.h"

struct sroce_namespace {
	struct list_head links;
	struct socket *port4, *port6;
	DECLARE_HASHTABLE(addresses, 8);
};

/* Guards changes to every struct sroce_namespace; readers use RCU. */
static DEFINE_MUTEX(namespaces_lock);
static DECLARE_WAIT_QUEUE_HEAD(link_left);
static unsigned int namespace_id __read_mostly;

/*
 * The UDP layer would split a batch, or put it on one locked queue. So take it
 * just before, when the host's firewall has had its say.
 */
static const struct nf_hook_ops hooks[] = {
	{
		.hook = sroce_hook_ipv4,
		.pf = NFPROTO_IPV4,
		.hooknum = NF_INET_LOCAL_IN,
		.priority = NF_IP_PRI_LAST,
	},
#if IS_ENABLED(CONFIG_IPV6)
	{
		.hook = sroce_hook_ipv6,
		.pf = NFPROTO_IPV6,
		.hooknum = NF_INET_LOCAL_IN,
		.priority = NF_IP6_PRI_LAST,
	},
#endif
};

static struct sroce_namespace *to_namespace(const struct net *net)
{
	return net_generic(net, namespace_id);
}

/* The socket receives nothing. It holds the port, and has GRO merge for it. */
static int bind_port(struct net *net, int family, struct socket **sockp)
{
	struct udp_port_cfg config = {
		.family = family,
		.local_udp_port = htons(SROCE_UDP_PORT),
		.ipv6_v6only = true,
	};
	struct socket *sock;
	int on = 1, err;

	err = udp_sock_create(net, &config, &sock);
	if (err == -EADDRINUSE)
		pr_err("UDP port %d is taken in this namespace, perhaps by rdma_rxe: delete its links or unload it\n",
		       SROCE_UDP_PORT);
	if (err)
		return err;

	err = sock->ops->setsockopt(sock, SOL_UDP, UDP_GRO, KERNEL_SOCKPTR(&on),
				    sizeof(on));
	if (err) {
		sock_release(sock);
		return err;
	}
	*sockp = sock;
	return 0;
}

static void release_port(struct sroce_namespace *ns)
{
	if (ns->port6)
		sock_release(ns->port6);
	if (ns->port4)
		sock_release(ns->port4);
	ns->port4 = NULL;
	ns->port6 = NULL;
}

static int start_listening(struct net *net, struct sroce_namespace *ns)
{
	int err;

	lockdep_assert_held(&namespaces_lock);
	err = bind_port(net, AF_INET, &ns->port4);
	if (!err && ipv6_mod_enabled())
		err = bind_port(net, AF_INET6, &ns->port6);
	if (!err)
		err = nf_register_net_hooks(net, hooks, ARRAY_SIZE(hooks));
	if (err)
		release_port(ns);
	return err;
}

int sroce_namespace_join(struct sroce_link *link)
{
	struct sroce_namespace *ns = to_namespace(link->net);
	int err = 0;

	mutex_lock(&namespaces_lock);
	if (list_empty(&ns->links))
		err = start_listening(link->net, ns);
	if (!err)
		list_add_rcu(&link->in_namespace, &ns->links);
	mutex_unlock(&namespaces_lock);
	return err;
}

/* The link's addresses have been removed. */
void sroce_namespace_leave(struct sroce_link *link)
{
	struct sroce_namespace *ns = to_namespace(link->net);

	mutex_lock(&namespaces_lock);
	list_del_rcu(&link->in_namespace);
	if (list_empty(&ns->links)) {
		nf_unregister_net_hooks(link->net, hooks, ARRAY_SIZE(hooks));
		release_port(ns);
	}
	mutex_unlock(&namespaces_lock);
	wake_up_all(&link_left);
	synchronize_net();
}

struct sroce_link *sroce_link_find(struct net *net, int ifindex)
{
	struct sroce_link *link;

	list_for_each_entry_rcu(link, &to_namespace(net)->links, in_namespace)
		if (link->ifindex == ifindex)
			return link;
	return NULL;
}

/* Addresses change under the RTNL, which closing a socket may take. */
static DEFINE_SPINLOCK(addresses_lock);

struct sroce_local_address *sroce_address_add(struct sroce_link *link,
					      const struct in6_addr *addr,
					      int ifindex, u16 vlan_id)
{
	struct sroce_local_address *local = kzalloc(sizeof(*local), GFP_KERNEL);

	if (!local)
		return NULL;
	local->addr = *addr;
	local->link = link;
	local->ifindex = ifindex;
	local->vlan_id = vlan_id;

	spin_lock(&addresses_lock);
	hash_add_rcu(to_namespace(link->net)->addresses, &local->node,
		     ipv6_addr_hash(addr));
	spin_unlock(&addresses_lock);
	return local;
}

void sroce_address_remove(struct sroce_local_address *local)
{
	spin_lock(&addresses_lock);
	hash_del_rcu(&local->node);
	spin_unlock(&addresses_lock);
	kfree_rcu(local, rcu);
}

/* Of several netdevs with the same address, @ifindex is preferred. */
const struct sroce_local_address *
sroce_address_find(struct net *net, const struct in6_addr *addr, int ifindex)
{
	const struct sroce_local_address *local, *found = NULL;
	struct sroce_namespace *ns = to_namespace(net);

	hash_for_each_possible_rcu(ns->addresses, local, node,
				   ipv6_addr_hash(addr)) {
		if (!ipv6_addr_equal(&local->addr, addr))
			continue;
		if (local->ifindex == ifindex)
			return local;
		found = local;
	}
	return found;
}

static int __net_init namespace_init(struct net *net)
{
	struct sroce_namespace *ns = to_namespace(net);

	INIT_LIST_HEAD(&ns->links);
	hash_init(ns->addresses);
	return 0;
}

/*
 * The namespace's netdevs have gone, so its links are being removed. One whose
 * netdev only moved away is holding nothing else that would stop us here.
 */
static void __net_exit namespace_exit(struct net *net)
{
	wait_event(link_left, list_empty(&to_namespace(net)->links));
	/* The last link may still be closing the port. */
	mutex_lock(&namespaces_lock);
	mutex_unlock(&namespaces_lock);
}

static struct pernet_operations namespace_ops = {
	.init = namespace_init,
	.exit = namespace_exit,
	.id = &namespace_id,
	.size = sizeof(struct sroce_namespace),
};

int sroce_namespaces_init(void)
{
	return register_pernet_subsys(&namespace_ops);
}

void sroce_namespaces_exit(void)
{
	unregister_pernet_subsys(&namespace_ops);
}

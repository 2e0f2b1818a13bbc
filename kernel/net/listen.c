// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Takes the UDP port with a namespace's first link, until its last has gone. */

#include <linux/netfilter.h>
#include <linux/netfilter_ipv4.h>
#include <linux/netfilter_ipv6.h>
#include <net/ipv6.h>
#include <net/udp_tunnel.h>

#include "../wire/packet.h"
#include "hook.h"
#include "listen.h"
#include "namespace.h"

/* Guards every namespace's port and list of links. Readers of the list use RCU. */
static DEFINE_MUTEX(namespaces_lock);
static DECLARE_WAIT_QUEUE_HEAD(link_left);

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

static int discard_datagram(struct sock *sk, struct sk_buff *skb)
{
	consume_skb(skb);
	return 0;
}

/* The socket keeps nothing. It holds the port, and has GRO merge for it. */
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
	/* UDP_GRO has turned on the stack's look at these two. */
	WRITE_ONCE(udp_sk(sock->sk)->encap_rcv, discard_datagram);
	WRITE_ONCE(udp_sk(sock->sk)->encap_type, 1);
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

int sroce_listen_add_link(struct sroce_link *link)
{
	struct sroce_namespace *ns = sroce_namespace_of(link->net);
	int err = 0;

	mutex_lock(&namespaces_lock);
	if (list_empty(&ns->links))
		err = start_listening(link->net, ns);
	if (!err)
		list_add_rcu(&link->in_namespace, &ns->links);
	mutex_unlock(&namespaces_lock);
	return err;
}

/* The caller has removed the link's addresses. */
void sroce_listen_remove_link(struct sroce_link *link)
{
	struct sroce_namespace *ns = sroce_namespace_of(link->net);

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

static int __net_init namespace_init(struct net *net)
{
	struct sroce_namespace *ns = sroce_namespace_of(net);

	INIT_LIST_HEAD(&ns->links);
	hash_init(ns->addresses);
	return 0;
}

/*
 * The namespace's netdevs have gone or moved, so a worker is removing its links.
 * They hold no reference to the namespace: wait for them here.
 */
static void __net_exit namespace_exit(struct net *net)
{
	wait_event(link_left, list_empty(&sroce_namespace_of(net)->links));
	/* The last link may still be closing the port. */
	mutex_lock(&namespaces_lock);
	mutex_unlock(&namespaces_lock);
}

static struct pernet_operations namespace_ops = {
	.init = namespace_init,
	.exit = namespace_exit,
	.id = &sroce_namespace_id,
	.size = sizeof(struct sroce_namespace),
};

int sroce_listen_init(void)
{
	return register_pernet_subsys(&namespace_ops);
}

void sroce_listen_exit(void)
{
	unregister_pernet_subsys(&namespace_ops);
}

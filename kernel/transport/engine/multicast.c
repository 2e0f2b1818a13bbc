// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Gives each member of a group its own copy of a datagram. */

#include "../../limits.h"
#include "../../net/group.h"
#include "multicast.h"
#include "runner.h"

struct group {
	struct hlist_node node;
	struct in6_addr addr;
	struct sroce_membership membership;
	struct list_head members;
	u32 size;
	struct rcu_head rcu;
};

struct member {
	struct list_head node;
	struct sroce_qp *qp;
	u32 attachments;
	struct rcu_head rcu;
};

void sroce_groups_init(struct sroce_groups *groups)
{
	mutex_init(&groups->lock);
	hash_init(groups->table);
}

static struct group *find_group(struct sroce_groups *groups,
				const struct in6_addr *addr)
{
	struct group *group;

	hash_for_each_possible_rcu(groups->table, group, node,
				   ipv6_addr_hash(addr),
				   lockdep_is_held(&groups->lock))
		if (ipv6_addr_equal(&group->addr, addr))
			return group;
	return NULL;
}

static struct member *find_member(struct group *group,
				  const struct sroce_qp *qp)
{
	struct member *member;

	list_for_each_entry(member, &group->members, node)
		if (member->qp == qp)
			return member;
	return NULL;
}

static struct group *add_group(struct sroce_port *port,
			       const struct in6_addr *addr)
{
	struct group *group;
	int err;

	lockdep_assert_held(&port->groups.lock);
	if (port->groups.count == SROCE_MAX_GROUPS)
		return ERR_PTR(-ENOMEM);
	group = kzalloc(sizeof(*group), GFP_KERNEL_ACCOUNT);
	if (!group)
		return ERR_PTR(-ENOMEM);
	err = sroce_group_join(&group->membership, &port->link, addr);
	if (err) {
		kfree(group);
		return ERR_PTR(err);
	}
	group->addr = *addr;
	INIT_LIST_HEAD(&group->members);
	hash_add_rcu(port->groups.table, &group->node, ipv6_addr_hash(addr));
	port->groups.count++;
	return group;
}

static void remove_group(struct sroce_groups *groups, struct group *group)
{
	lockdep_assert_held(&groups->lock);
	groups->count--;
	hash_del_rcu(&group->node);
	sroce_group_leave(&group->membership);
	kfree_rcu(group, rcu);
}

static int add_member(struct group *group, struct sroce_qp *qp)
{
	struct member *member = find_member(group, qp);

	if (!member) {
		if (group->size == SROCE_MAX_GROUP_MEMBERS)
			return -ENOMEM;
		member = kzalloc(sizeof(*member), GFP_KERNEL_ACCOUNT);
		if (!member)
			return -ENOMEM;
		member->qp = qp;
		list_add_tail_rcu(&member->node, &group->members);
		group->size++;
	}
	member->attachments++;
	return 0;
}

static int remove_member(struct group *group, struct sroce_qp *qp)
{
	struct member *member = find_member(group, qp);

	if (!member)
		return -EINVAL;
	if (!--member->attachments) {
		list_del_rcu(&member->node);
		kfree_rcu(member, rcu);
		group->size--;
	}
	return 0;
}

int sroce_groups_attach(struct sroce_qp *qp, const struct in6_addr *addr)
{
	struct sroce_groups *groups = &qp->port->groups;
	struct group *group;
	int err;

	mutex_lock(&groups->lock);
	group = find_group(groups, addr) ?: add_group(qp->port, addr);
	err = PTR_ERR_OR_ZERO(group) ?: add_member(group, qp);
	if (!IS_ERR(group) && !group->size)
		remove_group(groups, group);
	mutex_unlock(&groups->lock);
	return err;
}

int sroce_groups_detach(struct sroce_qp *qp, const struct in6_addr *addr)
{
	struct sroce_groups *groups = &qp->port->groups;
	struct group *group;
	int err;

	mutex_lock(&groups->lock);
	group = find_group(groups, addr);
	err = group ? remove_member(group, qp) : -EINVAL;
	if (group && !group->size)
		remove_group(groups, group);
	mutex_unlock(&groups->lock);
	return err;
}

void sroce_groups_receive(struct sroce_port *port, struct sk_buff *skb)
{
	u32 packets = sroce_skb_cb(skb)->packets;
	struct member *member;
	struct in6_addr addr;
	struct group *group;

	sroce_skb_destination(skb, &addr);
	group = find_group(&port->groups, &addr);
	if (!group || sroce_skb_cb(skb)->qpn != SROCE_MULTICAST_QPN) {
		sroce_count_add(&port->link, unknown_qp, packets);
		kfree_skb(skb);
		return;
	}

	list_for_each_entry_rcu(member, &group->members, node) {
		struct sk_buff *copy = skb_clone(skb, GFP_ATOMIC);

		if (copy)
			sroce_runner_receive(member->qp, copy);
		else
			sroce_count_add(&port->link, rx_overruns, packets);
	}
	consume_skb(skb);
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Makes a local queue for its first QP, and frees it after its last. */

#include <net/inet_ecn.h>

#include "queue_table.h"

/* Later queues start smaller, since all of them may share one slow netdev. */
#define INITIAL_LIMITS SZ_256K

struct entry {
	struct sroce_local_queue queue;
	struct sroce_path key; /* with only what may choose a qdisc's class */
	struct net *net;
	struct socket *sock;
	struct rb_node node;
	u32 users;
};

void sroce_queue_table_init(struct sroce_queue_table *table)
{
	mutex_init(&table->lock);
	table->shared = RB_ROOT;
	table->count = 0;
}

static int compare_key(const void *key, const struct rb_node *node)
{
	return memcmp(key, &rb_entry(node, struct entry, node)->key,
		      sizeof(struct sroce_path));
}

static bool entry_is_less(struct rb_node *a, const struct rb_node *b)
{
	return compare_key(&rb_entry(a, struct entry, node)->key, b) < 0;
}

static long create_socket(void *data)
{
	struct entry *entry = data;

	return sock_create_kern(entry->net, AF_INET, SOCK_DGRAM, IPPROTO_UDP,
				&entry->sock);
}

/*
 * A socket joins its creator's cgroup, whose firewall rules and priority would
 * then apply to all who share the queue. So a kernel thread creates it.
 */
static long create_socket_in_root_cgroup(struct entry *entry)
{
	if (current->flags & PF_KTHREAD)
		return create_socket(entry);
	return work_on_cpu(raw_smp_processor_id(), create_socket, entry);
}

static struct entry *create_entry(struct sroce_link *link)
{
	struct entry *entry = kzalloc(sizeof(*entry), GFP_KERNEL_ACCOUNT);
	u32 limit;

	lockdep_assert_held(&link->queues.lock);
	if (!entry)
		return ERR_PTR(-ENOMEM);
	entry->net = link->net;
	if (create_socket_in_root_cgroup(entry)) {
		kfree(entry);
		return ERR_PTR(-ENOMEM);
	}
	limit = min_t(u32, INITIAL_LIMITS / ++link->queues.count,
		      SROCE_USUAL_LOCAL_QUEUE);
	sroce_local_queue_init(&entry->queue, entry->sock->sk, limit);
	RB_CLEAR_NODE(&entry->node);
	return entry;
}

static struct entry *find_or_create_entry(struct sroce_link *link,
					  const struct sroce_path *path)
{
	struct sroce_path key = {
		.dst = path->dst,
		.ifindex = path->ifindex,
		.priority = path->priority,
		.traffic_class = path->traffic_class & ~INET_ECN_MASK,
	};
	struct rb_node *node = rb_find(&key, &link->queues.shared, compare_key);
	struct entry *entry;

	if (node)
		return rb_entry(node, struct entry, node);
	entry = create_entry(link);
	if (!IS_ERR(entry)) {
		entry->key = key;
		rb_add(&entry->node, &link->queues.shared, entry_is_less);
	}
	return entry;
}

struct sroce_local_queue *sroce_local_queue_get(struct sroce_link *link,
						const struct sroce_path *path)
{
	struct entry *entry;

	mutex_lock(&link->queues.lock);
	entry = path ? find_or_create_entry(link, path) : create_entry(link);
	if (!IS_ERR(entry))
		entry->users++;
	mutex_unlock(&link->queues.lock);
	return IS_ERR(entry) ? ERR_CAST(entry) : &entry->queue;
}

void sroce_local_queue_put(struct sroce_link *link,
			   struct sroce_local_queue *queue)
{
	struct entry *entry;

	if (!queue)
		return;
	entry = container_of(queue, struct entry, queue);
	mutex_lock(&link->queues.lock);
	if (!--entry->users) {
		if (!RB_EMPTY_NODE(&entry->node))
			rb_erase(&entry->node, &link->queues.shared);
		link->queues.count--;
		sock_release(entry->sock);
		kfree(entry);
	}
	mutex_unlock(&link->queues.lock);
}

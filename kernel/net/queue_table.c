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
	atomic_set(&table->count, 0);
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

	/* Waiting for the kernel thread must hold up no other QP. */
	lockdep_assert_not_held(&link->queues.lock);
	if (!entry)
		return NULL;
	entry->net = link->net;
	if (create_socket_in_root_cgroup(entry)) {
		kfree(entry);
		return NULL;
	}
	limit = min_t(u32,
		      INITIAL_LIMITS / atomic_inc_return(&link->queues.count),
		      SROCE_USUAL_LOCAL_QUEUE);
	sroce_local_queue_init(&entry->queue, entry->sock->sk, limit);
	RB_CLEAR_NODE(&entry->node);
	entry->users = 1;
	return entry;
}

static void destroy_entry(struct sroce_link *link, struct entry *entry)
{
	atomic_dec(&link->queues.count);
	sock_release(entry->sock);
	kfree(entry);
}

/* Takes a reference to the key's entry. If it has none, @spare becomes that. */
static struct entry *find_or_add_entry(struct sroce_queue_table *table,
				       const struct sroce_path *key,
				       struct entry *spare)
{
	struct entry *entry = spare;
	struct rb_node *node;

	mutex_lock(&table->lock);
	node = rb_find(key, &table->shared, compare_key);
	if (node) {
		entry = rb_entry(node, struct entry, node);
		entry->users++;
	} else if (spare) {
		spare->key = *key;
		rb_add(&spare->node, &table->shared, entry_is_less);
	}
	mutex_unlock(&table->lock);
	return entry;
}

static struct entry *get_shared_entry(struct sroce_link *link,
				      const struct sroce_path *path)
{
	struct sroce_path key = {
		.dst = path->dst,
		.ifindex = path->ifindex,
		.priority = path->priority,
		.traffic_class = path->traffic_class & ~INET_ECN_MASK,
	};
	struct entry *entry = find_or_add_entry(&link->queues, &key, NULL);
	struct entry *spare;

	if (entry)
		return entry;
	spare = create_entry(link);
	entry = find_or_add_entry(&link->queues, &key, spare);
	if (spare && entry != spare)
		destroy_entry(link, spare);
	return entry;
}

struct sroce_local_queue *sroce_local_queue_get(struct sroce_link *link,
						const struct sroce_path *path)
{
	struct entry *entry = path ? get_shared_entry(link, path) :
				     create_entry(link);

	return entry ? &entry->queue : ERR_PTR(-ENOMEM);
}

void sroce_local_queue_put(struct sroce_link *link,
			   struct sroce_local_queue *queue)
{
	struct entry *entry;
	bool last;

	if (!queue)
		return;
	entry = container_of(queue, struct entry, queue);
	mutex_lock(&link->queues.lock);
	last = !--entry->users;
	if (last && !RB_EMPTY_NODE(&entry->node))
		rb_erase(&entry->node, &link->queues.shared);
	mutex_unlock(&link->queues.lock);
	if (last)
		destroy_entry(link, entry);
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Has a peer-memory client pin and map a range of a process's addresses. */

#include <linux/kref.h>
#include <linux/module.h>
#include <linux/pci.h>

#include "peer_client.h"

struct client {
	struct list_head node;
	const struct peer_memory_client *ops;
	bool unmaps_by_itself;
};

/* The client's last step for a range. Steps are undone in reverse order. */
enum stage {
	RELEASED,
	ACQUIRED,
	PINNED,
	MAPPED
};

struct client_range {
	struct sroce_peer_mem peer;
	struct kref kref;
	struct client *client; /* gone once the range is released */
	u32 id;
	bool unmapped_by_client; /* and unpinned, in an invalidation */

	/*
	 * A client may invalidate with its own locks held, so this one is never
	 * held over its calls. It serialises publishing and withdrawing.
	 */
	struct mutex access_lock;
	bool ended;

	/* Guards all below, and is held over the calls of the client. */
	struct mutex lock;
	enum stage stage;
	void *context;
	struct pci_dev *pdev;
	struct sg_table table;
};

/* Read-held while a range is set up, so that its client stays. */
static DECLARE_RWSEM(clients_lock);
static LIST_HEAD(clients);
static DEFINE_XARRAY_ALLOC1(ranges);
static u32 next_id;

static void range_free(struct kref *kref)
{
	kfree(container_of(kref, struct client_range, kref));
}

/* The first range from *@id to @last, held. */
static struct client_range *range_get(unsigned long *id, unsigned long last)
{
	struct client_range *range;

	xa_lock(&ranges);
	range = xa_find(&ranges, id, last, XA_PRESENT);
	if (range)
		kref_get(&range->kref);
	xa_unlock(&ranges);
	return range;
}

static void range_end_access(struct client_range *range)
{
	mutex_lock(&range->access_lock);
	range->ended = true;
	sroce_frames_free(sroce_peer_mem_withdraw(&range->peer));
	mutex_unlock(&range->access_lock);
}

static void range_unwind(struct client_range *range, enum stage to)
{
	lockdep_assert_held(&range->lock);
	range_end_access(range);
	for (; range->stage > to; range->stage--) {
		const struct peer_memory_client *ops = range->client->ops;

		if (range->stage > ACQUIRED &&
		    READ_ONCE(range->unmapped_by_client))
			continue;
		if (range->stage == MAPPED)
			ops->dma_unmap(&range->table, range->context,
				       &range->pdev->dev);
		else if (range->stage == PINNED)
			ops->put_pages(&range->table, range->context);
		else if (ops->release)
			ops->release(range->context);
	}
}

static void range_revoke(struct client_range *range)
{
	if (range->client->unmaps_by_itself) {
		WRITE_ONCE(range->unmapped_by_client, true);
		range_end_access(range);
		return;
	}
	/* Other clients expect us to unmap and unpin inside this callback. */
	mutex_lock(&range->lock);
	range_unwind(range, ACQUIRED);
	mutex_unlock(&range->lock);
}

static int range_invalidate(void *handle, u64 core_context)
{
	unsigned long id = core_context;
	struct client_range *range = range_get(&id, id);

	if (!range)
		return 0;
	if (range->client == handle)
		range_revoke(range);
	kref_put(&range->kref, range_free);
	return 0;
}

static void range_release(struct sroce_pager *pager)
{
	struct client_range *range =
		container_of(pager, struct client_range, peer.pager);

	mutex_lock(&range->lock);
	range_unwind(range, RELEASED);
	mutex_unlock(&range->lock);
	sroce_peer_mem_destroy(&range->peer);
	if (range->id)
		xa_erase(&ranges, range->id);
	pci_dev_put(range->pdev);
	kref_put(&range->kref, range_free);
}

static const struct sroce_pager_ops range_ops = {
	.kind = "peer",
	.find = sroce_peer_mem_find,
	.fetch = sroce_peer_mem_fetch_nothing,
	.release = range_release,
};

/* The client's table may be read only until an invalidation returns. */
static int range_begin_access(struct client_range *range, u32 count, u64 skip,
			      u64 length)
{
	struct sroce_frames *frames = ERR_PTR(-EFAULT);

	mutex_lock(&range->access_lock);
	if (!range->ended)
		frames = sroce_frames_from_dma(&range->pdev->dev,
					       range->table.sgl, count, skip,
					       length);
	if (!IS_ERR(frames))
		sroce_peer_mem_publish(&range->peer, frames);
	mutex_unlock(&range->access_lock);
	return PTR_ERR_OR_ZERO(frames);
}

static int range_map(struct client_range *range, u64 start, u64 length,
		     bool write)
{
	const struct peer_memory_client *ops = range->client->ops;
	struct device *dev = &range->pdev->dev;
	unsigned long page_size;
	int count = 0, err;

	lockdep_assert_held(&range->lock);
	err = ops->get_pages(start, length, 1, !write, &range->table,
			     range->context, range->id);
	if (err)
		return err < 0 ? err : -EIO;
	range->stage = PINNED;
	err = ops->dma_map(&range->table, range->context, dev, 0, &count);
	if (err)
		return err < 0 ? err : -EIO;
	range->stage = MAPPED;

	/* The list starts at a boundary of the client's pages, before @start. */
	page_size = ops->get_page_size(range->context);
	if (count <= 0 || !is_power_of_2(page_size))
		return -EIO;
	return range_begin_access(range, count, start & (page_size - 1),
				  length);
}

static bool range_find_client(struct client_range *range, u64 start, u64 length)
{
	struct client *client;

	lockdep_assert_held(&clients_lock);
	list_for_each_entry(client, &clients, node) {
		if (client->ops->acquire(start, length, NULL, NULL,
					 &range->context) <= 0)
			continue;
		range->client = client;
		range->stage = ACQUIRED;
		return true;
	}
	return false;
}

static int range_set_up(struct client_range *range, u64 start, u64 length,
			bool write, struct pci_dev *nic)
{
	int err;

	if (!range_find_client(range, start, length))
		return -EFAULT;
	range->pdev = sroce_peer_device(nic);
	if (!range->pdev)
		return -ENODEV;
	err = xa_alloc_cyclic(&ranges, &range->id, range, xa_limit_32b,
			      &next_id, GFP_KERNEL_ACCOUNT);
	if (err < 0)
		return err;
	mutex_lock(&range->lock);
	err = range_map(range, start, length, write);
	mutex_unlock(&range->lock);
	return err;
}

struct sroce_pager *sroce_peer_client_create(u64 start, u64 length, bool write,
					     struct pci_dev *nic)
{
	struct client_range *range =
		kzalloc(sizeof(*range), GFP_KERNEL_ACCOUNT);
	struct sroce_pager *pager;
	int err;

	if (!range)
		return ERR_PTR(-ENOMEM);
	err = sroce_peer_mem_init(&range->peer, &range_ops, start, length);
	if (err) {
		kfree(range);
		return ERR_PTR(err);
	}
	kref_init(&range->kref);
	mutex_init(&range->access_lock);
	mutex_init(&range->lock);

	down_read(&clients_lock);
	pager = sroce_pager_or_error(&range->peer.pager,
				     range_set_up(range, start, length, write,
						  nic));
	up_read(&clients_lock);
	return pager;
}

static bool unmaps_by_itself(const struct peer_memory_client *ops)
{
	const struct peer_memory_client_ex *ex =
		container_of(ops, struct peer_memory_client_ex, client);

	return ops->version[IB_PEER_MEMORY_VER_MAX - 1] &&
	       ex->ex_size >= offsetofend(typeof(*ex), flags) &&
	       ex->flags & PEER_MEM_INVALIDATE_UNMAPS;
}

void *sroce_peer_client_register(const struct peer_memory_client *ops,
				 invalidate_peer_memory *callback)
{
	struct client *client;

	if (!ops->acquire || !ops->get_pages || !ops->dma_map ||
	    !ops->dma_unmap || !ops->put_pages || !ops->get_page_size)
		return NULL;
	client = kzalloc(sizeof(*client), GFP_KERNEL);
	if (!client)
		return NULL;
	client->ops = ops;
	client->unmaps_by_itself = unmaps_by_itself(ops);
	if (callback)
		*callback = range_invalidate;

	down_write(&clients_lock);
	list_add_tail(&client->node, &clients);
	up_write(&clients_lock);
	return client;
}
EXPORT_SYMBOL_GPL(sroce_peer_client_register);

void sroce_peer_client_unregister(void *handle)
{
	struct client *client = handle;
	struct client_range *range;
	unsigned long id;

	down_write(&clients_lock);
	list_del(&client->node);
	up_write(&clients_lock);

	for (id = 0; (range = range_get(&id, U32_MAX)); id++) {
		mutex_lock(&range->lock);
		if (range->client == client)
			range_unwind(range, RELEASED);
		mutex_unlock(&range->lock);
		kref_put(&range->kref, range_free);
	}
	kfree(client);
}
EXPORT_SYMBOL_GPL(sroce_peer_client_unregister);

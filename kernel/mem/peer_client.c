// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory that a peer-memory client lends, for an address in a process. */

#include <linux/kref.h>
#include <linux/module.h>
#include <linux/pci.h>

#include "peer_client.h"

struct client {
	struct list_head node;
	const struct peer_memory_client *ops;
	bool unmaps_by_itself;
};

/* How far the client's calls have got. */
enum stage {
	RELEASED,
	ACQUIRED,
	PINNED,
	MAPPED
};

struct loan {
	struct sroce_peer peer;
	struct kref kref;
	struct client *client; /* gone once the loan is released */
	u32 id;
	bool taken_back; /* the client has unmapped and unpinned it */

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

/* Read-held while a loan is made, so that its client stays. */
static DECLARE_RWSEM(clients_lock);
static LIST_HEAD(clients);
static DEFINE_XARRAY_ALLOC1(loans);
static u32 next_id;

static void free_loan(struct kref *kref)
{
	kfree(container_of(kref, struct loan, kref));
}

/* The first loan from *@id to @last, held. */
static struct loan *get_loan(unsigned long *id, unsigned long last)
{
	struct loan *loan;

	xa_lock(&loans);
	loan = xa_find(&loans, id, last, XA_PRESENT);
	if (loan)
		kref_get(&loan->kref);
	xa_unlock(&loans);
	return loan;
}

static void end_access(struct loan *loan)
{
	mutex_lock(&loan->access_lock);
	loan->ended = true;
	sroce_frames_free(sroce_peer_withdraw(&loan->peer));
	mutex_unlock(&loan->access_lock);
}

static void unwind(struct loan *loan, enum stage to)
{
	lockdep_assert_held(&loan->lock);
	end_access(loan);
	for (; loan->stage > to; loan->stage--) {
		const struct peer_memory_client *ops = loan->client->ops;

		if (loan->stage > ACQUIRED && READ_ONCE(loan->taken_back))
			continue;
		if (loan->stage == MAPPED)
			ops->dma_unmap(&loan->table, loan->context,
				       &loan->pdev->dev);
		else if (loan->stage == PINNED)
			ops->put_pages(&loan->table, loan->context);
		else if (ops->release)
			ops->release(loan->context);
	}
}

static void take_back(struct loan *loan)
{
	if (loan->client->unmaps_by_itself) {
		WRITE_ONCE(loan->taken_back, true);
		end_access(loan);
		return;
	}
	/* An older client expects calls from here, and locks to suit that. */
	mutex_lock(&loan->lock);
	unwind(loan, ACQUIRED);
	mutex_unlock(&loan->lock);
}

static int invalidate(void *handle, u64 core_context)
{
	unsigned long id = core_context;
	struct loan *loan = get_loan(&id, id);

	if (!loan)
		return 0;
	if (loan->client == handle)
		take_back(loan);
	kref_put(&loan->kref, free_loan);
	return 0;
}

static void release(struct sroce_pager *pager)
{
	struct loan *loan = container_of(pager, struct loan, peer.pager);

	mutex_lock(&loan->lock);
	unwind(loan, RELEASED);
	mutex_unlock(&loan->lock);
	sroce_peer_destroy(&loan->peer);
	if (loan->id)
		xa_erase(&loans, loan->id);
	pci_dev_put(loan->pdev);
	kref_put(&loan->kref, free_loan);
}

static const struct sroce_pager_ops loan_ops = {
	.kind = "peer",
	.find = sroce_peer_find,
	.fetch = sroce_peer_fetch_nothing,
	.release = release,
};

/* The client's table may be read only until an invalidation returns. */
static int begin_access(struct loan *loan, u32 count, u64 skip, u64 length)
{
	struct sroce_frames *frames = ERR_PTR(-EFAULT);

	mutex_lock(&loan->access_lock);
	if (!loan->ended)
		frames = sroce_frames_from_dma(
			&loan->pdev->dev, loan->table.sgl, count, skip, length);
	if (!IS_ERR(frames))
		sroce_peer_publish(&loan->peer, frames);
	mutex_unlock(&loan->access_lock);
	return PTR_ERR_OR_ZERO(frames);
}

static int map(struct loan *loan, u64 start, u64 length, bool write)
{
	const struct peer_memory_client *ops = loan->client->ops;
	struct device *dev = &loan->pdev->dev;
	unsigned long page_size;
	int count = 0, err;

	lockdep_assert_held(&loan->lock);
	err = ops->get_pages(start, length, 1, !write, &loan->table,
			     loan->context, loan->id);
	if (err)
		return err < 0 ? err : -EIO;
	loan->stage = PINNED;
	err = ops->dma_map(&loan->table, loan->context, dev, 0, &count);
	if (err)
		return err < 0 ? err : -EIO;
	loan->stage = MAPPED;

	/* The list starts where the client's page does. */
	page_size = ops->get_page_size(loan->context);
	if (count <= 0 || !is_power_of_2(page_size))
		return -EIO;
	return begin_access(loan, count, start & (page_size - 1), length);
}

static bool acquire(struct loan *loan, u64 start, u64 length)
{
	struct client *client;

	lockdep_assert_held(&clients_lock);
	list_for_each_entry(client, &clients, node) {
		if (client->ops->acquire(start, length, NULL, NULL,
					 &loan->context) <= 0)
			continue;
		loan->client = client;
		loan->stage = ACQUIRED;
		return true;
	}
	return false;
}

static int borrow(struct loan *loan, u64 start, u64 length, bool write,
		  struct pci_dev *nic)
{
	int err;

	if (!acquire(loan, start, length))
		return -EFAULT;
	loan->pdev = sroce_peer_device(nic);
	if (!loan->pdev)
		return -ENODEV;
	err = xa_alloc_cyclic(&loans, &loan->id, loan, xa_limit_32b, &next_id,
			      GFP_KERNEL_ACCOUNT);
	if (err < 0)
		return err;
	mutex_lock(&loan->lock);
	err = map(loan, start, length, write);
	mutex_unlock(&loan->lock);
	return err;
}

struct sroce_pager *sroce_peer_client_create(u64 start, u64 length, bool write,
					     struct pci_dev *nic)
{
	struct loan *loan = kzalloc(sizeof(*loan), GFP_KERNEL_ACCOUNT);
	struct sroce_pager *pager;
	int err;

	if (!loan)
		return ERR_PTR(-ENOMEM);
	err = sroce_peer_init(&loan->peer, &loan_ops, start, length);
	if (err) {
		kfree(loan);
		return ERR_PTR(err);
	}
	kref_init(&loan->kref);
	mutex_init(&loan->access_lock);
	mutex_init(&loan->lock);

	down_read(&clients_lock);
	pager = sroce_pager_unless(&loan->peer.pager,
				   borrow(loan, start, length, write, nic));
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
		*callback = invalidate;

	down_write(&clients_lock);
	list_add_tail(&client->node, &clients);
	up_write(&clients_lock);
	return client;
}
EXPORT_SYMBOL_GPL(sroce_peer_client_register);

void sroce_peer_client_unregister(void *handle)
{
	struct client *client = handle;
	struct loan *loan;
	unsigned long id;

	down_write(&clients_lock);
	list_del(&client->node);
	up_write(&clients_lock);

	for (id = 0; (loan = get_loan(&id, U32_MAX)); id++) {
		mutex_lock(&loan->lock);
		if (loan->client == client)
			unwind(loan, RELEASED);
		mutex_unlock(&loan->lock);
		kref_put(&loan->kref, free_loan);
	}
	kfree(client);
}
EXPORT_SYMBOL_GPL(sroce_peer_client_unregister);

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Where the RDMA core takes peer-memory clients itself, nvidia-peermem never
 * comes to us, yet NCCL and UCX see it loaded and register GPU addresses. So we
 * make the calls that it would. They give physical addresses, and need no PCI
 * device.
 */

#include <linux/jiffies.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "../peermem/nvidia_p2p.h"
#include "nvidia.h"

struct nvidia_range {
	struct sroce_peer_mem peer;
	/* While it is set, the driver stays loaded. */
	nvidia_put_pages_fn *put_pages;
	struct nvidia_p2p_page_table *table;
	u64 first_page;
};

static void nvidia_release(struct sroce_pager *pager)
{
	struct nvidia_range *range =
		container_of(pager, struct nvidia_range, peer.pager);

	sroce_peer_mem_destroy(&range->peer);
	if (range->table)
		range->put_pages(range->first_page, range->table, 0);
	if (range->put_pages)
		symbol_put(nvidia_p2p_put_pages_persistent);
	kfree(range);
}

static const struct sroce_pager_ops nvidia_ops = {
	.kind = "peer",
	.find = sroce_peer_mem_find,
	.fetch = sroce_peer_mem_fetch_nothing,
	.release = nvidia_release,
};

/*
 * Linux logs each lookup in the proprietary driver, and any user can cause one
 * with a bad address. So after a failure there is none for a second.
 */
static nvidia_put_pages_fn *get_driver(void)
{
	static u64 next_lookup;
	nvidia_put_pages_fn *put_pages;

	if (time_before64(get_jiffies_64(), READ_ONCE(next_lookup)))
		return NULL;
	put_pages = symbol_get(nvidia_p2p_put_pages_persistent);
	if (!put_pages)
		WRITE_ONCE(next_lookup, get_jiffies_64() + HZ);
	return put_pages;
}

static int nvidia_pin(struct nvidia_range *range, u64 length)
{
	struct nvidia_p2p_page_table *table;
	nvidia_get_pages_fn *get_pages;
	int err;

	range->put_pages = get_driver();
	if (!range->put_pages)
		return -EFAULT;
	get_pages = symbol_get(nvidia_p2p_get_pages_persistent);
	if (!get_pages)
		return -EFAULT;
	err = get_pages(range->first_page, length, &table, 0);
	symbol_put(nvidia_p2p_get_pages_persistent);
	if (err)
		return err == -ENOMEM ? err : -EFAULT;

	range->table = table;
	if (NVIDIA_MAJOR(table->version) > NVIDIA_NEWEST_TABLE ||
	    table->page_size_code != NVIDIA_PAGE_SIZE_CODE) {
		pr_info_ratelimited(
			"NVIDIA's page table %#x is unknown: use dma-bufs\n",
			table->version);
		return -EOPNOTSUPP;
	}
	return table->entries < length / NVIDIA_PAGE_SIZE ? -EFAULT : 0;
}

static int nvidia_map(struct nvidia_range *range, u64 skip, u64 length)
{
	struct nvidia_p2p_page **page = range->table->pages;
	struct sroce_frames *frames = sroce_frames_alloc();
	int err = frames ? 0 : -ENOMEM;

	for (; length && !err; page++, skip = 0) {
		u64 part = min_t(u64, length, NVIDIA_PAGE_SIZE - skip);

		err = sroce_frames_add(frames, (*page)->physical_address + skip,
				       part);
		length -= part;
	}
	if (!err)
		err = sroce_frames_map(frames);
	if (err)
		sroce_frames_free(frames);
	else
		sroce_peer_mem_publish(&range->peer, frames);
	return err;
}

struct sroce_pager *sroce_nvidia_create(u64 start, u64 length)
{
	u64 skip = start % NVIDIA_PAGE_SIZE;
	struct nvidia_range *range;
	int err;

	range = kzalloc(sizeof(*range), GFP_KERNEL_ACCOUNT);
	if (!range)
		return ERR_PTR(-ENOMEM);
	err = sroce_peer_mem_init(&range->peer, &nvidia_ops, start, length);
	if (err) {
		kfree(range);
		return ERR_PTR(err);
	}
	range->first_page = start - skip;
	err = nvidia_pin(range, round_up(skip + length, NVIDIA_PAGE_SIZE)) ?:
		      nvidia_map(range, skip, length);
	return sroce_pager_or_error(&range->peer.pager, err);
}

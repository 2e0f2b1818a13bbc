// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Mirrors part of a process's page tables. The core's ib_umem_odp does the
 * same for DMA, but under a mutex, and a runner cannot sleep.
 */

#include <linux/hmm.h>
#include <linux/memcontrol.h>
#include <linux/mmu_notifier.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>
#include <linux/xarray.h>

#include "on_demand.h"

#define PAGES_AT_ONCE 64
#define TAG_WRITABLE 1

struct mirror {
	struct sroce_pager pager;
	struct mmu_interval_notifier notifier;
	unsigned long start, length;
	/* Serialises changes to @pages. Reclaim takes it. */
	struct mutex lock;
	/* Those that are present, as tagged pointers. */
	struct xarray pages;
};

static unsigned long index_of(const struct mirror *mirror, unsigned long addr)
{
	return PFN_DOWN(addr) - PFN_DOWN(mirror->start);
}

static bool is_writable(void *entry)
{
	return xa_pointer_tag(entry) == TAG_WRITABLE;
}

static u32 mirror_find(struct sroce_pager *pager, u64 offset, u32 want,
		       bool write, struct sroce_piece *piece)
{
	struct mirror *mirror = container_of(pager, struct mirror, pager);
	unsigned long addr = mirror->start + offset;
	void *entry = xa_load(&mirror->pages, index_of(mirror, addr));

	if (offset >= mirror->length || !entry ||
	    (write && !is_writable(entry)))
		return 0;
	*piece = sroce_ram(page_address(xa_untag_pointer(entry)) +
			   offset_in_page(addr));
	return min_t(u32, want, PAGE_SIZE - offset_in_page(addr));
}

/* Returns whether any page between these two addresses was present. */
static bool mirror_forget(struct mirror *mirror, unsigned long first,
			  unsigned long last)
{
	bool present = false;
	unsigned long index;
	void *entry;

	lockdep_assert_held(&mirror->lock);
	xa_for_each_range(&mirror->pages, index, entry, index_of(mirror, first),
			  index_of(mirror, last)) {
		struct page *page = xa_untag_pointer(entry);

		/* Our writes go through no page table that would note them. */
		if (is_writable(entry))
			folio_mark_dirty(page_folio(page));
		xa_erase(&mirror->pages, index);
		present = true;
		cond_resched();
	}
	return present;
}

static bool mirror_invalidate(struct mmu_interval_notifier *notifier,
			      const struct mmu_notifier_range *range,
			      unsigned long sequence)
{
	struct mirror *mirror = container_of(notifier, struct mirror, notifier);

	if (!mmu_notifier_range_blockable(range))
		return false;
	mutex_lock(&mirror->lock);
	mmu_interval_set_seq(notifier, sequence);
	if (mirror_forget(mirror,
			  max(range->start, notifier->interval_tree.start),
			  min(range->end - 1, notifier->interval_tree.last)))
		synchronize_rcu_expedited();
	mutex_unlock(&mirror->lock);
	return true;
}

static const struct mmu_interval_notifier_ops notifier_ops = {
	.invalidate = mirror_invalidate,
};

/*
 * Pinning refuses pages that the kernel's own map lacks, such as those of
 * memfd_secret() and of devices. HMM does not.
 */
static bool is_reachable(struct page *page)
{
	u8 byte;

	return !is_pci_p2pdma_page(page) &&
	       !copy_from_kernel_nofault(&byte, page_address(page), 1);
}

/* Stores what HMM has found, unless it is stale. @xas keeps any error. */
static void mirror_try_store(struct mirror *mirror,
			     const struct hmm_range *range,
			     struct xa_state *xas)
{
	const unsigned long *found = range->hmm_pfns;
	unsigned long addr;

	lockdep_assert_held(&mirror->lock);
	if (mmu_interval_read_retry(&mirror->notifier, range->notifier_seq))
		xas_set_err(xas, -EBUSY);
	xas_lock(xas);
	for (addr = range->start; addr < range->end && !xas_error(xas);
	     addr += PAGE_SIZE, found++) {
		struct page *page = hmm_pfn_to_page(*found);
		unsigned long tag = *found & HMM_PFN_WRITE ? TAG_WRITABLE : 0;

		xas_set(xas, index_of(mirror, addr));
		if (!is_reachable(page))
			xas_set_err(xas, -EFAULT);
		else if (!is_writable(xas_load(xas)))
			xas_store(xas, xa_tag_pointer(page, tag));
	}
	xas_unlock(xas);
}

static int mirror_store(struct mirror *mirror, const struct hmm_range *range)
{
	XA_STATE(xas, &mirror->pages, 0);

	/* Waiting for memory may enter reclaim, so it is done unlocked. */
	do {
		mutex_lock(&mirror->lock);
		mirror_try_store(mirror, range, &xas);
		mutex_unlock(&mirror->lock);
	} while (xas_nomem(&xas, GFP_KERNEL));
	return xas_error(&xas);
}

/*
 * Returns -EBUSY if the mapping changed meanwhile. For an implicit region that
 * is any mapping, so mmap_lock keeps a busy allocator away until the end.
 */
static int mirror_try_fetch(struct mirror *mirror, struct hmm_range *range)
{
	struct mm_struct *mm = mirror->notifier.mm;
	int err;

	mmap_read_lock(mm);
	range->notifier_seq = mmu_interval_read_begin(&mirror->notifier);
	err = hmm_range_fault(range) ?: mirror_store(mirror, range);
	mmap_read_unlock(mm);
	return err;
}

static unsigned long retry_deadline(void)
{
	return jiffies + msecs_to_jiffies(HMM_RANGE_DEFAULT_TIMEOUT);
}

static int mirror_fetch(struct sroce_pager *pager, u64 offset, u32 length,
			bool write)
{
	struct mirror *mirror = container_of(pager, struct mirror, pager);
	unsigned long deadline = retry_deadline();
	unsigned long end = PAGE_ALIGN(mirror->start + offset + length);
	unsigned long entries[PAGES_AT_ONCE];
	struct hmm_range range = {
		.notifier = &mirror->notifier,
		.start = (mirror->start + offset) & PAGE_MASK,
		.hmm_pfns = entries,
		.default_flags = HMM_PFN_REQ_FAULT |
				 (write ? HMM_PFN_REQ_WRITE : 0),
	};
	struct mem_cgroup *owner, *previous;
	int err = 0;

	if (offset >= mirror->length || length > mirror->length - offset ||
	    !mmget_not_zero(mirror->notifier.mm))
		return -EFAULT;
	/* Charge new tables to the process, even when a worker faults. */
	owner = get_mem_cgroup_from_mm(mirror->notifier.mm);
	previous = set_active_memcg(owner);
	while (!err && range.start < end) {
		range.end = min(end, range.start + PAGES_AT_ONCE * PAGE_SIZE);
		err = mirror_try_fetch(mirror, &range);
		if (!err) {
			range.start = range.end;
			deadline = retry_deadline();
		} else if (err == -EBUSY && time_before(jiffies, deadline)) {
			err = 0;
		}
		if (fatal_signal_pending(current))
			err = -EINTR;
		cond_resched();
	}
	set_active_memcg(previous);
	mem_cgroup_put(owner);
	/* The last reference would close the process's files, ours too. */
	mmput_async(mirror->notifier.mm);
	return err;
}

static void mirror_release(struct sroce_pager *pager)
{
	struct mirror *mirror = container_of(pager, struct mirror, pager);
	struct interval_tree_node *range = &mirror->notifier.interval_tree;

	mutex_lock(&mirror->lock);
	mirror_forget(mirror, range->start, range->last);
	mutex_unlock(&mirror->lock);
	mmu_interval_notifier_remove(&mirror->notifier);
	/* A store that ran out of memory may have left empty nodes. */
	xa_destroy(&mirror->pages);
	kfree(mirror);
}

static const struct sroce_pager_ops mirror_ops = {
	.kind = "on-demand",
	.find = mirror_find,
	.fetch = mirror_fetch,
	.release = mirror_release,
};

struct sroce_pager *sroce_on_demand_create(u64 start, u64 length)
{
	struct mirror *mirror;
	unsigned long size;
	int err;

	if (sroce_on_demand_is_implicit(start, length))
		length = TASK_SIZE;
	if (!length || start >= TASK_SIZE || length > TASK_SIZE - start)
		return ERR_PTR(-EINVAL);
	size = PAGE_ALIGN(offset_in_page(start) + length);

	mirror = kzalloc(sizeof(*mirror), GFP_KERNEL_ACCOUNT);
	if (!mirror)
		return ERR_PTR(-ENOMEM);
	sroce_pager_init(&mirror->pager, &mirror_ops);
	mutex_init(&mirror->lock);
	mirror->start = start;
	mirror->length = length;
	xa_init_flags(&mirror->pages, XA_FLAGS_ACCOUNT);
	err = mmu_interval_notifier_insert(&mirror->notifier, current->mm,
					   start & PAGE_MASK, size,
					   &notifier_ops);
	if (!err)
		return &mirror->pager;
	kfree(mirror);
	return ERR_PTR(err);
}

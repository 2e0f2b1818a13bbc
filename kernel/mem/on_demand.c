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

#include "alloc.h"
#include "on_demand.h"

#define PAGES_AT_ONCE 64

struct mirror {
	struct sroce_pager pager;
	struct mmu_interval_notifier notifier;
	unsigned long start;
	/* Serialises changes to the table. Reclaim takes it. */
	struct mutex lock;
	unsigned long *table; /* an HMM entry for each page, or 0 */
};

static unsigned long *entry_at(struct mirror *mirror, unsigned long addr)
{
	return &mirror->table[PFN_DOWN(addr) - PFN_DOWN(mirror->start)];
}

static u32 mirror_find(struct sroce_pager *pager, u64 offset, u32 want,
		       bool write, struct sroce_piece *piece)
{
	struct mirror *mirror = container_of(pager, struct mirror, pager);
	unsigned long addr = mirror->start + offset;
	unsigned long entry = READ_ONCE(*entry_at(mirror, addr));

	if (!(entry & (write ? HMM_PFN_WRITE : HMM_PFN_VALID)))
		return 0;
	*piece = sroce_ram(page_address(hmm_pfn_to_page(entry)) +
			   offset_in_page(addr));
	return min_t(u32, want, PAGE_SIZE - offset_in_page(addr));
}

/* Returns whether any of the range was present. */
static bool mirror_forget(struct mirror *mirror, unsigned long from,
			  unsigned long to)
{
	bool present = false;

	lockdep_assert_held(&mirror->lock);
	for (from &= PAGE_MASK; from < to; from += PAGE_SIZE) {
		unsigned long *entry = entry_at(mirror, from);

		cond_resched();
		if (!*entry)
			continue;
		/* Our writes go through no page table that would note them. */
		if (*entry & HMM_PFN_WRITE)
			folio_mark_dirty(page_folio(hmm_pfn_to_page(*entry)));
		WRITE_ONCE(*entry, 0);
		present = true;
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
			  min(range->end, notifier->interval_tree.last + 1)))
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

/* Returns -EBUSY if the mapping changed meanwhile. */
static int mirror_try_fetch(struct mirror *mirror, struct hmm_range *range)
{
	unsigned long i, pages = PFN_DOWN(range->end - range->start);
	unsigned long *entries = entry_at(mirror, range->start);
	struct mm_struct *mm = mirror->notifier.mm;
	int err;

	range->notifier_seq = mmu_interval_read_begin(&mirror->notifier);
	mmap_read_lock(mm);
	err = hmm_range_fault(range);
	mmap_read_unlock(mm);
	if (err)
		return err;

	mutex_lock(&mirror->lock);
	if (mmu_interval_read_retry(&mirror->notifier, range->notifier_seq))
		err = -EBUSY;
	for (i = 0; !err && i < pages; i++) {
		if (!is_reachable(hmm_pfn_to_page(range->hmm_pfns[i])))
			err = -EFAULT;
		else
			WRITE_ONCE(entries[i], entries[i] | range->hmm_pfns[i]);
	}
	mutex_unlock(&mirror->lock);
	return err;
}

static int mirror_fetch(struct sroce_pager *pager, u64 offset, u32 length,
			bool write)
{
	struct mirror *mirror = container_of(pager, struct mirror, pager);
	unsigned long limit =
		jiffies + msecs_to_jiffies(HMM_RANGE_DEFAULT_TIMEOUT);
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

	if (!mmget_not_zero(mirror->notifier.mm))
		return -EFAULT;
	/* Charge new page tables to the process, even when a worker faults. */
	owner = get_mem_cgroup_from_mm(mirror->notifier.mm);
	previous = set_active_memcg(owner);
	while (!err && range.start < end) {
		range.end = min(end, range.start + PAGES_AT_ONCE * PAGE_SIZE);
		err = mirror_try_fetch(mirror, &range);
		if (!err)
			range.start = range.end;
		else if (err == -EBUSY && time_before(jiffies, limit))
			err = 0;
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
	mirror_forget(mirror, range->start, range->last + 1);
	mutex_unlock(&mirror->lock);
	mmu_interval_notifier_remove(&mirror->notifier);
	kvfree(mirror->table);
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
	int err = -ENOMEM;

	if (!length || start >= TASK_SIZE || length > TASK_SIZE - start)
		return ERR_PTR(-EINVAL);
	size = PAGE_ALIGN(offset_in_page(start) + length);

	mirror = kzalloc(sizeof(*mirror), GFP_KERNEL_ACCOUNT);
	if (!mirror)
		return ERR_PTR(-ENOMEM);
	sroce_pager_init(&mirror->pager, &mirror_ops);
	mutex_init(&mirror->lock);
	mirror->start = start;
	mirror->table =
		sroce_alloc_array(PFN_DOWN(size), sizeof(*mirror->table));
	if (mirror->table)
		err = mmu_interval_notifier_insert(&mirror->notifier,
						   current->mm,
						   start & PAGE_MASK, size,
						   &notifier_ops);
	if (!err)
		return &mirror->pager;
	kvfree(mirror->table);
	kfree(mirror);
	return ERR_PTR(err);
}

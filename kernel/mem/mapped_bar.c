// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Part of a PCI BAR that a process has mapped. Nothing can pin it, so any
 * change to the mapping ends our access, for good.
 */

#include <linux/mm.h>
#include <linux/mmu_notifier.h>

#include "../compat/pfnmap.h"
#include "mapped_bar.h"

struct mapped_bar {
	struct sroce_peer_mem peer;
	struct mmu_interval_notifier notifier;
	bool watching;
	/* Serialises publishing and withdrawing. Reclaim may take it. */
	struct mutex lock;
	struct sroce_frames *frames; /* kept until the end, even if withdrawn */
};

static bool bar_invalidate(struct mmu_interval_notifier *notifier,
			   const struct mmu_notifier_range *range,
			   unsigned long sequence)
{
	struct mapped_bar *bar =
		container_of(notifier, struct mapped_bar, notifier);

	if (!mmu_notifier_range_blockable(range))
		return false;
	mutex_lock(&bar->lock);
	mmu_interval_set_seq(notifier, sequence);
	/* A soft-dirty event covers the whole process, but unmaps nothing. */
	if (range->event != MMU_NOTIFY_SOFT_DIRTY)
		sroce_peer_mem_withdraw(&bar->peer);
	mutex_unlock(&bar->lock);
	return true;
}

static const struct mmu_interval_notifier_ops notifier_ops = {
	.invalidate = bar_invalidate,
};

static void bar_release(struct sroce_pager *pager)
{
	struct mapped_bar *bar =
		container_of(pager, struct mapped_bar, peer.pager);

	mutex_lock(&bar->lock);
	sroce_peer_mem_withdraw(&bar->peer);
	mutex_unlock(&bar->lock);
	if (bar->watching)
		mmu_interval_notifier_remove(&bar->notifier);
	sroce_frames_free(bar->frames);
	sroce_peer_mem_destroy(&bar->peer);
	kfree(bar);
}

static const struct sroce_pager_ops mapped_bar_ops = {
	.kind = "bar",
	.find = sroce_peer_mem_find,
	.fetch = sroce_peer_mem_fetch_nothing,
	.release = bar_release,
};

static int bar_follow_pfn(unsigned long addr, bool write, phys_addr_t *phys)
{
	struct follow_pfnmap_args args = {
		.vma = vma_lookup(current->mm, addr),
		.address = addr,
	};
	bool allowed;

	if (!args.vma || !(args.vma->vm_flags & VM_PFNMAP) ||
	    !(args.vma->vm_flags & VM_READ))
		return -EFAULT;
	if (follow_pfnmap_start(&args))
		return -EAGAIN;
	*phys = PFN_PHYS(args.pfn) + offset_in_page(addr);
	allowed = args.writable || !write;
	follow_pfnmap_end(&args);
	return allowed ? 0 : -EAGAIN;
}

static int bar_add_page(struct sroce_frames *frames, unsigned long addr,
			u64 length, bool write)
{
	phys_addr_t phys;
	int err = bar_follow_pfn(addr, write, &phys);

	/* Some drivers fill their mappings on the first access. */
	if (err == -EAGAIN &&
	    !fixup_user_fault(current->mm, addr, write ? FAULT_FLAG_WRITE : 0,
			      NULL))
		err = bar_follow_pfn(addr, write, &phys);
	return err ? -EFAULT : sroce_frames_add(frames, phys, length);
}

static int bar_find_frames(struct sroce_frames *frames, unsigned long addr,
			   u64 length, bool write)
{
	int err = 0;

	mmap_read_lock(current->mm);
	while (length && !err) {
		u64 part = min_t(u64, length, PAGE_SIZE - offset_in_page(addr));

		err = bar_add_page(frames, addr, part, write);
		addr += part;
		length -= part;
	}
	mmap_read_unlock(current->mm);
	/* Only BARs: RAM that could not be pinned must not get in this way. */
	return err ?: sroce_frames_map(frames) ?: frames->io ? 0 : -EFAULT;
}

static int bar_watch_mapping(struct mapped_bar *bar, u64 start, u64 length,
			     bool write)
{
	unsigned long sequence;
	int err;

	bar->frames = sroce_frames_alloc();
	if (!bar->frames)
		return -ENOMEM;
	err = mmu_interval_notifier_insert(&bar->notifier, current->mm,
					   start & PAGE_MASK,
					   bar->peer.pages * PAGE_SIZE,
					   &notifier_ops);
	if (err)
		return err;
	bar->watching = true;

	sequence = mmu_interval_read_begin(&bar->notifier);
	err = bar_find_frames(bar->frames, start, length, write);
	if (err)
		return err;
	mutex_lock(&bar->lock);
	if (mmu_interval_read_retry(&bar->notifier, sequence))
		err = -EFAULT;
	else
		sroce_peer_mem_publish(&bar->peer, bar->frames);
	mutex_unlock(&bar->lock);
	return err;
}

struct sroce_pager *sroce_mapped_bar_create(u64 start, u64 length, bool write)
{
	struct mapped_bar *bar;
	int err;

	if (start >= TASK_SIZE || length > TASK_SIZE - start)
		return ERR_PTR(-EFAULT);
	bar = kzalloc(sizeof(*bar), GFP_KERNEL_ACCOUNT);
	if (!bar)
		return ERR_PTR(-ENOMEM);
	err = sroce_peer_mem_init(&bar->peer, &mapped_bar_ops, start, length);
	if (err) {
		kfree(bar);
		return ERR_PTR(err);
	}
	mutex_init(&bar->lock);
	return sroce_pager_or_error(
		&bar->peer.pager, bar_watch_mapping(bar, start, length, write));
}

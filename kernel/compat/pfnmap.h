/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* follow_pfnmap_start() and _end(), from the call that they replaced. */
#ifndef SROCE_COMPAT_PFNMAP_H
#define SROCE_COMPAT_PFNMAP_H

#include <linux/mm.h>

#include "sroce-probes.h"

#ifndef SROCE_HAVE_FOLLOW_PFNMAP
struct follow_pfnmap_args {
	struct vm_area_struct *vma;
	unsigned long address;
	spinlock_t *lock; /* of the page table */
	pte_t *entry;
	unsigned long pfn;
	bool writable;
};

static inline int follow_pfnmap_start(struct follow_pfnmap_args *args)
{
#ifdef SROCE_HAVE_FOLLOW_PTE_IN_VMA
	struct vm_area_struct *where = args->vma;
#else
	struct mm_struct *where = args->vma->vm_mm;
#endif
	int err = follow_pte(where, args->address, &args->entry, &args->lock);

	if (err)
		return err;
	args->pfn = pte_pfn(ptep_get(args->entry));
	args->writable = pte_write(ptep_get(args->entry));
	return 0;
}

static inline void follow_pfnmap_end(struct follow_pfnmap_args *args)
{
	pte_unmap_unlock(args->entry, args->lock);
}
#endif

#endif

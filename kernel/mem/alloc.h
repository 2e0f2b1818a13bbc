/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Memory whose size a process chooses. */
#ifndef SROCE_MEM_ALLOC_H
#define SROCE_MEM_ALLOC_H

#include <linux/slab.h>
#include <linux/vmalloc.h>

/* Past its memory cgroup's limit, the process gets an error and is not killed. */
#define SROCE_GFP_SIZED \
	(GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/* Contiguous only virtually. Free it with vfree(). */
void *sroce_alloc_pages(size_t size);

/* Free it with kvfree(). */
static inline void *sroce_alloc_array(size_t count, size_t each)
{
	size_t size = size_mul(count, each);

	/* With these flags, kvmalloc() would reclaim hard for a large block. */
	if (size > PAGE_SIZE << PAGE_ALLOC_COSTLY_ORDER)
		return sroce_alloc_pages(size);
	return kvmalloc(size, SROCE_GFP_SIZED);
}

#endif

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Large blocks, which leave nothing charged behind them when they fail. */

#include <linux/mm.h>
#include <linux/sched/signal.h>

#include "alloc.h"

/*
 * A __vmalloc() that fails may leave its pages for a worker to free. Until then
 * the cgroup is full, and the process's next allocation gets it killed.
 */
void *sroce_alloc_pages(size_t size)
{
	size_t count = size / PAGE_SIZE + !PAGE_ALIGNED(size), made;
	struct page **pages;
	void *memory = NULL;

	if (count > totalram_pages())
		return NULL;
	pages = kvcalloc(count, sizeof(*pages), SROCE_GFP_SIZED);
	if (!pages)
		return NULL;
	for (made = 0; made < count && !fatal_signal_pending(current); made++) {
		pages[made] = alloc_page(SROCE_GFP_SIZED);
		if (!pages[made])
			break;
		cond_resched();
	}
	if (made == count)
		memory = vmap(pages, count, VM_MAP | VM_MAP_PUT_PAGES,
			      PAGE_KERNEL);
	if (memory)
		return memory;

	while (made--)
		__free_page(pages[made]);
	kvfree(pages);
	return NULL;
}

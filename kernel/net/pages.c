// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Distribution kernels zero every page they allocate, which costs as much as
 * our copy. So each CPU keeps a few, and reuses one as soon as no skb refers
 * to it. Only bytes written for a packet are ever sent.
 */

#include <linux/mm.h>
#include <linux/percpu.h>
#include <linux/sizes.h>

#include "../wire/packet.h"
#include "pages.h"

#define KEPT_PAGES 32

struct page_cache {
	struct page *kept[KEPT_PAGES];
	struct page *filling; /* one of them */
	u32 used;
	u32 size;
	u32 victim;
};

static DEFINE_PER_CPU(struct page_cache, page_cache);

static struct page *allocate(void)
{
	gfp_t gfp = GFP_ATOMIC | __GFP_COMP | __GFP_NOWARN | __GFP_NOMEMALLOC;

	return alloc_pages(gfp, get_order(SZ_32K)) ?:
		       alloc_pages(gfp, get_order(SROCE_MAX_PACKET_LEN));
}

/* The first idle page is the likeliest to be in the CPU's cache. */
static struct page *idle_page(struct page_cache *cache)
{
	struct page *page;
	u32 i;

	for (i = 0; i < KEPT_PAGES && cache->kept[i]; i++)
		if (page_ref_count(cache->kept[i]) == 1)
			return cache->kept[i];

	page = allocate();
	if (!page)
		return NULL;
	if (i == KEPT_PAGES) {
		i = cache->victim++ % KEPT_PAGES;
		put_page(cache->kept[i]);
	}
	cache->kept[i] = page;
	return page;
}

void *sroce_pages_reserve(u32 len, struct page **page)
{
	struct page_cache *cache = this_cpu_ptr(&page_cache);

	lockdep_assert_in_softirq();
	if (cache->used + len > cache->size) {
		struct page *idle = idle_page(cache);

		if (!idle)
			return NULL;
		cache->filling = idle;
		cache->size = page_size(idle);
		cache->used = 0;
	}
	*page = cache->filling;
	cache->used += len;
	return page_address(*page) + cache->used - len;
}

void sroce_pages_exit(void)
{
	int cpu, i;

	for_each_possible_cpu(cpu) {
		struct page_cache *cache = per_cpu_ptr(&page_cache, cpu);

		for (i = 0; i < KEPT_PAGES && cache->kept[i]; i++)
			put_page(cache->kept[i]);
	}
}

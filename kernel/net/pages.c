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
	struct sroce_page_frag frag; /* in one of them */
	u32 victim;
};

static DEFINE_PER_CPU(struct page_cache, page_cache);

static struct page *alloc_tx_page(void)
{
	gfp_t gfp = GFP_ATOMIC | __GFP_COMP | __GFP_NOWARN | __GFP_NOMEMALLOC;

	return alloc_pages(gfp, get_order(SZ_32K)) ?:
		       alloc_pages(gfp, get_order(SROCE_MAX_PACKET_LEN));
}

/* The first idle page is the likeliest to be in the CPU's cache. */
static struct page *find_idle_page(struct page_cache *cache)
{
	struct page *page;
	u32 i;

	for (i = 0; i < KEPT_PAGES && cache->kept[i]; i++)
		if (page_ref_count(cache->kept[i]) == 1)
			return cache->kept[i];

	page = alloc_tx_page();
	if (!page)
		return NULL;
	if (i == KEPT_PAGES) {
		i = cache->victim++ % KEPT_PAGES;
		put_page(cache->kept[i]);
	}
	cache->kept[i] = page;
	return page;
}

struct sroce_page_frag *sroce_pages_get_frag(u32 len)
{
	struct page_cache *cache = this_cpu_ptr(&page_cache);
	struct sroce_page_frag *frag = &cache->frag;

	lockdep_assert_in_softirq();
	if (frag->end - frag->start < len) {
		struct page *idle = find_idle_page(cache);

		if (!idle)
			return NULL;
		frag->page = idle;
		frag->start = page_address(idle);
		frag->end = frag->start + page_size(idle);
	}
	return frag;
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

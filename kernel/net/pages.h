/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The pages in which outgoing packets are built. Softirqs must be off. */
#ifndef SROCE_NET_PAGES_H
#define SROCE_NET_PAGES_H

#include <linux/mm_types.h>

/* The unused end of a page. */
struct sroce_page_frag {
	struct page *page;
	u8 *start;
	u8 *end;
};

/*
 * This CPU's fragment, with at least @len bytes, or NULL. To keep some of it,
 * move its start and take a reference to its page, before calling again.
 */
struct sroce_page_frag *sroce_pages_get_frag(u32 len);
void sroce_pages_exit(void);

#endif

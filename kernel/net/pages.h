/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The pages in which outgoing packets are built. Softirqs must be off. */
#ifndef SROCE_NET_PAGES_H
#define SROCE_NET_PAGES_H

#include <linux/mm_types.h>

/* What is left of a page. */
struct sroce_room {
	struct page *page;
	u8 *start;
	u8 *end;
};

/*
 * This CPU's room, with at least @len bytes, or NULL. To keep some of it, move
 * its start and take a reference to its page, before calling again.
 */
struct sroce_room *sroce_pages_room(u32 len);
void sroce_pages_exit(void);

#endif

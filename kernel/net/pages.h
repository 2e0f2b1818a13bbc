/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The pages in which outgoing packets are built. Softirqs must be off. */
#ifndef SROCE_NET_PAGES_H
#define SROCE_NET_PAGES_H

#include <linux/mm_types.h>

/*
 * Room for one packet, or NULL. The caller takes a reference to *@page, before
 * it calls again, if it keeps the room.
 */
void *sroce_pages_reserve(u32 len, struct page **page);
void sroce_pages_exit(void);

#endif

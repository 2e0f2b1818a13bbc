/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The part of NVIDIA's kernel interface that pins GPU memory. Names and layouts
 * are the driver's. Its structures go on after the fields that are here.
 */
#ifndef SROCE_PEERMEM_NVIDIA_P2P_H
#define SROCE_PEERMEM_NVIDIA_P2P_H

#include <linux/sizes.h>
#include <linux/types.h>

#define NVIDIA_PAGE_SIZE SZ_64K
#define NVIDIA_PAGE_SIZE_CODE 1

/* A table's major versions up to this one start alike. */
#define NVIDIA_NEWEST_TABLE 2
#define NVIDIA_MAJOR(version) ((version) >> 16)

struct nvidia_p2p_page {
	u64 physical_address;
};

struct nvidia_p2p_page_table {
	u32 version;
	u32 page_size_code;
	struct nvidia_p2p_page **pages;
	u32 entries;
};

/* The range is whole pages, which stay until they are put, even if freed. */
typedef int nvidia_get_pages_fn(u64 address, u64 length,
				struct nvidia_p2p_page_table **table,
				u32 flags);
typedef int nvidia_put_pages_fn(u64 address,
				struct nvidia_p2p_page_table *table, u32 flags);

nvidia_get_pages_fn nvidia_p2p_get_pages_persistent;
nvidia_put_pages_fn nvidia_p2p_put_pages_persistent;

#endif

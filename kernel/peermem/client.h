/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The peer-memory client interface, as nvidia-peermem and its like are built
 * against it. Names and layouts are theirs, and cannot change.
 */
#ifndef SROCE_PEERMEM_CLIENT_H
#define SROCE_PEERMEM_CLIENT_H

#include <linux/scatterlist.h>

#define IB_PEER_MEMORY_NAME_MAX 64
#define IB_PEER_MEMORY_VER_MAX 16

/* These are called in the order acquire, get_pages, dma_map, and back. */
struct peer_memory_client {
	char name[IB_PEER_MEMORY_NAME_MAX];
	/* A last byte that is not zero says that this is in a ..._ex. */
	char version[IB_PEER_MEMORY_VER_MAX];
	/* Returns 1 if the range is the client's. */
	int (*acquire)(unsigned long addr, size_t size, void *unused_data,
		       char *unused_name, void **context);
	/* @core_context is what the client invalidates the range by. */
	int (*get_pages)(unsigned long addr, size_t size, int write, int force,
			 struct sg_table *table, void *context,
			 u64 core_context);
	int (*dma_map)(struct sg_table *table, void *context,
		       struct device *dev, int sync, int *count);
	int (*dma_unmap)(struct sg_table *table, void *context,
			 struct device *dev);
	void (*put_pages)(struct sg_table *table, void *context);
	unsigned long (*get_page_size)(void *context);
	void (*release)(void *context);
};

enum {
	/* After an invalidation, the client needs no dma_unmap or put_pages. */
	PEER_MEM_INVALIDATE_UNMAPS = 1 << 0,
};

struct peer_memory_client_ex {
	struct peer_memory_client client;
	size_t ex_size;
	u32 flags;
};

/* May sleep. When it returns, the range is no longer touched. */
typedef int (*invalidate_peer_memory)(void *handle, u64 core_context);

#endif

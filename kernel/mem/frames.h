/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Makes memory that is known by its physical or DMA addresses reachable by the
 * CPU. It is all RAM, or all in PCI BARs.
 */
#ifndef SROCE_MEM_FRAMES_H
#define SROCE_MEM_FRAMES_H

#include <linux/ioport.h>

#include "extents.h"

struct device;
struct scatterlist;

struct sroce_frames {
	struct sroce_extents extents; /* physical until they are mapped */
	u32 mapped; /* how many of them have been */
	bool io;
	bool vectors; /* SSE may read and write all of it */
	bool streams; /* streaming loads may read all of it */
	struct resource bar; /* a copy of the last one that was looked up */
};

struct sroce_frames *sroce_frames_alloc(void);
/* Also takes NULL, and frames that are half built. */
void sroce_frames_free(struct sroce_frames *frames);

int sroce_frames_add(struct sroce_frames *frames, phys_addr_t phys, u64 length);
/* Ends the adding. Fails with -EFAULT for what is neither RAM nor a BAR. */
int sroce_frames_map(struct sroce_frames *frames);

/* Part of a list that has been mapped for DMA by @dev, ready for use. */
struct sroce_frames *sroce_frames_from_dma(struct device *dev,
					   struct scatterlist *list, u32 count,
					   u64 skip, u64 length);

#endif

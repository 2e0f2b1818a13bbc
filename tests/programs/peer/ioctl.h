/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* How programs use the mock GPU. Each open file has one buffer. */
#ifndef MOCK_GPU_IOCTL_H
#define MOCK_GPU_IOCTL_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define GPU_NAME "sroce-mock-gpu"
#define GPU_BAR 2
#define GPU_BAR_FILE "/sys/class/misc/" GPU_NAME "/device/resource2_wc"
#define GPU_CHUNK 0x10000UL
#define GPU_MAX_CHUNKS 128
/* What the BAR holds wherever nobody may write. */
#define GPU_POISON 0x6b

/* Its dma-buf never moves, and has no pin operation: NVIDIA's is such. */
#define GPU_STATIC 1
/* It is revoked while the peer-memory client is mapping it. */
#define GPU_FLEETING 2
/* Its scatterlists lack their last entry. */
#define GPU_SHORT 4
/* Like amdgpu on a desktop, it allows peer-to-peer access to no other device. */
#define GPU_ISOLATED 8

struct gpu_allocation {
	__u64 address; /* what the peer-memory client knows it by */
	__u32 chunks;
	__u32 flags;
};

/* Where in the BAR each of its chunks is, in chunks. */
struct gpu_layout {
	__u16 chunk[GPU_MAX_CHUNKS];
};

/* Whole pages of a buffer, in bytes. */
struct gpu_range {
	__u64 offset;
	__u64 length;
};

#define GPU_ALLOCATE _IOW('g', 0, struct gpu_allocation)
#define GPU_LAYOUT _IOR('g', 1, struct gpu_layout)
/* Returns a dma-buf. A buffer has one at a time. */
#define GPU_EXPORT _IO('g', 2)
/* To other chunks, with its contents. EBUSY if its dma-buf is pinned. */
#define GPU_MOVE _IO('g', 3)
/* Ends all access for good, and poisons it. */
#define GPU_REVOKE _IO('g', 4)
/* Returns one more dma-buf of a GPU_STATIC buffer. */
#define GPU_EXPORT_RANGE _IOW('g', 5, struct gpu_range)

#endif

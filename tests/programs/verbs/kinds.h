/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What a host's memory can be made of. Whatever the kind, the case sees it at
 * memory->bytes, through a mapping that the RDMA device knows nothing about.
 */
#ifndef KINDS_H
#define KINDS_H

#include "../peer/ioctl.h"
#include "harness.h"

/* A part of a host's memory, and the address that work requests use for it. */
struct span {
	size_t offset;
	size_t length;
	__u64 iova;
};

struct memory_kind {
	const char *name;
	bool io; /* it is in a BAR */
	void (*create)(struct memory *memory);
	struct ibv_mr *(*try_register)(struct memory *memory, struct ibv_pd *pd,
				       struct span span, int access);
	/* Takes it from the device, and fills it with GPU_POISON. */
	void (*revoke)(struct memory *memory);
	void (*destroy)(struct memory *memory);
};

/* memory.c */

extern const struct memory_kind ram_kind;

const struct memory_kind *kind_named(const char *name);
struct ibv_mr *memory_try_register(struct ibv_pd *pd, __u64 address,
				   size_t length, int access);

/* mock_gpu.c */

/* dma-bufs: one that can move, and one whose exporter knows nothing of that. */
extern const struct memory_kind dmabuf_kind, static_kind;
/* Addresses that the peer-memory client claims, and a mapping of the BAR. */
extern const struct memory_kind claimed_kind, mapped_kind;

struct gpu_layout gpu_layout(const struct memory *memory);
void gpu_map(const struct memory *memory, __u8 *address);
bool gpu_try_move(struct memory *memory);

/* exporters.c: dma-bufs that Linux itself exports */

extern const struct memory_kind udmabuf_kind, heap_kind, vfio_kind;

int open_or_fail(const char *path);
struct ibv_mr *dmabuf_register(struct memory *memory, struct ibv_pd *pd,
			       struct span span, int access);
void vfio_reset(void);
void vfio_set_decoding(bool on);

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Copies to and from a device's memory on x86-64, with the vector unit claimed. */
#ifndef SROCE_MEM_IO_X86_H
#define SROCE_MEM_IO_X86_H

#include <linux/types.h>

/* What the CPU combines into one write, or fetches for a streaming load. */
#define SROCE_IO_LINE 64

/* These take any alignment and length, and access each byte once. */
void sroce_io_read_sse(void *dst, const void __iomem *src, u32 len);
/* It needs SSE4.1. */
void sroce_io_stream(void *dst, const void __iomem *src, u32 len);
/* The caller adds the wmb(), here and below. */
void sroce_io_write_sse(void __iomem *dst, const void *src, u32 len);

/*
 * Writes only the first line of each SROCE_ASCENDING_BLOCK. @dst starts a line,
 * and @len is a number of whole blocks, in bytes.
 */
void sroce_io_write_column_sse(void __iomem *dst, const void *src, u32 len);

#endif

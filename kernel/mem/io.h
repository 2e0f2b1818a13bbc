/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Copies between pieces of which one or both are a device's memory. */
#ifndef SROCE_MEM_IO_H
#define SROCE_MEM_IO_H

#include "../wire/crc.h"
#include "extents.h"

/* What is written to a device has left the CPU when this returns. */
void sroce_piece_copy(enum sroce_crc_engine engine, struct sroce_piece to,
		      struct sroce_piece from, u32 len);

/* For x86 with SSE4.1, with the vector unit claimed. */
void sroce_io_stream(void *dst, const void __iomem *src, u32 len);

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Copies between pieces of which one or both are a device's memory. */
#ifndef SROCE_MEM_IO_H
#define SROCE_MEM_IO_H

#include "../wire/crc.h"
#include "../wire/opcode.h"
#include "extents.h"

struct pci_dev;
struct resource;

/*
 * What is written to a device has left the CPU when this returns. It returns
 * whether it read one with streaming loads.
 */
bool sroce_piece_copy(enum sroce_crc_engine engine, struct sroce_piece to,
		      struct sroce_piece from, u32 len);

/*
 * Returns what the word held. It is atomic with respect to every other such
 * call on this host, but not to what the device itself does.
 */
u64 sroce_io_atomic(void __iomem *word, enum sroce_operation operation,
		    u64 compare, u64 operand);

/* Whether SSE's ordinary loads and stores are safe on this BAR. */
bool sroce_io_can_use_vectors(const struct resource *bar);
/* Whether streaming loads are safe on this BAR. */
bool sroce_io_can_stream(const struct pci_dev *pdev,
			 const struct resource *bar);

#endif

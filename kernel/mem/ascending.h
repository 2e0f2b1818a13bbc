/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The order in which a WRITE's bytes become visible. Programs poll on a flag
 * in the payload, and then read the bytes before it: NCCL has one in the middle
 * of a short message, and its LL128 protocol one at the end of each block.
 * memcpy() promises no order, and on some CPUs it does copy backwards.
 */
#ifndef SROCE_MEM_ASCENDING_H
#define SROCE_MEM_ASCENDING_H

#include "../wire/crc.h"

/* A copy of at most this many bytes ascends from its first byte to its last. */
#define SROCE_ASCENDING_LEN 512
/* A longer one ascends within each aligned block of this size. */
#define SROCE_ASCENDING_BLOCK 128

/*
 * Stores each byte once, after everything that was stored before the call. An
 * aligned word, or half of one, is stored whole.
 */
void sroce_copy_ascending(enum sroce_crc_engine engine, void *dst,
			  const void *src, u32 len);
/* The same, and the last word is stored after all the rest. */
void sroce_copy_to_end(enum sroce_crc_engine engine, void *dst, const void *src,
		       u32 len);

#endif

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Copies into RAM in an order that a reader on another CPU can rely on. */

#include <linux/align.h>
#include <linux/math.h>
#include <linux/minmax.h>
#include <linux/sizes.h>
#include <linux/unaligned.h>
#include <asm/barrier.h>

#include "ascending.h"

#define BLOCK SROCE_ASCENDING_BLOCK
#define WORD sizeof(long)

#define move_in_order(type, dst, src)                                   \
	/* Pairs with the barrier of a program that polls on a flag. */ \
	smp_store_release((type *)(dst), get_unaligned((const type *)(src)))

static void copy_within_word(void *dst, const void *src, u32 len)
{
	u32 n;

	for (; len; dst += n, src += n, len -= n) {
		n = len >= 4 && IS_ALIGNED((uintptr_t)dst, 4) ? 4 : 1;
		if (n == 4)
			move_in_order(u32, dst, src);
		else
			move_in_order(u8, dst, src);
	}
}

static void copy_words(void *dst, const void *src, u32 len)
{
	size_t at = min_t(u32, -(uintptr_t)dst % WORD, len);
	size_t end = at + round_down(len - at, WORD);

	if (at)
		copy_within_word(dst, src, at);
#pragma GCC unroll 4
	for (; at < end; at += WORD)
		move_in_order(long, dst + at, src + at);
	if (end < len)
		copy_within_word(dst + end, src + end, len - end);
}

/*
 * Where stores are weakly ordered, a release for each word is slow. So the
 * first word of every block goes first, then the second of every block, and so
 * on, with one barrier for each such column.
 */
static void copy_columns(void *dst, const void *src, u32 len)
{
	u32 column, at;

	for (column = 0; column < BLOCK; column += WORD) {
		/* Pairs with the barrier of a program that polls on a flag. */
		smp_wmb();
		for (at = column; at < len; at += BLOCK)
			WRITE_ONCE(*(long *)(dst + at),
				   get_unaligned((const long *)(src + at)));
	}
}

#ifdef CONFIG_X86_64
#define MOVE_32(offset)                       \
	"vmovdqu " #offset "(%1), %%ymm0\n\t" \
	"vmovdqa %%xmm0, " #offset "(%0)\n\t" \
	"vextractf128 $1, %%ymm0, 16 + " #offset "(%0)\n\t"

/*
 * x86 keeps stores in order, except those within one instruction. That rules
 * out "rep movsb", and stores of over 16 bytes, which a CPU may split.
 */
static bool copy_vectors(enum sroce_crc_engine engine, void *dst,
			 const void *src, u32 len)
{
	const void *end = src + len;

	if (engine < SROCE_CRC_AVX)
		return false;
#pragma GCC unroll 4
	for (; src < end; dst += BLOCK, src += BLOCK)
		asm volatile(MOVE_32(0) MOVE_32(32) MOVE_32(64) MOVE_32(96)
			     :
			     : "r"(dst), "r"(src)
			     : "memory");
	asm volatile("vzeroupper");
	return true;
}
#else
static bool copy_vectors(enum sroce_crc_engine engine, void *dst,
			 const void *src, u32 len)
{
	return false;
}
#endif

static void copy_blocks(enum sroce_crc_engine engine, void *dst,
			const void *src, u32 len)
{
	u32 at;

	if (copy_vectors(engine, dst, src, len))
		return;
	/* So much stays in the first-level cache from one column to the next. */
	for (at = 0; at < len; at += SZ_4K)
		copy_columns(dst + at, src + at, min_t(u32, len - at, SZ_4K));
}

void sroce_copy_ascending(enum sroce_crc_engine engine, void *dst,
			  const void *src, u32 len)
{
	u32 done = 0;

	if (len > SROCE_ASCENDING_LEN) {
		u32 head = -(uintptr_t)dst % BLOCK;

		done = head + round_down(len - head, BLOCK);
		if (head)
			copy_words(dst, src, head);
		copy_blocks(engine, dst + head, src + head, done - head);
	}
	if (done < len)
		copy_words(dst + done, src + done, len - done);
}

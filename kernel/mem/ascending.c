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
#define STEP (8 * WORD)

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

static noinline void copy_any_words(void *dst, const void *src, u32 len)
{
	size_t at = min_t(u32, -(uintptr_t)dst % WORD, len);

	copy_within_word(dst, src, at);
#pragma GCC unroll 4
	for (; at + WORD <= len; at += WORD)
		move_in_order(long, dst + at, src + at);
	copy_within_word(dst + at, src + at, len - at);
}

/* Most short copies are of aligned words, and many of them. */
static __always_inline void copy_words(void *dst, const void *src, u32 len)
{
	size_t at;

	if (IS_ALIGNED((uintptr_t)dst, WORD)) {
		for (; len >= STEP; dst += STEP, src += STEP, len -= STEP) {
#pragma GCC unroll 8
			for (at = 0; at < STEP; at += WORD)
				move_in_order(long, dst + at, src + at);
		}
	}
	if (len)
		copy_any_words(dst, src, len);
}

/*
 * Where stores are weakly ordered, a release for each word is slow. So the
 * first word of every block goes first, then the second of every block, and so
 * on, with one barrier for each such column.
 */
static noinline void copy_columns(void *dst, const void *src, u32 len)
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
#define MOVE_BLOCK(at) \
	MOVE_32(at) MOVE_32(at + 32) MOVE_32(at + 64) MOVE_32(at + 96)
#define MOVE_4_BLOCKS \
	MOVE_BLOCK(0) MOVE_BLOCK(128) MOVE_BLOCK(256) MOVE_BLOCK(384)

/*
 * x86 keeps stores in order, except those within one instruction. That rules
 * out "rep movsb", and stores of over 16 bytes, which a CPU may split.
 */
static __always_inline bool copy_vectors(enum sroce_crc_engine engine,
					 void *dst, const void *src, u32 len)
{
	const void *end = src + len;

	if (engine < SROCE_CRC_AVX)
		return false;
	for (; (end - src) & (4 * BLOCK - 1); dst += BLOCK, src += BLOCK)
		asm volatile(MOVE_BLOCK(0) : : "r"(dst), "r"(src) : "memory");
	for (; src != end; dst += 4 * BLOCK, src += 4 * BLOCK)
		asm volatile(MOVE_4_BLOCKS : : "r"(dst), "r"(src) : "memory");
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

static noinline void copy_long(enum sroce_crc_engine engine, void *dst,
			       const void *src, u32 len)
{
	u32 at = -(uintptr_t)dst % BLOCK;
	u32 end = at + round_down(len - at, BLOCK);

	copy_words(dst, src, at);
	if (!copy_vectors(engine, dst + at, src + at, end - at)) {
		/* So much stays in the first-level cache between columns. */
		for (; at < end; at += SZ_4K)
			copy_columns(dst + at, src + at,
				     min_t(u32, end - at, SZ_4K));
	}
	copy_words(dst + end, src + end, len - end);
}

void sroce_copy_ascending(enum sroce_crc_engine engine, void *dst,
			  const void *src, u32 len)
{
	if (len <= SROCE_ASCENDING_LEN)
		copy_words(dst, src, len);
	else if (!IS_ALIGNED((uintptr_t)dst | len, BLOCK) ||
		 !copy_vectors(engine, dst, src, len))
		copy_long(engine, dst, src, len);
}

static noinline void copy_long_to_end(enum sroce_crc_engine engine, void *dst,
				      const void *src, u32 len)
{
	u32 tail = ((uintptr_t)dst + len - 1) % BLOCK + 1;

	sroce_copy_ascending(engine, dst, src, len - tail);
	copy_words(dst + len - tail, src + len - tail, tail);
}

void sroce_copy_to_end(enum sroce_crc_engine engine, void *dst, const void *src,
		       u32 len)
{
	if (len <= SROCE_ASCENDING_LEN)
		copy_words(dst, src, len);
	else
		copy_long_to_end(engine, dst, src, len);
}

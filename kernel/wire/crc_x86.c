// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * CRC-32 by carry-less multiplication.
 *
 * Multiplying a 16-byte block by x^n modulo the polynomial moves it n bits
 * towards the end of the message without changing the CRC. So each block is
 * folded onto a later one until one is left, and that is reduced to 32 bits.
 * One body serves both narrow engines, and another both wide ones.
 */

#include <linux/compiler.h>

#include "crc_x86.h"

#define __sse __attribute__((target("ssse3,pclmul")))
#define __avx __attribute__((target("avx,pclmul")))

#define BLOCK 16
/* Independent chains of multiplications, to hide their latency. */
#define LANES 8

typedef long long block_t __attribute__((vector_size(BLOCK)));
typedef unsigned int words_t __attribute__((vector_size(BLOCK)));
typedef char bytes_t __attribute__((vector_size(BLOCK)));
typedef signed char signs_t __attribute__((vector_size(BLOCK)));

struct unaligned_block {
	block_t value;
} __packed;

#define load(p) (((const struct unaligned_block *)(p))->value)
#define store(p, v) (((struct unaligned_block *)(p))->value = (v))
#define shuffle(v, mask) \
	((block_t)__builtin_ia32_pshufb128((bytes_t)(v), (bytes_t)(mask)))
#define mul_low(a, b) __builtin_ia32_pclmulqdq128(a, b, 0x00)
#define mul_high(a, b) __builtin_ia32_pclmulqdq128(a, b, 0x11)

/* Xn is x^n modulo the polynomial, bit-reflected over 33 bits. */
#define X96 0x0ccaa009e
#define X160 0x1751997d0
#define X224 0x15a546366
#define X288 0x0f1da05aa
#define X480 0x1c6e41596
#define X544 0x154442bd4
#define X992 0x14a7fe880
#define X1056 0x1e88ef372
#define X2016 0x1322d1430
#define X2080 0x11542778a
#define POLYNOMIAL 0x1db710641
#define X95_OVER_POLYNOMIAL 0xb4e5b025f7011641 /* over 64 bits */

#define BY_ONE_BLOCK ((block_t){ X160, X96 })
#define BY_ALL_LANES ((block_t){ X1056, X992 })

static __always_inline __sse block_t fold_block(block_t block, block_t distance,
						block_t onto)
{
	return mul_low(block, distance) ^ mul_high(block, distance) ^ onto;
}

/* @rest bytes follow @block; @last is the message's last 16. */
static __always_inline __sse block_t fold_rest(block_t block, block_t last,
					       size_t rest)
{
	/* Masks that shift a block by whole bytes. -1 selects a zero. */
	static const long long shifts[] = {
		-1, -1, 0x0706050403020100, 0x0f0e0d0c0b0a0908, -1, -1,
	};
	block_t up = load((const u8 *)shifts + rest);
	block_t down = load((const u8 *)shifts + BLOCK + rest);

	/* Zeros in front change nothing, and make it two whole blocks. */
	last &= (block_t)((signs_t)down < 0);
	return fold_block(shuffle(block, up), BY_ONE_BLOCK,
			  shuffle(block, down) | last);
}

/* To 96 bits, and by Barrett's reduction to 32. */
static __always_inline __sse u32 reduce_block(block_t b)
{
	block_t quotient;

	b = mul_low(b, (block_t){ X96 }) ^ (block_t) { b[1] };
	quotient = mul_low(b, (block_t){ X95_OVER_POLYNOMIAL });
	b ^= mul_low(quotient, (block_t){ POLYNOMIAL });
	return ((words_t)b)[2];
}

static __always_inline __sse block_t load_and_copy(u8 *dst, const u8 *src,
						   size_t at, bool copy)
{
	block_t block = load(src + at);

	if (copy) {
		/* Keep the compiler from loading the source a second time. */
		asm("" : "+x"(block));
		store(dst + at, block);
	}
	return block;
}

/* @sum is the fold of all bytes before @at. */
static __always_inline __sse u32 finish_crc(block_t sum, u8 *dst, const u8 *src,
					    size_t at, size_t len, bool copy)
{
	for (; at != len - len % BLOCK; at += BLOCK)
		sum = fold_block(sum, BY_ONE_BLOCK,
				 load_and_copy(dst, src, at, copy));

	if (at < len) {
		block_t whole = copy ? load(dst + at - BLOCK) : sum;

		sum = fold_rest(sum, load_and_copy(dst, src, len - BLOCK, copy),
				len - at);
		/* The last load overlapped: restore what the CRC covers. */
		if (copy)
			store(dst + at - BLOCK, whole);
	}
	return reduce_block(sum);
}

static __always_inline __sse u32 crc_body(u32 crc, u8 *dst, const u8 *src,
					  size_t len, bool copy)
{
	block_t sum = load_and_copy(dst, src, 0, copy) ^ (block_t) { crc };
	size_t at = BLOCK;

	if (len >= LANES * BLOCK) {
		size_t end = len - len % (LANES * BLOCK);
		block_t lane[LANES];
		size_t i;

		lane[0] = sum;
#pragma GCC unroll 8
		for (i = 1; i < LANES; i++)
			lane[i] = load_and_copy(dst, src, i * BLOCK, copy);

#pragma GCC unroll 4
		for (at = LANES * BLOCK; at != end; at += LANES * BLOCK) {
#pragma GCC unroll 8
			for (i = 0; i < LANES; i++) {
				block_t next;

				next = load_and_copy(dst, src, at + i * BLOCK,
						     copy);
				lane[i] =
					fold_block(lane[i], BY_ALL_LANES, next);
			}
		}

		sum = lane[0];
#pragma GCC unroll 8
		for (i = 1; i < LANES; i++)
			sum = fold_block(sum, BY_ONE_BLOCK, lane[i]);
	}
	return finish_crc(sum, dst, src, at, len, copy);
}

__sse u32 sroce_crc_sse(u32 crc, const void *data, size_t len)
{
	return crc_body(crc, NULL, data, len, false);
}

__avx u32 sroce_crc_avx(u32 crc, const void *data, size_t len)
{
	return crc_body(crc, NULL, data, len, false);
}

__sse u32 sroce_crc_copy_sse(u32 crc, void *dst, const void *src, size_t len)
{
	return crc_body(crc, dst, src, len, true);
}

__avx u32 sroce_crc_copy_avx(u32 crc, void *dst, const void *src, size_t len)
{
	return crc_body(crc, dst, src, len, true);
}

typedef long long wide_t __attribute__((vector_size(2 * BLOCK)));
typedef long long widest_t __attribute__((vector_size(4 * BLOCK)));

/* Dirty upper halves would slow down SSE code that runs next. */
#define clear_upper_halves() __builtin_ia32_vzeroupper()

/* GCC and Clang have different names for it. */
#define wide_mul(a, b, halves)                      \
	({                                          \
		typeof(a) product;                  \
		asm("vpclmulqdq %3, %2, %1, %0"     \
		    : "=v"(product)                 \
		    : "v"(a), "v"(b), "i"(halves)); \
		product;                            \
	})

#define __avx2 __attribute__((target("avx2,pclmul,vpclmulqdq")))
#define __avx512 __attribute__((target("avx512f,avx512vl,pclmul,vpclmulqdq")))

#define TWICE(low, high) ((wide_t){ low, high, low, high })
#define FOUR_TIMES(low, high) \
	((widest_t){ low, high, low, high, low, high, low, high })

static __always_inline __avx2 block_t narrow_avx2(wide_t v)
{
	union {
		wide_t whole;
		block_t half[2];
	} u = { v };

	return fold_block(u.half[0], BY_ONE_BLOCK, u.half[1]);
}

#define WIDE(name) name##_avx2
#define __wide __avx2
#define vector_t wide_t
#define BY_1 TWICE(X288, X224)
#define BY_2 TWICE(X544, X480)
#define BY_4 TWICE(X1056, X992)
#include "crc_x86_wide.h"

static __always_inline __avx512 block_t narrow_avx512(widest_t v)
{
	union {
		widest_t whole;
		wide_t half[2];
	} u = { v };

	return narrow_avx2(fold_avx2(u.half[0], TWICE(X288, X224), u.half[1]));
}

#define WIDE(name) name##_avx512
#define __wide __avx512
#define vector_t widest_t
#define BY_1 FOUR_TIMES(X544, X480)
#define BY_2 FOUR_TIMES(X1056, X992)
#define BY_4 FOUR_TIMES(X2080, X2016)
#include "crc_x86_wide.h"

struct unaligned_wide {
	wide_t value;
} __packed;

static __always_inline __avx void copy_step(struct unaligned_wide *dst,
					    const struct unaligned_wide *src)
{
	size_t i;

#pragma GCC unroll 8
	for (i = 0; i < SROCE_COPY_X86_MIN_LEN / sizeof(*dst); i++)
		dst[i].value = src[i].value;
}

/* The last step overlaps the one before it. */
__avx void sroce_copy_avx(void *dst, const void *src, size_t len)
{
	size_t at, last = len - SROCE_COPY_X86_MIN_LEN;

	for (at = 0; at < last; at += SROCE_COPY_X86_MIN_LEN) {
		copy_step(dst + at, src + at);
		/* Or the compiler would make this loop a call of memcpy(). */
		barrier();
	}
	copy_step(dst + last, src + last);
	clear_upper_halves();
}

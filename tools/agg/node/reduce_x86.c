// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Sums of 16-bit floats in x86's intrinsics, with the same results as the plain
 * loops of reduce.c. Each function returns the number of bytes that it did.
 */

#include "reduce_x86.h"
#include "sroce-agg.h"

#ifdef HAVE_X86_SUMS
#include <immintrin.h>

#define NEEDS(features) __attribute__((target(features)))
#define ODD_LANES 0xaa

NEEDS("avx2,f16c")
static size_t sum_halves_f16c(void *result, const void *other, size_t bytes)
{
	const __m128i *b = other;
	__m128i *a = result;
	size_t count = bytes / sizeof(*a);

	for (size_t i = 0; i < count; i++) {
		__m256 sum = _mm256_cvtph_ps(_mm_loadu_si128(a + i)) +
			     _mm256_cvtph_ps(_mm_loadu_si128(b + i));

		_mm_storeu_si128(
			a + i, _mm256_cvtps_ph(sum, _MM_FROUND_TO_NEAREST_INT));
	}
	return count * sizeof(*a);
}

/*
 * A bfloat16 is a float's upper half. So of the two in each 32-bit word, a shift
 * makes a float of the even one, and a mask makes a float of the odd one.
 *
 * The sums' upper halves are then gathered into one register, and their lower
 * halves into another, so that all are rounded at once. An upper half goes up if
 * its lower half is over 0x8000, or is just that and the upper half is odd.
 *
 * AVX512-BF16's conversion would be shorter, but it turns subnormals into zeroes.
 */

/* Of two NaNs the first is the sum, so the compiler must not swap them. */
#define ADD_FLOATS(first, second)               \
	({                                      \
		typeof(first) sum;              \
		asm("vaddps %2, %1, %0"         \
		    : "=v"(sum)                 \
		    : "v"(first), "v"(second)); \
		sum;                            \
	})

NEEDS("avx2") static __m256i add_bfloats_avx2(__m256i a, __m256i b)
{
	const __m256i odd_half = _mm256_set1_epi32(0xffff0000);
	__m256i even =
		ADD_FLOATS(_mm256_slli_epi32(a, 16), _mm256_slli_epi32(b, 16));
	__m256i odd = ADD_FLOATS(a & odd_half, b & odd_half);
	__m256i upper =
		_mm256_blend_epi16(_mm256_srli_epi32(even, 16), odd, ODD_LANES);
	__m256i lower =
		_mm256_blend_epi16(even, _mm256_slli_epi32(odd, 16), ODD_LANES);

	/* There is no unsigned comparison, so leave the answer in the top bit. */
	lower = _mm256_subs_epu16(lower, ~upper & _mm256_set1_epi16(1));
	return _mm256_add_epi16(upper, _mm256_srli_epi16(lower, 15));
}

NEEDS("avx512bw") static __m512i add_bfloats_avx512(__m512i a, __m512i b)
{
	const __m512i odd_half = _mm512_set1_epi32(0xffff0000);
	const __m512i swap_halves = _mm512_set4_epi32(0x0d0c0f0e, 0x09080b0a,
						      0x05040706, 0x01000302);
	const __m512i tie = _mm512_set1_epi16(0x8000);
	const __m512i one = _mm512_set1_epi16(1);
	const __mmask64 even_bytes = 0x3333333333333333;
	__m512i even =
		ADD_FLOATS(_mm512_slli_epi32(a, 16), _mm512_slli_epi32(b, 16));
	__m512i odd = ADD_FLOATS(a & odd_half, b & odd_half);
	__m512i upper =
		_mm512_mask_shuffle_epi8(odd, even_bytes, even, swap_halves);
	__m512i lower =
		_mm512_mask_shuffle_epi8(even, ~even_bytes, odd, swap_halves);
	__mmask32 goes_up = _mm512_cmpgt_epu16_mask(lower | (upper & one), tie);

	return _mm512_mask_add_epi16(upper, goes_up, upper, one);
}

NEEDS("avx2")
static size_t sum_bfloats_avx2(void *result, const void *other, size_t bytes)
{
	const __m256i_u *b = other;
	__m256i_u *a = result;

	for (size_t i = 0; i < bytes / sizeof(*a); i++)
		a[i] = add_bfloats_avx2(a[i], b[i]);
	return bytes - bytes % sizeof(*a);
}

NEEDS("avx512bw")
static size_t sum_bfloats_avx512(void *result, const void *other, size_t bytes)
{
	const __m512i_u *b = other;
	__m512i_u *a = result;

	for (size_t i = 0; i < bytes / sizeof(*a); i++)
		a[i] = add_bfloats_avx512(a[i], b[i]);
	return bytes - bytes % sizeof(*a);
}

size_t reduce_x86_sum(void *result, const void *other, size_t bytes,
		      unsigned int type)
{
	size_t done = 0;

	if (!__builtin_cpu_supports("avx2"))
		return 0;
	if (type == SROCE_AGG_FLOAT16 && __builtin_cpu_supports("f16c"))
		return sum_halves_f16c(result, other, bytes);
	if (type != SROCE_AGG_BFLOAT16)
		return 0;
	if (__builtin_cpu_supports("avx512bw"))
		done = sum_bfloats_avx512(result, other, bytes);
	return done +
	       sum_bfloats_avx2(result + done, other + done, bytes - done);
}
#endif

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Chooses a CRC engine, and guards the vector registers that it uses. */

#include <linux/cache.h>
#include <linux/crc32.h>
#include <linux/string.h>

#include "crc.h"
#include "crc_x86.h"

/* With no fast "rep movsb", memcpy() moves eight bytes at a time. */
static bool memcpy_is_fast __ro_after_init;

#ifdef CONFIG_X86_64
#include "../compat/fpu.h"

static enum sroce_crc_engine best_engine __ro_after_init;

void sroce_crc_init(void)
{
	memcpy_is_fast = boot_cpu_has(X86_FEATURE_FSRM);
	if (!boot_cpu_has(X86_FEATURE_PCLMULQDQ))
		return;
	best_engine = SROCE_CRC_SSE;
	if (!boot_cpu_has(X86_FEATURE_AVX) ||
	    !cpu_has_xfeatures(XFEATURE_MASK_SSE | XFEATURE_MASK_YMM, NULL))
		return;
	best_engine = SROCE_CRC_AVX;
	if (!boot_cpu_has(X86_FEATURE_AVX2) ||
	    !boot_cpu_has(X86_FEATURE_VPCLMULQDQ))
		return;
	best_engine = SROCE_CRC_AVX2;
	if (boot_cpu_has(X86_FEATURE_AVX512VL) &&
	    cpu_has_xfeatures(XFEATURE_MASK_AVX512, NULL))
		best_engine = SROCE_CRC_AVX512;
}

enum sroce_crc_engine sroce_crc_begin(void)
{
	if (best_engine == SROCE_CRC_KERNEL || !irq_fpu_usable())
		return SROCE_CRC_KERNEL;
	/* Integer instructions need no control register set up. */
	kernel_fpu_begin_mask(0);
	return best_engine;
}

void sroce_crc_end(enum sroce_crc_engine engine)
{
	if (engine != SROCE_CRC_KERNEL)
		kernel_fpu_end();
}
#else
void sroce_crc_init(void)
{
}

enum sroce_crc_engine sroce_crc_begin(void)
{
	return SROCE_CRC_KERNEL;
}

void sroce_crc_end(enum sroce_crc_engine engine)
{
}
#endif

void sroce_copy(enum sroce_crc_engine engine, void *dst, const void *src,
		size_t len)
{
	if (IS_ENABLED(CONFIG_X86_64) && engine >= SROCE_CRC_AVX &&
	    len >= SROCE_COPY_X86_MIN_LEN && !memcpy_is_fast)
		sroce_copy_avx(dst, src, len);
	else
		memcpy(dst, src, len);
}

/* The widest engine, up to @engine, that takes so few bytes. */
static enum sroce_crc_engine choose_engine(enum sroce_crc_engine engine,
					   size_t len)
{
	if (!IS_ENABLED(CONFIG_X86_64) || len < SROCE_CRC_X86_MIN_LEN)
		return SROCE_CRC_KERNEL;
	return engine > SROCE_CRC_AVX && len < SROCE_CRC_X86_WIDE_MIN_LEN ?
		       SROCE_CRC_AVX :
		       engine;
}

u32 sroce_crc(enum sroce_crc_engine engine, u32 crc, const void *data,
	      size_t len)
{
	engine = choose_engine(engine, len);
	if (engine == SROCE_CRC_AVX)
		return sroce_crc_avx(crc, data, len);
	if (engine == SROCE_CRC_AVX512)
		return sroce_crc_avx512(crc, data, len);
	if (engine == SROCE_CRC_AVX2)
		return sroce_crc_avx2(crc, data, len);
	if (engine == SROCE_CRC_SSE)
		return sroce_crc_sse(crc, data, len);
	return crc32_le(crc, data, len);
}

u32 sroce_crc_copy(enum sroce_crc_engine engine, u32 crc, void *dst,
		   const void *src, size_t len)
{
	engine = choose_engine(engine, len);
	if (engine == SROCE_CRC_AVX)
		return sroce_crc_copy_avx(crc, dst, src, len);
	if (engine == SROCE_CRC_AVX512)
		return sroce_crc_copy_avx512(crc, dst, src, len);
	if (engine == SROCE_CRC_AVX2)
		return sroce_crc_copy_avx2(crc, dst, src, len);
	if (engine == SROCE_CRC_SSE)
		return sroce_crc_copy_sse(crc, dst, src, len);
	memcpy(dst, src, len);
	return crc32_le(crc, dst, len);
}

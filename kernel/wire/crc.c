// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Chooses a CRC engine, and guards the vector registers that it uses. */

#include <linux/cache.h>
#include <linux/cpufeature.h>
#include <linux/string.h>

#include "crc.h"

/* With no fast "rep movsb", memcpy() moves eight bytes at a time. */
static bool memcpy_is_fast __ro_after_init;
static enum sroce_crc_engine best_engine __ro_after_init;

#ifdef CONFIG_X86_64
#include "../compat/fpu.h"

void sroce_crc_init(void)
{
	memcpy_is_fast = boot_cpu_has(X86_FEATURE_FSRM);
	if (!boot_cpu_has(X86_FEATURE_PCLMULQDQ) ||
	    !boot_cpu_has(X86_FEATURE_SSSE3))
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
#ifdef CONFIG_ARM64
	if (!cpu_have_named_feature(CRC32))
		return;
	sroce_crc_arm64_init();
	best_engine = SROCE_CRC_ARM64;
#endif
}

enum sroce_crc_engine sroce_crc_begin(void)
{
	return best_engine;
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

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A read from a BAR is a round trip, so each byte is read once, in wide loads. */

#include <linux/io.h>
#include <linux/minmax.h>

#include "io.h"

#define LINE 64

#ifdef CONFIG_X86_64
#include <asm/cpufeature.h>

/* A streaming load fetches a whole line of write-combined memory. */
void sroce_io_stream(void *dst, const void __iomem *src, u32 len)
{
	u32 at = min_t(u32, -(unsigned long __force)src % LINE, len);

	/* Such loads are weakly ordered, and may reuse a line fetched earlier. */
	mb();
	memcpy_fromio(dst, src, at);
	for (; len - at >= LINE; at += LINE)
		asm volatile("movntdqa 0(%1), %%xmm0\n\t"
			     "movntdqa 16(%1), %%xmm1\n\t"
			     "movntdqa 32(%1), %%xmm2\n\t"
			     "movntdqa 48(%1), %%xmm3\n\t"
			     "movdqu %%xmm0, 0(%0)\n\t"
			     "movdqu %%xmm1, 16(%0)\n\t"
			     "movdqu %%xmm2, 32(%0)\n\t"
			     "movdqu %%xmm3, 48(%0)"
			     :
			     : "r"(dst + at), "r"(src + at)
			     : "memory");
	memcpy_fromio(dst + at, src + at, len - at);
}

/* A hypervisor that traps the BAR cannot emulate those loads. */
static bool can_stream(enum sroce_crc_engine engine)
{
	return engine != SROCE_CRC_KERNEL && boot_cpu_has(X86_FEATURE_XMM4_1) &&
	       !boot_cpu_has(X86_FEATURE_HYPERVISOR);
}
#else
static bool can_stream(enum sroce_crc_engine engine)
{
	return false;
}
#endif

static void __iomem *piece_iomem(struct sroce_piece piece)
{
	return (void __force __iomem *)piece.addr;
}

static void copy_from_device(enum sroce_crc_engine engine, void *dst,
			     const void __iomem *src, u32 len)
{
	/* A caller that expected RAM may not have claimed the vector unit. */
	enum sroce_crc_engine own = engine == SROCE_CRC_KERNEL ?
					    sroce_crc_begin() :
					    SROCE_CRC_KERNEL;

	if (can_stream(max(engine, own)))
		sroce_io_stream(dst, src, len);
	else
		memcpy_fromio(dst, src, len);
	sroce_crc_end(own);
}

static void copy_between_devices(enum sroce_crc_engine engine,
				 void __iomem *dst, const void __iomem *src,
				 u32 len)
{
	u8 lines[4 * LINE];
	u32 at, n;

	for (at = 0; at < len; at += n) {
		n = min_t(u32, len - at, sizeof(lines));
		copy_from_device(engine, lines, src + at, n);
		memcpy_toio(dst + at, lines, n);
	}
}

void sroce_piece_copy(enum sroce_crc_engine engine, struct sroce_piece to,
		      struct sroce_piece from, u32 len)
{
	if (!to.io) {
		copy_from_device(engine, to.addr, piece_iomem(from), len);
		return;
	}
	if (from.io)
		copy_between_devices(engine, piece_iomem(to), piece_iomem(from),
				     len);
	else
		memcpy_toio(piece_iomem(to), from.addr, len);
	/* Empties this CPU's write-combining buffers, as smp_wmb() would not. */
	wmb();
}

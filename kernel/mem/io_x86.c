// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Moves whole lines of a device's memory through the SSE registers. A hypervisor
 * may trap the BAR: KVM has long emulated movdqa, but not its AVX forms. So this
 * is assembly, in which a compiler cannot widen, merge or repeat an access.
 */

#include <linux/io.h>
#include <linux/minmax.h>

#include "ascending.h"
#include "io_x86.h"

#define LINE SROCE_IO_LINE
/* Lines in one round of a loop: 1 KiB, the payload of a common packet. */
#define UNROLL 16

/* A line's four accesses are adjacent, so that it crosses the bus whole. */
#define MOVE_LINES(load, store, dst, src, count, stride)             \
	asm volatile(".set .Lline, 0\n\t"                            \
		     ".rept %c2\n\t"                                 \
		     ".irp i, 0, 1, 2, 3\n\t"                        \
		     "" load " .Lline + 16 * \\i(%1), %%xmm\\i\n\t"  \
		     ".endr\n\t"                                     \
		     ".irp i, 0, 1, 2, 3\n\t"                        \
		     "" store " %%xmm\\i, .Lline + 16 * \\i(%0)\n\t" \
		     ".endr\n\t"                                     \
		     ".set .Lline, .Lline + %c3\n\t"                 \
		     ".endr"                                         \
		     :                                               \
		     : "r"(dst), "r"(src), "i"(count), "i"(stride)   \
		     : "memory")

/* Moves a line at every @stride of @len bytes, and advances @dst and @src. */
#define MOVE_ALL(load, store, dst, src, len, stride)                       \
	do {                                                               \
		for (size_t n = (len) / (stride) % UNROLL; n;              \
		     n--, (dst) += (stride), (src) += (stride))            \
			MOVE_LINES(load, store, dst, src, 1, stride);      \
		for (size_t n = (len) / (stride) / UNROLL; n; n--,         \
			    (dst) += UNROLL * (stride),                    \
			    (src) += UNROLL * (stride))                    \
			MOVE_LINES(load, store, dst, src, UNROLL, stride); \
	} while (0)

static u32 bytes_before_line(const void __iomem *addr, u32 len)
{
	return min_t(u32, -(unsigned long __force)addr % LINE, len);
}

static __always_inline void read_lines(bool streaming, void *dst,
				       const void __iomem *src, u32 len)
{
	u32 head = bytes_before_line(src, len);

	if (head) {
		memcpy_fromio(dst, src, head);
		dst += head;
		src += head;
		len -= head;
	}
	if (streaming)
		MOVE_ALL("movntdqa", "movdqu", dst, src, len, LINE);
	else
		MOVE_ALL("movdqa", "movdqu", dst, src, len, LINE);
	if (len % LINE)
		memcpy_fromio(dst, src, len % LINE);
}

void sroce_io_read_sse(void *dst, const void __iomem *src, u32 len)
{
	read_lines(false, dst, src, len);
}

/* A streaming load fetches a whole line of write-combined memory. */
void sroce_io_stream(void *dst, const void __iomem *src, u32 len)
{
	/* Such loads are weakly ordered, and may reuse a line fetched earlier. */
	mb();
	read_lines(true, dst, src, len);
}

void sroce_io_write_sse(void __iomem *dst, const void *src, u32 len)
{
	u32 head = bytes_before_line(dst, len);

	if (head) {
		memcpy_toio(dst, src, head);
		dst += head;
		src += head;
		len -= head;
	}
	MOVE_ALL("movdqu", "movdqa", dst, src, len, LINE);
	if (len % LINE)
		memcpy_toio(dst, src, len % LINE);
}

void sroce_io_write_column_sse(void __iomem *dst, const void *src, u32 len)
{
	MOVE_ALL("movdqu", "movdqa", dst, src, len, SROCE_ASCENDING_BLOCK);
}

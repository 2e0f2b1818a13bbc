// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Reads and writes a device's memory. A read from a BAR is a round trip, so
 * each byte is read once, in wide loads. Writes are combined into lines, which
 * leave the CPU in any order unless a wmb() is between them.
 */

#include <linux/cc_platform.h>
#include <linux/io-64-nonatomic-lo-hi.h>
#include <linux/minmax.h>
#include <linux/pci.h>

#include "ascending.h"
#include "io.h"

#define LINE 64
/* A GPU's window on its memory is no smaller, and no BAR of registers as large. */
#define MIN_APERTURE SZ_128M

/* One word may be mapped at many addresses, so there is one lock for all. */
static DEFINE_SPINLOCK(atomic_lock);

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

/*
 * A hypervisor that traps a BAR cannot emulate those loads, and stops the guest.
 * It does not trap the memory of a GPU that it has passed through. In an
 * encrypted guest the kernel itself may have to emulate them.
 */
bool sroce_io_can_stream(const struct pci_dev *pdev, const struct resource *bar)
{
	if (!boot_cpu_has(X86_FEATURE_XMM4_1) ||
	    cc_platform_has(CC_ATTR_GUEST_UNROLL_STRING_IO))
		return false;
	if (!boot_cpu_has(X86_FEATURE_HYPERVISOR))
		return true;
	return (pdev->vendor == PCI_VENDOR_ID_NVIDIA ||
		pdev->vendor == PCI_VENDOR_ID_ATI) &&
	       bar->flags & IORESOURCE_PREFETCH &&
	       resource_size(bar) >= MIN_APERTURE;
}
#else
bool sroce_io_can_stream(const struct pci_dev *pdev, const struct resource *bar)
{
	return false;
}
#endif

static void __iomem *piece_iomem(struct sroce_piece piece)
{
	return (void __force __iomem *)piece.addr;
}

/* Returns whether it used streaming loads. */
static bool copy_from_device(enum sroce_crc_engine engine, void *dst,
			     struct sroce_piece from, u32 len)
{
	/* A caller that expected RAM may not have claimed the vector unit. */
	enum sroce_crc_engine own = from.streams && engine == SROCE_CRC_KERNEL ?
					    sroce_crc_begin() :
					    SROCE_CRC_KERNEL;
	bool streams = IS_ENABLED(CONFIG_X86_64) && from.streams &&
		       max(engine, own) != SROCE_CRC_KERNEL;

	if (streams)
		sroce_io_stream(dst, piece_iomem(from), len);
	else
		memcpy_fromio(dst, piece_iomem(from), len);
	sroce_crc_end(own);
	return streams;
}

static void write_line_by_line(void __iomem *dst, const void *src, u32 len)
{
	u32 at, n;

	for (at = 0; at < len; at += n) {
		n = min_t(u32, len - at,
			  LINE - (unsigned long __force)(dst + at) % LINE);
		memcpy_toio(dst + at, src + at, n);
		/* This line leaves the CPU before the next. */
		wmb();
	}
}

/*
 * A barrier after every line would cost most of the rate. So the first line of
 * every block goes first, and then the second of every block.
 */
static void write_blocks(void __iomem *dst, const void *src, u32 len)
{
	u32 column, at;

	for (column = 0; column < SROCE_ASCENDING_BLOCK; column += LINE) {
		for (at = column; at < len; at += SROCE_ASCENDING_BLOCK)
			__iowrite64_copy(dst + at, src + at,
					 LINE / sizeof(u64));
		/* These lines leave the CPU before the next column's. */
		wmb();
	}
}

/* sroce_copy_ascending(), in units of lines. */
static void write_ascending(void __iomem *dst, const void *src, u32 len)
{
	u32 done = 0;

	if (len > SROCE_ASCENDING_LEN) {
		u32 head = -(unsigned long __force)dst % SROCE_ASCENDING_BLOCK;

		done = head + round_down(len - head, SROCE_ASCENDING_BLOCK);
		write_line_by_line(dst, src, head);
		write_blocks(dst + head, src + head, done - head);
	}
	write_line_by_line(dst + done, src + done, len - done);
}

static void copy_from_ram(struct sroce_piece to, const void *src, u32 len)
{
	if (!to.io) {
		sroce_copy_ascending(SROCE_CRC_KERNEL, to.addr, src, len);
	} else if (to.ascending) {
		write_ascending(piece_iomem(to), src, len);
	} else {
		memcpy_toio(piece_iomem(to), src, len);
		/* Empties the write-combining buffers, as smp_wmb() would not. */
		wmb();
	}
}

static bool copy_through_stack(enum sroce_crc_engine engine,
			       struct sroce_piece to, struct sroce_piece from,
			       u32 len)
{
	bool streamed = true;
	u8 lines[4 * LINE];
	u32 n;

	for (; len; to.addr += n, from.addr += n, len -= n) {
		/* Only whole lines stream, so it stops at the end of one. */
		n = min_t(u32, len,
			  sizeof(lines) - (unsigned long)from.addr % LINE);
		streamed &= copy_from_device(engine, lines, from, n);
		copy_from_ram(to, lines, n);
	}
	return streamed;
}

bool sroce_piece_copy(enum sroce_crc_engine engine, struct sroce_piece to,
		      struct sroce_piece from, u32 len)
{
	if (!from.io) {
		copy_from_ram(to, from.addr, len);
		return false;
	}
	if (to.io || to.ascending)
		return copy_through_stack(engine, to, from, len);
	return copy_from_device(engine, to.addr, from, len);
}

u64 sroce_io_atomic(void __iomem *word, enum sroce_operation operation,
		    u64 compare, u64 operand)
{
	u64 original;

	spin_lock_bh(&atomic_lock);
	/* A read of write-combined memory may otherwise pass the lock. */
	mb();
	original = readq(word);
	if (operation == SROCE_OP_FETCH_ADD)
		operand += original;
	if (operation != SROCE_OP_COMPARE_SWAP || original == compare) {
		writeq(operand, word);
		/* The write has arrived before another CPU can read the word. */
		mb();
		readq(word);
	}
	spin_unlock_bh(&atomic_lock);
	return original;
}

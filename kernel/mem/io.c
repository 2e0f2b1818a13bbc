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
#include "io_x86.h"

#define LINE SROCE_IO_LINE
/* A GPU's window on its memory is no smaller, and no BAR of registers as large. */
#define MIN_APERTURE SZ_128M

/* One word may be mapped at many addresses, so there is one lock for all. */
static DEFINE_SPINLOCK(atomic_lock);

#ifdef CONFIG_X86_64
#include <asm/cpufeature.h>

/* Linux emulates an encrypted guest's trapped accesses, and no vector ones. */
static bool guest_is_encrypted(void)
{
	return cc_platform_has(CC_ATTR_GUEST_MEM_ENCRYPT);
}

/* A BAR that is not prefetchable may hold registers, of a fixed width. */
bool sroce_io_can_use_vectors(const struct resource *bar)
{
	return bar->flags & IORESOURCE_PREFETCH && !guest_is_encrypted();
}

/*
 * A hypervisor that traps a BAR cannot emulate streaming loads, and stops the
 * guest. It does not trap the memory of a GPU that it has passed through.
 */
bool sroce_io_can_stream(const struct pci_dev *pdev, const struct resource *bar)
{
	if (!boot_cpu_has(X86_FEATURE_XMM4_1) || guest_is_encrypted())
		return false;
	if (!boot_cpu_has(X86_FEATURE_HYPERVISOR))
		return true;
	return (pdev->vendor == PCI_VENDOR_ID_NVIDIA ||
		pdev->vendor == PCI_VENDOR_ID_ATI) &&
	       bar->flags & IORESOURCE_PREFETCH &&
	       resource_size(bar) >= MIN_APERTURE;
}
#else
bool sroce_io_can_use_vectors(const struct resource *bar)
{
	return false;
}

bool sroce_io_can_stream(const struct pci_dev *pdev, const struct resource *bar)
{
	return false;
}
#endif

static void __iomem *piece_iomem(struct sroce_piece piece)
{
	return (void __force __iomem *)piece.addr;
}

static __always_inline bool engine_has_sse(enum sroce_crc_engine engine)
{
	return IS_ENABLED(CONFIG_X86_64) && engine >= SROCE_CRC_SSE;
}

/* Returns whether it used streaming loads. */
static bool copy_from_device(enum sroce_crc_engine engine, void *dst,
			     struct sroce_piece from, u32 len)
{
	bool wanted = from.streams || (from.vectors && len >= LINE);
	/* A caller that expected RAM may not have claimed the vector unit. */
	enum sroce_crc_engine own = wanted && engine == SROCE_CRC_KERNEL ?
					    sroce_crc_begin() :
					    SROCE_CRC_KERNEL;
	bool sse = wanted && engine_has_sse(max(engine, own));

	if (!sse)
		memcpy_fromio(dst, piece_iomem(from), len);
	else if (from.streams)
		sroce_io_stream(dst, piece_iomem(from), len);
	else
		sroce_io_read_sse(dst, piece_iomem(from), len);
	sroce_crc_end(own);
	return sse && from.streams;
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

/* Writes the first line of each block. */
static void write_column(void __iomem *dst, const void *src, u32 len)
{
	u32 at;

	for (at = 0; at < len; at += SROCE_ASCENDING_BLOCK)
		__iowrite64_copy(dst + at, src + at, LINE / sizeof(u64));
}

/*
 * A barrier after every line would cost most of the rate. So the first line of
 * every block goes first, and then the second of every block.
 */
static __always_inline void write_blocks(bool sse, void __iomem *dst,
					 const void *src, u32 len)
{
	u32 column;

	for (column = 0; column < SROCE_ASCENDING_BLOCK; column += LINE) {
		if (IS_ENABLED(CONFIG_X86_64) && sse)
			sroce_io_write_column_sse(dst + column, src + column,
						  len);
		else
			write_column(dst + column, src + column, len);
		/* These lines leave the CPU before the next column's. */
		wmb();
	}
}

/* sroce_copy_ascending(), in units of lines. */
static noinline void write_ascending(bool sse, void __iomem *dst,
				     const void *src, u32 len)
{
	u32 done = 0;

	if (len > SROCE_ASCENDING_LEN) {
		u32 head = -(unsigned long __force)dst % SROCE_ASCENDING_BLOCK;

		done = head + round_down(len - head, SROCE_ASCENDING_BLOCK);
		write_line_by_line(dst, src, head);
		write_blocks(sse, dst + head, src + head, done - head);
	}
	write_line_by_line(dst + done, src + done, len - done);
}

/* Writes are posted, so a short one does not repay claiming the vector unit. */
static __always_inline void copy_from_ram(enum sroce_crc_engine engine,
					  struct sroce_piece to,
					  const void *src, u32 len)
{
	bool sse = to.vectors && engine_has_sse(engine);

	if (!to.io) {
		sroce_copy_ascending(SROCE_CRC_KERNEL, to.addr, src, len);
	} else if (to.ascending && len > SROCE_ASCENDING_LEN &&
		   IS_ALIGNED((uintptr_t)to.addr | len,
			      SROCE_ASCENDING_BLOCK)) {
		write_blocks(sse, piece_iomem(to), src, len);
	} else if (to.ascending) {
		write_ascending(sse, piece_iomem(to), src, len);
	} else {
		if (sse)
			sroce_io_write_sse(piece_iomem(to), src, len);
		else
			memcpy_toio(piece_iomem(to), src, len);
		/* Empties the write-combining buffers, as smp_wmb() would not. */
		wmb();
	}
}

static noinline bool copy_through_stack(enum sroce_crc_engine engine,
					struct sroce_piece to,
					struct sroce_piece from, u32 len)
{
	bool streamed = true;
	u8 lines[4 * LINE];
	u32 n;

	for (; len; to.addr += n, from.addr += n, len -= n) {
		/* Only whole lines stream, so it stops at the end of one. */
		n = min_t(u32, len,
			  sizeof(lines) - (unsigned long)from.addr % LINE);
		streamed &= copy_from_device(engine, lines, from, n);
		copy_from_ram(engine, to, lines, n);
	}
	return streamed;
}

bool sroce_piece_copy(enum sroce_crc_engine engine, struct sroce_piece to,
		      struct sroce_piece from, u32 len)
{
	if (!from.io) {
		copy_from_ram(engine, to, from.addr, len);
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

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Every byte of registered memory that the module touches is touched here. */

#include "copy.h"
#include "runner.h"

bool sroce_copy_to_packet(struct sroce_pass *pass, u32 len)
{
	while (len) {
		void *piece;
		u32 n = sroce_cursor_next(&pass->cursor, len, &piece);

		if (!n)
			return false;
		sroce_tx_append(&pass->tx, piece, n);
		len -= n;
	}
	return true;
}

bool sroce_copy_from_work(struct sroce_pass *pass, struct sroce_work *work,
			  u32 offset, u32 len)
{
	const struct sroce_send_wqe *wqe = sroce_work_wqe(work);

	if (wqe->flags & SROCE_SEND_INLINE) {
		sroce_tx_append(&pass->tx, (const u8 *)wqe->sge + offset, len);
		return true;
	}
	sroce_cursor_seek(&pass->cursor, pass->qp->pd, wqe->sge, offset,
			  SROCE_ACCESS_LOCAL_READ);
	return sroce_copy_to_packet(pass, len);
}

bool sroce_copy_from_packet(struct sroce_pass *pass, struct sroce_rx *rx,
			    u32 len)
{
	while (len) {
		void *piece;
		u32 n = sroce_cursor_next(&pass->cursor, len, &piece);

		if (!n)
			return false;
		sroce_rx_copy(rx, piece, n);
		len -= n;
	}
	return true;
}

/* The end of a piece goes last, in as wide a store as its alignment allows. */
static void copy_in_order(struct sroce_rx *rx, void *dst, u32 len)
{
	unsigned long end = (unsigned long)dst + len;
	union {
		unsigned long word;
		u32 half;
		u8 byte;
	} last;
	u32 width = sizeof(last.byte);

	if (len >= sizeof(last.word) && IS_ALIGNED(end, sizeof(last.word)))
		width = sizeof(last.word);
	else if (len >= sizeof(last.half) && IS_ALIGNED(end, sizeof(last.half)))
		width = sizeof(last.half);

	sroce_rx_copy(rx, dst, len - width);
	sroce_reader_copy(&rx->reader, &last, width);
	dst += len - width;
	/* Pairs with the barrier of a program that polls on the last byte. */
	smp_wmb();
	if (width == sizeof(last.word))
		WRITE_ONCE(*(unsigned long *)dst, last.word);
	else if (width == sizeof(last.half))
		WRITE_ONCE(*(u32 *)dst, last.half);
	else
		WRITE_ONCE(*(u8 *)dst, last.byte);
}

/* Programs take a WRITE's last byte as the sign that all of it is there. */
bool sroce_copy_end_of_write(struct sroce_pass *pass, struct sroce_rx *rx,
			     u32 len)
{
	while (len) {
		void *piece;
		u32 n = sroce_cursor_next(&pass->cursor, len, &piece);

		if (!n)
			return false;
		if (n == len)
			copy_in_order(rx, piece, n);
		else
			sroce_rx_copy(rx, piece, n);
		len -= n;
	}
	return true;
}

bool sroce_copy_from_buffer(struct sroce_pass *pass, const void *src, u32 len)
{
	while (len) {
		void *piece;
		u32 n = sroce_cursor_next(&pass->cursor, len, &piece);

		if (!n)
			return false;
		memcpy(piece, src, n);
		src += n;
		len -= n;
	}
	return true;
}

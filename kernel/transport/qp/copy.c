// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Copies one packet's payload at a time, to and from any kind of memory. */

#include <linux/io.h>

#include "../../mem/io.h"
#include "copy.h"

/* A pass starts no more packets once it has used a device for this long. */
#define DEVICE_TIME_NS (200 * NSEC_PER_USEC)

/* Loopback copies about a millisecond's worth at once, over a slow bus. */
#define MAX_LOOPBACK_FROM_DEVICE SZ_4K
#define MAX_LOOPBACK_TO_DEVICE SZ_64K

/* Writes to a device are posted, and no read passes them. */
void sroce_copy_read_back(struct sroce_qp *qp)
{
	readb(qp->posted_byte);
	qp->posted_byte = NULL;
}

static void begin_device_time(struct sroce_pass *runner)
{
	if (!runner->deadline)
		runner->deadline = sroce_now() + DEVICE_TIME_NS;
}

static void end_device_time(struct sroce_pass *runner)
{
	if (sroce_now() >= runner->deadline) {
		runner->overdue = true;
		runner->budget = 0;
	}
}

static void copy_device_piece(struct sroce_pass *pass,
			      enum sroce_crc_engine engine,
			      struct sroce_piece to, struct sroce_piece from,
			      u32 len)
{
	/* In loopback, it is the requester's pass that goes on. */
	struct sroce_pass *runner = pass->peer ? pass->peer->runner : pass;

	begin_device_time(runner);
	if (sroce_piece_copy(engine, to, from, len))
		sroce_count_add(&pass->qp->port->link, io_bytes_streamed, len);
	end_device_time(runner);
}

static __always_inline void
place_in_ram(struct sroce_pass *pass, struct sroce_rx *rx, void *dst, u32 len)
{
	if (sroce_cursor_is_placing_write(&pass->cursor))
		sroce_rx_copy_ascending(rx, dst, len);
	else
		sroce_rx_copy(rx, dst, len);
}

static void copy_piece(struct sroce_pass *pass, enum sroce_crc_engine engine,
		       struct sroce_piece to, struct sroce_piece from, u32 len)
{
	struct sroce_qp *qp = pass->qp;

	if (!from.io && !to.io) {
		if (to.ascending)
			sroce_copy_ascending(engine, to.addr, from.addr, len);
		else
			sroce_copy(engine, to.addr, from.addr, len);
		return;
	}
	copy_device_piece(pass, engine, to, from, len);
	if (from.io)
		sroce_count_add(&qp->port->link, io_bytes_read, len);
	if (!to.io)
		return;
	sroce_count_add(&qp->port->link, io_bytes_written, len);
	/* Another region may be on another device. */
	if (qp->posted_key != pass->cursor.region->key)
		sroce_copy_flush_mmio(qp);
	qp->posted_key = pass->cursor.region->key;
	qp->posted_byte = (void __force __iomem *)to.addr + len - 1;
}

static noinline void append_from_device(struct sroce_pass *pass,
					struct sroce_piece from, u32 len)
{
	copy_piece(pass, pass->tx.engine, sroce_ram(pass->tx.end), from, len);
	sroce_tx_appended(&pass->tx, len);
}

bool sroce_copy_to_packet(struct sroce_pass *pass, u32 len)
{
	while (len) {
		struct sroce_piece from;
		u32 n = sroce_cursor_next(&pass->cursor, len, &from);

		if (!n)
			return false;
		if (unlikely(from.io))
			append_from_device(pass, from, n);
		else
			sroce_tx_append(&pass->tx, from.addr, n);
		len -= n;
	}
	return true;
}

void sroce_copy_seek_swqe(struct sroce_pass *pass, struct sroce_swqe *swqe,
			  u32 offset)
{
	sroce_cursor_seek(&pass->cursor, pass->qp->pd,
			  sroce_swqe_wqe(swqe)->sge, offset,
			  SROCE_ACCESS_LOCAL_READ);
}

bool sroce_copy_from_swqe(struct sroce_pass *pass, struct sroce_swqe *swqe,
			  u32 offset, u32 len)
{
	const struct sroce_send_wqe *wqe = sroce_swqe_wqe(swqe);

	if (wqe->flags & SROCE_SEND_INLINE) {
		sroce_tx_append(&pass->tx, (const u8 *)wqe->sge + offset, len);
		return true;
	}
	return sroce_copy_to_packet(pass, len);
}

/* Steps over a piece of the payload, wherever that is. */
static u32 next_of_payload(struct sroce_pass *pass, struct sroce_rx *rx,
			   u32 want, struct sroce_piece *from)
{
	struct sroce_loopback_peer *peer = pass->peer;
	const u8 *bytes;

	if (rx) {
		want = sroce_reader_next(&rx->reader, want, &bytes);
	} else if (peer->inline_data) {
		bytes = peer->inline_data;
		peer->inline_data += want;
	} else {
		return sroce_cursor_next(&peer->pass->cursor, want, from);
	}
	*from = sroce_ram(bytes);
	return want;
}

/* A loopback copy that meets a device is given up, and redone in short pieces. */
static bool loopback_is_too_long(struct sroce_loopback_peer *peer,
				 struct sroce_piece to, struct sroce_piece from)
{
	u32 max_len = from.io ? MAX_LOOPBACK_FROM_DEVICE :
				MAX_LOOPBACK_TO_DEVICE;

	if (!(from.io || to.io) || peer->len <= max_len)
		return false;
	peer->runner->qp->loopback.max_len = max_len;
	return true;
}

static noinline bool fill_piecewise(struct sroce_pass *pass,
				    struct sroce_rx *rx, struct sroce_piece to,
				    u32 len)
{
	to.ascending = sroce_cursor_is_placing_write(&pass->cursor);
	while (len) {
		struct sroce_piece from;
		u32 n = next_of_payload(pass, rx, len, &from);

		if (!n || (!rx && loopback_is_too_long(pass->peer, to, from)))
			return false;
		copy_piece(pass, rx ? rx->engine : pass->peer->engine, to, from,
			   n);
		to.addr += n;
		len -= n;
	}
	return true;
}

static __always_inline bool fill_piece(struct sroce_pass *pass,
				       struct sroce_rx *rx,
				       struct sroce_piece to, u32 len)
{
	if (unlikely(!rx || to.io))
		return fill_piecewise(pass, rx, to, len);
	place_in_ram(pass, rx, to.addr, len);
	return true;
}

/* The end of a piece goes last, in as wide a store as its alignment allows. */
static bool fill_in_order(struct sroce_pass *pass, struct sroce_rx *rx,
			  struct sroce_piece to, u32 len)
{
	unsigned long end = (unsigned long)to.addr + len;
	union {
		unsigned long word;
		u32 half;
		u8 byte;
	} last;
	u32 width = sizeof(last.byte);
	const u8 *from;

	if (likely(rx && !to.io) &&
	    sroce_reader_peek(&rx->reader, rx->reader.offset, &from) >= len) {
		sroce_copy_to_end(rx->engine, to.addr, from, len);
		return true;
	}

	if (len >= sizeof(last.word) && IS_ALIGNED(end, sizeof(last.word)))
		width = sizeof(last.word);
	else if (len >= sizeof(last.half) && IS_ALIGNED(end, sizeof(last.half)))
		width = sizeof(last.half);

	if (!fill_piece(pass, rx, to, len - width))
		return false;
	to.addr += len - width;
	if (unlikely(to.io))
		return fill_piecewise(pass, rx, to, width);
	if (!fill_piece(pass, rx, sroce_ram(&last), width))
		return false;

	/* Pairs with the barrier of a program that polls on the last byte. */
	smp_wmb();
	if (width == sizeof(last.word))
		WRITE_ONCE(*(unsigned long *)to.addr, last.word);
	else if (width == sizeof(last.half))
		WRITE_ONCE(*(u32 *)to.addr, last.half);
	else
		WRITE_ONCE(*(u8 *)to.addr, last.byte);
	return true;
}

static __always_inline bool place_payload(struct sroce_pass *pass,
					  struct sroce_rx *rx, u32 len,
					  bool in_order)
{
	while (len) {
		struct sroce_piece to;
		u32 n = sroce_cursor_next(&pass->cursor, len, &to);

		if (!n ||
		    !(in_order && n == len ? fill_in_order(pass, rx, to, n) :
					     fill_piece(pass, rx, to, n)))
			return false;
		len -= n;
	}
	return true;
}

bool sroce_copy_from_packet(struct sroce_pass *pass, struct sroce_rx *rx,
			    u32 len)
{
	return place_payload(pass, rx, len, false);
}

/* Programs take a WRITE's last byte as the sign that all of it is there. */
bool sroce_copy_end_of_write(struct sroce_pass *pass, struct sroce_rx *rx,
			     u32 len)
{
	return place_payload(pass, rx, len, true);
}

bool sroce_copy_from_buffer(struct sroce_pass *pass, const void *src, u32 len)
{
	while (len) {
		struct sroce_piece to;
		u32 n = sroce_cursor_next(&pass->cursor, len, &to);

		if (!n)
			return false;
		copy_piece(pass, SROCE_CRC_KERNEL, to, sroce_ram(src), n);
		src += n;
		len -= n;
	}
	return true;
}

u64 sroce_copy_device_atomic(struct sroce_pass *pass, struct sroce_piece word,
			     const struct sroce_packet *pkt, u64 operand)
{
	struct sroce_pass *runner = pass->peer ? pass->peer->runner : pass;
	struct sroce_link *link = &pass->qp->port->link;
	u64 original;

	/* It may signal earlier WRITEs, which may be to another device. */
	sroce_copy_flush_mmio(pass->qp);
	begin_device_time(runner);
	original = sroce_io_atomic((void __force __iomem *)word.addr,
				   pkt->info.operation, pkt->compare, operand);
	end_device_time(runner);
	sroce_count(link, io_atomics);
	return original;
}

/* The roles are swapped: the peer's list takes, and the pass's gives. */
bool sroce_copy_to_loopback_peer(struct sroce_pass *pass, u32 len)
{
	struct sroce_pass *reader = pass->peer->pass;
	struct sroce_loopback_peer giver = *pass->peer;
	bool copied;

	giver.pass = pass;
	reader->peer = &giver;
	copied = sroce_copy_from_packet(reader, NULL, len);
	reader->peer = NULL;
	return copied;
}

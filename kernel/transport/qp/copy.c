// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Copies one packet's payload at a time, to and from any kind of memory. */

#include <linux/io.h>
#include <linux/log2.h>
#include <linux/math64.h>

#include "../../mem/io.h"
#include "copy.h"

/* A pass starts no more packets once it has used a device for this long. */
#define DEVICE_TIME_NS (200 * NSEC_PER_USEC)

/* Loopback copies about a millisecond's worth at once, over a slow bus. */
#define MAX_LOOPBACK_FROM_DEVICE SZ_4K
#define MAX_LOOPBACK_TO_DEVICE SZ_64K
/* Reads differ in speed a hundredfold, so a device that proves fast gets more. */
#define MAX_LOOPBACK_FROM_FAST_DEVICE SZ_256K
/* A shorter read's time is mostly overhead. */
#define MIN_TIMED_LEN SZ_1K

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

void sroce_copy_check_device_time(struct sroce_pass *runner)
{
	if (sroce_now() >= runner->deadline) {
		runner->overdue = true;
		runner->budget = 0;
	}
}

/* The last @len bytes that the pass has written to a device end at @end. */
static __always_inline void note_device_write(struct sroce_pass *pass,
					      void *end, u32 len)
{
	struct sroce_qp *qp = pass->qp;

	sroce_count_add(&qp->port->link, io_bytes_written, len);
	/* Another region may be on another device. */
	if (qp->posted_key != pass->cursor.region->key)
		sroce_copy_flush_mmio(qp);
	qp->posted_key = pass->cursor.region->key;
	qp->posted_byte = (void __force __iomem *)end - 1;
}

static __always_inline void copy_device_piece(struct sroce_pass *pass,
					      enum sroce_crc_engine engine,
					      struct sroce_piece to,
					      struct sroce_piece from, u32 len)
{
	/* In loopback, it is the requester's pass that goes on. */
	struct sroce_pass *runner = pass->peer ? pass->peer->runner : pass;

	begin_device_time(runner);
	if (sroce_piece_copy(engine, to, from, len))
		sroce_count_add(&pass->qp->port->link, io_bytes_streamed, len);
	/* Nothing can interrupt a loopback copy, so it checks once, at its end. */
	if (!pass->peer)
		sroce_copy_check_device_time(runner);
	if (from.io)
		sroce_count_add(&pass->qp->port->link, io_bytes_read, len);
	if (to.io)
		note_device_write(pass, to.addr + len, len);
}

static __always_inline void
place_in_ram(struct sroce_pass *pass, struct sroce_rx *rx, void *dst, u32 len)
{
	if (sroce_cursor_is_placing_write(&pass->cursor))
		sroce_rx_copy_ascending(rx, dst, len);
	else
		sroce_rx_copy(rx, dst, len);
}

static __always_inline void copy_ram_piece(enum sroce_crc_engine engine,
					   struct sroce_piece to,
					   const void *src, u32 len)
{
	if (to.ascending)
		sroce_copy_ascending(engine, to.addr, src, len);
	else
		sroce_copy(engine, to.addr, src, len);
}

static void copy_piece(struct sroce_pass *pass, enum sroce_crc_engine engine,
		       struct sroce_piece to, struct sroce_piece from, u32 len)
{
	if (from.io || to.io)
		copy_device_piece(pass, engine, to, from, len);
	else
		copy_ram_piece(engine, to, from.addr, len);
}

void sroce_copy_from_device(struct sroce_pass *pass, void *dst, u32 len)
{
	copy_device_piece(pass, pass->tx.engine, sroce_ram(dst),
			  sroce_cursor_step_io(&pass->cursor, len), len);
}

void sroce_copy_to_device(struct sroce_pass *pass, const struct sroce_rx *rx,
			  const u8 *payload, u32 len, u32 count)
{
	u32 total = count * len;
	struct sroce_piece to = sroce_cursor_step_io(&pass->cursor, total);

	to.ascending = sroce_cursor_is_placing_write(&pass->cursor);
	begin_device_time(pass);
	for (; count; count--, to.addr += len, payload += rx->packet_len)
		sroce_piece_copy(rx->engine, to, sroce_ram(payload), len);
	sroce_copy_check_device_time(pass);
	note_device_write(pass, to.addr, total);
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
static bool loopback_is_too_long(struct sroce_loopback_peer *peer, u32 max_len)
{
	if (peer->len <= max_len)
		return false;
	peer->runner->qp->loopback.max_len = max_len;
	return true;
}

/* It asks once, so that a new measurement cannot undo a copy that has begun. */
static bool loopback_may_read(struct sroce_loopback_peer *peer)
{
	struct sroce_pager *pager = sroce_cursor_pager(&peer->pass->cursor);

	if (pager == peer->source)
		return true;
	peer->source = pager;
	peer->timed = false;
	return !loopback_is_too_long(peer, READ_ONCE(pager->read_len) ?:
						   MAX_LOOPBACK_FROM_DEVICE);
}

static noinline void copy_and_time_piece(struct sroce_pass *pass,
					 struct sroce_piece to,
					 struct sroce_piece from, u32 len)
{
	struct sroce_loopback_peer *peer = pass->peer;
	u64 began = sroce_now(), ns, fits;

	copy_piece(pass, peer->engine, to, from, len);
	ns = sroce_now() - began;
	peer->timed = true;
	/* A coarse clock may not have moved, which proves nothing. */
	fits = ns ? div64_u64((u64)len * DEVICE_TIME_NS, ns) : 0;
	fits = clamp_t(u64, fits, MAX_LOOPBACK_FROM_DEVICE,
		       MAX_LOOPBACK_FROM_FAST_DEVICE);
	/* A power of two is a whole number of packets. */
	WRITE_ONCE(peer->source->read_len, rounddown_pow_of_two(fits));
}

static __always_inline bool copy_loopback_piece(struct sroce_pass *pass,
						struct sroce_piece to,
						struct sroce_piece from,
						u32 len)
{
	struct sroce_loopback_peer *peer = pass->peer;

	if (likely(!from.io && !to.io)) {
		copy_ram_piece(peer->engine, to, from.addr, len);
		return true;
	}
	if (from.io && !loopback_may_read(peer))
		return false;
	if (to.io && loopback_is_too_long(peer, MAX_LOOPBACK_TO_DEVICE))
		return false;
	if (from.io && !peer->timed && len >= MIN_TIMED_LEN)
		copy_and_time_piece(pass, to, from, len);
	else
		copy_device_piece(pass, peer->engine, to, from, len);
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

		if (!n)
			return false;
		if (rx)
			copy_piece(pass, rx->engine, to, from, n);
		else if (!copy_loopback_piece(pass, to, from, n))
			return false;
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
	sroce_copy_check_device_time(runner);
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

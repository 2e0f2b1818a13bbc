/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Reads an skb from front to back, however it is fragmented. */
#ifndef SROCE_NET_READER_H
#define SROCE_NET_READER_H

#include <linux/skbuff.h>

struct sroce_reader {
	struct skb_seq_state state;
	/* The contiguous block that was mapped last, as offsets in the skb. */
	const u8 *block;
	u32 block_start;
	u32 block_end;
	u32 offset;
};

static inline void sroce_reader_open(struct sroce_reader *reader,
				     struct sk_buff *skb, u32 offset)
{
	skb_prepare_seq_read(skb, 0, skb->len, &reader->state);
	reader->block_end = 0;
	reader->offset = offset;
}

static inline void sroce_reader_close(struct sroce_reader *reader)
{
	skb_abort_seq_read(&reader->state);
}

/* @offset must not be before the piece that was read last. */
static inline void sroce_reader_seek(struct sroce_reader *reader, u32 offset)
{
	reader->offset = offset;
}

/* Steps over a piece of at most @want bytes. Returns 0 if none can be read. */
static inline u32 sroce_reader_next(struct sroce_reader *reader, u32 want,
				    const u8 **piece)
{
	u32 offset = reader->offset;

	if (offset >= reader->block_end) {
		reader->block_start = offset;
		reader->block_end =
			offset +
			skb_seq_read(offset, &reader->block, &reader->state);
	}
	want = min(want, reader->block_end - offset);
	*piece = reader->block + (offset - reader->block_start);
	reader->offset += want;
	return want;
}

/* Seeks to @offset, and returns the length of the piece that starts there. */
static inline u32 sroce_reader_peek(struct sroce_reader *reader, u32 offset,
				    const u8 **piece)
{
	u32 len;

	sroce_reader_seek(reader, offset);
	len = sroce_reader_next(reader, U32_MAX, piece);
	sroce_reader_seek(reader, offset);
	return len;
}

/* What cannot be read becomes zeros. */
static __always_inline void sroce_reader_copy(struct sroce_reader *reader,
					      void *dst, u32 len)
{
	const u8 *piece;
	u32 n = sroce_reader_next(reader, len, &piece);

	/* Apart from the loop, so that a constant length is copied inline. */
	if (likely(n == len)) {
		memcpy(dst, piece, len);
		return;
	}
	while (n) {
		memcpy(dst, piece, n);
		dst += n;
		len -= n;
		n = len ? sroce_reader_next(reader, len, &piece) : 0;
	}
	memset(dst, 0, len);
}

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * An engine that folds several blocks with each instruction. crc_x86.c includes
 * this once for each width, with these defined:
 *
 *   WIDE(name)   the name, with the engine's suffix
 *   __wide       the instructions that it may use
 *   vector_t     its vector
 *   BY_1, BY_2, BY_4   the distances of so many vectors, in each block
 *
 * and a function WIDE(narrow), which folds a vector into one block.
 */

static __always_inline __wide vector_t WIDE(fold)(vector_t v, vector_t distance,
						  vector_t onto)
{
	return wide_mul(v, distance, 0x00) ^ wide_mul(v, distance, 0x11) ^ onto;
}

static __always_inline __wide vector_t WIDE(load_and_copy)(u8 *dst,
							   const u8 *src,
							   size_t at, bool copy)
{
	struct unaligned {
		vector_t value;
	} __packed;
	vector_t v = ((const struct unaligned *)(src + at))->value;

	if (copy) {
		/* Keep the compiler from loading the source a second time. */
		asm("" : "+v"(v));
		((struct unaligned *)(dst + at))->value = v;
	}
	return v;
}

static __always_inline __wide u32 WIDE(crc_body)(u32 crc, u8 *dst,
						 const u8 *src, size_t len,
						 bool copy)
{
	const size_t width = sizeof(vector_t);
	vector_t lane[4];
	size_t at, i;

#pragma GCC unroll 4
	for (i = 0; i < 4; i++)
		lane[i] = WIDE(load_and_copy)(dst, src, i * width, copy);
	lane[0] ^= (vector_t){ crc };

	for (at = 4 * width; at + 4 * width <= len; at += 4 * width) {
#pragma GCC unroll 4
		for (i = 0; i < 4; i++)
			lane[i] = WIDE(fold)(lane[i], BY_4,
					     WIDE(load_and_copy)(dst, src,
								 at + i * width,
								 copy));
	}
	lane[0] = WIDE(fold)(WIDE(fold)(lane[0], BY_2, lane[2]), BY_1,
			     WIDE(fold)(lane[1], BY_2, lane[3]));
	for (; at + width <= len; at += width)
		lane[0] = WIDE(fold)(lane[0], BY_1,
				     WIDE(load_and_copy)(dst, src, at, copy));

	crc = finish_crc(WIDE(narrow)(lane[0]), dst, src, at, len, copy);
	clear_upper_halves();
	return crc;
}

__wide u32 WIDE(sroce_crc)(u32 crc, const void *data, size_t len)
{
	return WIDE(crc_body)(crc, NULL, data, len, false);
}

__wide u32 WIDE(sroce_crc_copy)(u32 crc, void *dst, const void *src, size_t len)
{
	return WIDE(crc_body)(crc, dst, src, len, true);
}

#undef WIDE
#undef __wide
#undef vector_t
#undef BY_1
#undef BY_2
#undef BY_4

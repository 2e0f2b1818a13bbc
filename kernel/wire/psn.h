/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Packet sequence numbers. The wire has 24 bits of them; the transport counts
 * in 32, so that it adds and subtracts without masks.
 */
#ifndef SROCE_WIRE_PSN_H
#define SROCE_WIRE_PSN_H

#include <linux/bitops.h>
#include <linux/types.h>

#define SROCE_PSN_MASK 0xffffffU
/* A PSN up to this far behind the expected one is a duplicate. */
#define SROCE_PSN_WINDOW 0x800000U

/* The PSNs from @first up to, but without, @end. */
struct sroce_psn_range {
	u32 first;
	u32 end;
};

/* The 32-bit PSN nearest to @near that has the low 24 bits of @wire. */
static inline u32 sroce_psn_expand(u32 wire, u32 near)
{
	return near + sign_extend32(wire - near, 23);
}

static inline bool sroce_psn_before(u32 a, u32 b)
{
	return (s32)(a - b) < 0;
}

static inline u32 sroce_psn_min(u32 a, u32 b)
{
	return sroce_psn_before(a, b) ? a : b;
}

static inline u32 sroce_psn_max(u32 a, u32 b)
{
	return sroce_psn_before(a, b) ? b : a;
}

static inline bool sroce_psn_in_range(u32 psn, struct sroce_psn_range range)
{
	return psn - range.first < range.end - range.first;
}

/* The PSNs that a message takes. An empty one still needs a packet. */
static inline u32 sroce_psn_count(u32 length, unsigned int mtu_shift)
{
	return length ? ((length - 1) >> mtu_shift) + 1 : 1;
}

#endif

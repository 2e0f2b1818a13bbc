/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The payloads of the packets that two sroce peers add to RoCEv2: HELLO, POLL
 * and SACK. Documentation/wire.md defines them.
 */
#ifndef SROCE_WIRE_EXTENSION_H
#define SROCE_WIRE_EXTENSION_H

#include <linux/bits.h>

#include "psn.h"

/* A HELLO is a datagram for QP 0, which other RoCEv2 ports must drop. */
#define SROCE_HELLO_QPN 0
#define SROCE_HELLO_QKEY 0x73524f43 /* "sROC" */
#define SROCE_HELLO_LEN 8

#define SROCE_POLL_LEN 16

#define SROCE_SACK_LEN (12 + SROCE_POLL_LEN)
#define SROCE_SACK_RANGE_LEN 4
#define SROCE_MAX_SACK_LEN 1024

enum sroce_hello_flags {
	SROCE_HELLO_REPLY = BIT(0),
	SROCE_HELLO_MULTIPATH = BIT(1), /* answer from my requests' ports */
	SROCE_HELLO_PADDING = BIT(2), /* I take padded packets */
};

struct sroce_hello {
	u8 flags;
	u32 qpn; /* that it is for */
};

/* Only its sender gives these a meaning. The peer echoes them. */
struct sroce_poll {
	u32 next_psn;
	u32 repairs;
	u64 sent_at;
};

enum sroce_sack_flags {
	SROCE_SACK_POLLED = BIT(0),
	SROCE_SACK_TRUNCATED = BIT(1), /* more is held than the ranges say */
	SROCE_SACK_NOT_READY = BIT(2), /* the ePSN has been given an RNR NAK */
};

/* Its BTH has the ePSN. The ranges of PSNs that are held follow it. */
struct sroce_sack {
	u32 serial;
	u32 seen_psn; /* 24 bits */
	u8 flags;
	u16 duplicates; /* a running count */
	u16 ranges;
	struct sroce_poll poll;
};

/*
 * These parse a payload of @len bytes. @bytes holds its fixed part, or all of
 * one that is too short. They return false if it is malformed.
 */
bool sroce_hello_parse(struct sroce_hello *hello, const u8 *bytes, u32 len);
bool sroce_poll_parse(struct sroce_poll *poll, const u8 *bytes, u32 len);
bool sroce_sack_parse(struct sroce_sack *sack, const u8 *bytes, u32 len);

void sroce_hello_build(const struct sroce_hello *hello, u8 *bytes);
void sroce_poll_build(const struct sroce_poll *poll, u8 *bytes);
void sroce_sack_build(const struct sroce_sack *sack, u8 *bytes);

/* A range is told from @base: the end of the one before it, or the ePSN. */
bool sroce_sack_range_fits(struct sroce_psn_range range, u32 base);
void sroce_sack_range_build(struct sroce_psn_range range, u32 base, u8 *bytes);
struct sroce_psn_range sroce_sack_range_parse(const u8 *bytes, u32 base);

#endif

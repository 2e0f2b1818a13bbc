/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What each BTH opcode means, and which headers come with it. */
#ifndef SROCE_WIRE_OPCODE_H
#define SROCE_WIRE_OPCODE_H

#include <linux/bits.h>
#include <linux/types.h>

#define SROCE_BTH_LEN 12
#define SROCE_DETH_LEN 8
#define SROCE_XRCETH_LEN 4
#define SROCE_FETH_LEN 4
#define SROCE_RETH_LEN 16
#define SROCE_ATOMICETH_LEN 28
#define SROCE_AETH_LEN 4
#define SROCE_ATOMICACKETH_LEN 8
#define SROCE_IMM_LEN 4
#define SROCE_IETH_LEN 4
#define SROCE_GRANT_LEN 4
#define SROCE_PADETH_LEN 4

#define SROCE_MAX_HEADER_LEN \
	(SROCE_BTH_LEN + SROCE_XRCETH_LEN + SROCE_ATOMICETH_LEN)
/* Of the packets that carry a payload. */
#define SROCE_MAX_DATA_HEADER_LEN \
	(SROCE_BTH_LEN + SROCE_XRCETH_LEN + SROCE_RETH_LEN + SROCE_IMM_LEN)

/* An opcode's top three bits. */
enum sroce_service {
	SROCE_SERVICE_RC = 0x00,
	SROCE_SERVICE_UC = 0x20,
	SROCE_SERVICE_UD = 0x60,
	SROCE_SERVICE_XRC = 0xa0,
	SROCE_SERVICE_MASK = 0xe0,
};

/* A congestion notification packet belongs to no service. */
#define SROCE_CNP 0x81
#define SROCE_CNP_LEN 16

/* For sroce peers alone, from the range that is left to manufacturers. */
enum sroce_extension_opcode {
	SROCE_POLL = 0xc0,
	SROCE_SACK = 0xc1,
	SROCE_RC_METERED_READ = 0xc2,
	SROCE_XRC_METERED_READ = 0xc3,
	SROCE_PADDED = 0xc4, /* a PADETH follows, with the true opcode */
};

/* An opcode's low five bits. */
enum sroce_opcode {
	SROCE_SEND_FIRST = 0x00,
	SROCE_SEND_MIDDLE = 0x01,
	SROCE_SEND_LAST = 0x02,
	SROCE_SEND_LAST_IMM = 0x03,
	SROCE_SEND_ONLY = 0x04,
	SROCE_SEND_ONLY_IMM = 0x05,
	SROCE_WRITE_FIRST = 0x06,
	SROCE_WRITE_MIDDLE = 0x07,
	SROCE_WRITE_LAST = 0x08,
	SROCE_WRITE_LAST_IMM = 0x09,
	SROCE_WRITE_ONLY = 0x0a,
	SROCE_WRITE_ONLY_IMM = 0x0b,
	SROCE_READ_REQUEST = 0x0c,
	SROCE_READ_RESPONSE_FIRST = 0x0d,
	SROCE_READ_RESPONSE_MIDDLE = 0x0e,
	SROCE_READ_RESPONSE_LAST = 0x0f,
	SROCE_READ_RESPONSE_ONLY = 0x10,
	SROCE_ACKNOWLEDGE = 0x11,
	SROCE_ATOMIC_ACKNOWLEDGE = 0x12,
	SROCE_COMPARE_SWAP = 0x13,
	SROCE_FETCH_ADD = 0x14,
	SROCE_SEND_LAST_INV = 0x16,
	SROCE_SEND_ONLY_INV = 0x17,
	SROCE_FLUSH = 0x1c,
	SROCE_ATOMIC_WRITE = 0x1d,
};

enum sroce_operation {
	SROCE_OP_UNSUPPORTED,
	SROCE_OP_SEND,
	SROCE_OP_WRITE,
	SROCE_OP_READ,
	SROCE_OP_COMPARE_SWAP,
	SROCE_OP_FETCH_ADD,
	SROCE_OP_ATOMIC_WRITE,
	SROCE_OP_FLUSH,
	SROCE_OP_READ_RESPONSE,
	SROCE_OP_ATOMIC_ACK,
	SROCE_OP_ACK,
	SROCE_OP_CNP,
	SROCE_OP_POLL,
	SROCE_OP_SACK,
};

enum sroce_traits {
	/* The packet's place in its message. */
	SROCE_FIRST = BIT(0),
	SROCE_LAST = BIT(1),
	SROCE_ONLY = SROCE_FIRST | SROCE_LAST,
	SROCE_IS_RESPONSE = BIT(2),
	/* A request that an ACK does not settle: it has its own response. */
	SROCE_IS_RD_ATOMIC = BIT(3),
	/* What follows the BTH, in the order of the wire. */
	SROCE_HAS_DETH = BIT(4),
	SROCE_HAS_XRCETH = BIT(5),
	SROCE_HAS_FETH = BIT(6),
	SROCE_HAS_RETH = BIT(7),
	SROCE_HAS_ATOMICETH = BIT(8),
	SROCE_HAS_AETH = BIT(9),
	SROCE_HAS_ATOMICACKETH = BIT(10),
	SROCE_HAS_IMM = BIT(11),
	SROCE_HAS_IETH = BIT(12),
	SROCE_HAS_GRANT = BIT(13),
	SROCE_HAS_PAYLOAD = BIT(14),
};

struct sroce_opcode_info {
	u8 operation;
	u8 header_len;
	u16 traits;
};

/* All zero for an opcode that is reserved or not implemented. */
extern const struct sroce_opcode_info sroce_opcodes[256];

static inline unsigned int sroce_place(bool first, bool last)
{
	return (first ? SROCE_FIRST : 0) | (last ? SROCE_LAST : 0);
}

/* A message's opcodes, indexed by sroce_place(). */
#define SROCE_OPCODE_SEQUENCE(kind, last, only)       \
	{                                             \
		[0] = SROCE_##kind##_MIDDLE,          \
		[SROCE_FIRST] = SROCE_##kind##_FIRST, \
		[SROCE_LAST] = SROCE_##kind##_##last, \
		[SROCE_ONLY] = SROCE_##kind##_##only, \
	}

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A RoCEv2 packet from the BTH on, and the one parser and one builder that
 * know its bytes. All other code sees struct sroce_packet.
 */
#ifndef SROCE_WIRE_PACKET_H
#define SROCE_WIRE_PACKET_H

#include <linux/unaligned.h>

#include "opcode.h"
#include "psn.h"

#define SROCE_UDP_PORT 4791
#define SROCE_ICRC_LEN 4
#define SROCE_MIN_PACKET_LEN (SROCE_BTH_LEN + SROCE_ICRC_LEN)
#define SROCE_MAX_PAYLOAD 4096
#define SROCE_MAX_PACKET_LEN \
	(SROCE_MAX_HEADER_LEN + SROCE_MAX_PAYLOAD + SROCE_ICRC_LEN)
#define SROCE_MAX_PADDING 4096
#define SROCE_ATOMIC_LEN 8

/* In the BTH's third word. */
#define SROCE_BTH_ACK_REQUEST BIT(31)

#define SROCE_QPN_MASK 0xffffffU
#define SROCE_MULTICAST_QPN 0xffffffU
#define SROCE_DEFAULT_PKEY 0xffff

/* The AETH's syndrome: a kind, and below it credits, a delay or a code. */
enum sroce_syndrome {
	SROCE_AETH_KIND = 0xe0,
	SROCE_AETH_VALUE = 0x1f,

	SROCE_AETH_ACK = 0x00,
	SROCE_AETH_RNR = 0x20,
	SROCE_AETH_NAK = 0x60,

	SROCE_ACK_NO_CREDITS = SROCE_AETH_ACK | 0x1f,
	SROCE_NAK_SEQUENCE = SROCE_AETH_NAK | 0,
	SROCE_NAK_INVALID_REQUEST = SROCE_AETH_NAK | 1,
	SROCE_NAK_REMOTE_ACCESS = SROCE_AETH_NAK | 2,
	SROCE_NAK_REMOTE_OPERATION = SROCE_AETH_NAK | 3,
	SROCE_NAK_INVALID_RD_REQUEST = SROCE_AETH_NAK | 4,
};

/* Fields of a header that the opcode lacks are neither written nor read. */
struct sroce_packet {
	struct sroce_opcode_info info; /* set by the parser only */
	u8 opcode;
	bool solicited;
	bool ack_request;
	u16 pkey; /* the builder always sends the default */
	u16 padding; /* a PADETH, and zeros before the payload; or 0 */
	u32 qpn;
	u32 psn;
	u32 payload_len;

	/* DETH */
	u32 qkey;
	u32 src_qpn;
	/* XRCETH */
	u32 srqn;
	/* FETH */
	u8 flush_type;
	u8 flush_level;
	/* RETH; or the AtomicETH, which parses with a length of 8 */
	u64 addr;
	u32 rkey;
	u32 length;
	u64 swap_add;
	u64 compare;
	/* AETH and AtomicAckETH */
	u8 syndrome;
	u32 msn;
	u64 original;

	union {
		__be32 imm;
		u32 invalidate_rkey;
		u32 grant; /* how many of a READ's responses may be sent */
	};
};

bool sroce_packet_parse(struct sroce_packet *pkt, const u8 *head, u32 len);
void sroce_packet_build(const struct sroce_packet *pkt, u8 *head);

static inline u32 sroce_packet_pad(const struct sroce_packet *pkt)
{
	return -pkt->payload_len & 3;
}

static inline u32 sroce_payload_offset(const struct sroce_packet *pkt)
{
	return sroce_opcodes[pkt->opcode].header_len + pkt->padding;
}

/* What the builder writes: the headers, without the zeros of any padding. */
static inline u32 sroce_packet_head_len(const struct sroce_packet *pkt)
{
	return sroce_opcodes[pkt->opcode].header_len +
	       (pkt->padding ? SROCE_PADETH_LEN : 0);
}

/* From the BTH to the end of the ICRC. */
static inline u32 sroce_packet_len(const struct sroce_packet *pkt)
{
	return sroce_payload_offset(pkt) + pkt->payload_len +
	       sroce_packet_pad(pkt) + SROCE_ICRC_LEN;
}

static inline u32 sroce_bth_sequence(const u8 *bth)
{
	return get_unaligned_be32(bth + 8);
}

static inline void sroce_bth_set_sequence(u8 *bth, u32 sequence)
{
	put_unaligned_be32(sequence, bth + 8);
}

/* Whether two BTHs differ in nothing but their third words. */
static inline bool sroce_bth_is_like(const u8 *bth, const u8 *other)
{
	return get_unaligned((const u64 *)bth) ==
	       get_unaligned((const u64 *)other);
}

static inline void sroce_reth_parse(const u8 *reth, u64 *addr, u32 *rkey,
				    u32 *length)
{
	*addr = get_unaligned_be64(reth);
	*rkey = get_unaligned_be32(reth + 8);
	*length = get_unaligned_be32(reth + 12);
}

static inline void sroce_reth_build(u8 *reth, u64 addr, u32 rkey, u32 length)
{
	put_unaligned_be64(addr, reth);
	put_unaligned_be32(rkey, reth + 8);
	put_unaligned_be32(length, reth + 12);
}

/*
 * @pkt has the headers @last. If those at @head have the next PSN, and otherwise
 * the same BTH and PADETH, gives @pkt that PSN. A request for an ACK is carried
 * along. No other header is looked at.
 */
static inline bool sroce_packet_advance(struct sroce_packet *pkt,
					const u8 *last, const u8 *head)
{
	u32 sequence = sroce_bth_sequence(head);

	if (!sroce_bth_is_like(head, last) ||
	    (sequence - pkt->psn - 1) & SROCE_PSN_MASK ||
	    (pkt->padding && get_unaligned_be32(head + SROCE_BTH_LEN) !=
				     get_unaligned_be32(last + SROCE_BTH_LEN)))
		return false;
	pkt->psn = sequence & SROCE_PSN_MASK;
	pkt->ack_request |= !!(sequence & SROCE_BTH_ACK_REQUEST);
	return true;
}

static inline u32 sroce_bth_qpn(const u8 *bth)
{
	return get_unaligned_be32(bth + 4) & SROCE_QPN_MASK;
}

#endif

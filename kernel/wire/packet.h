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

/* From the BTH to the end of the ICRC. */
static inline u32 sroce_packet_len(const struct sroce_packet *pkt)
{
	return sroce_opcodes[pkt->opcode].header_len + pkt->payload_len +
	       sroce_packet_pad(pkt) + SROCE_ICRC_LEN;
}

/*
 * If @bth is that of the packet after @pkt, and otherwise like its BTH @last,
 * turns @pkt into that packet. A request for an ACK is carried along.
 */
static inline bool sroce_packet_advance(struct sroce_packet *pkt,
					const u8 *last, const u8 *bth)
{
	u32 sequence = get_unaligned_be32(bth + 8);

	if (get_unaligned((const u64 *)bth) !=
		    get_unaligned((const u64 *)last) ||
	    (sequence - pkt->psn - 1) & SROCE_PSN_MASK)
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

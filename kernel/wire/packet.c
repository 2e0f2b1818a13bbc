// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Transport headers, from bytes and to bytes (IBTA volume 1, 9.2 and 9.3). */

#include <linux/bitfield.h>

#include "packet.h"

/* The BTH's first word. */
#define BTH_OPCODE GENMASK(31, 24)
#define BTH_SOLICITED BIT(23)
#define BTH_MIGRATED BIT(22)
#define BTH_PAD GENMASK(21, 20)
#define BTH_VERSION GENMASK(19, 16)
#define BTH_PKEY GENMASK(15, 0)
/* Its second. */
#define BTH_BECN BIT(30)

#define PADETH_OPCODE GENMASK(31, 24)
#define PADETH_WORDS GENMASK(9, 0) /* of zeros */

#define FETH_LEVEL GENMASK(5, 4)
#define FETH_TYPE GENMASK(3, 0)

#define AETH_SYNDROME GENMASK(31, 24)
#define AETH_MSN GENMASK(23, 0)

static void parse_extensions(struct sroce_packet *pkt, const u8 *p)
{
	u16 traits = pkt->info.traits;

	if (traits & SROCE_HAS_DETH) {
		pkt->qkey = get_unaligned_be32(p);
		pkt->src_qpn = get_unaligned_be32(p + 4) & SROCE_QPN_MASK;
		p += SROCE_DETH_LEN;
	}
	if (traits & SROCE_HAS_XRCETH) {
		pkt->srqn = get_unaligned_be32(p) & SROCE_QPN_MASK;
		p += SROCE_XRCETH_LEN;
	}
	if (traits & SROCE_HAS_FETH) {
		pkt->flush_type = FIELD_GET(FETH_TYPE, get_unaligned_be32(p));
		pkt->flush_level = FIELD_GET(FETH_LEVEL, get_unaligned_be32(p));
		p += SROCE_FETH_LEN;
	}
	if (traits & SROCE_HAS_ATOMICETH) {
		pkt->addr = get_unaligned_be64(p);
		pkt->rkey = get_unaligned_be32(p + 8);
		pkt->length = SROCE_ATOMIC_LEN;
		pkt->swap_add = get_unaligned_be64(p + 12);
		pkt->compare = get_unaligned_be64(p + 20);
	}
	if (traits & SROCE_HAS_RETH) {
		sroce_reth_parse(p, &pkt->addr, &pkt->rkey, &pkt->length);
		p += SROCE_RETH_LEN;
	}
	if (traits & SROCE_HAS_AETH) {
		u32 aeth = get_unaligned_be32(p);

		pkt->syndrome = FIELD_GET(AETH_SYNDROME, aeth);
		pkt->msn = FIELD_GET(AETH_MSN, aeth);
		p += SROCE_AETH_LEN;
	}
	if (traits & SROCE_HAS_IMM)
		pkt->imm = get_unaligned((const __be32 *)p);
	else if (traits & SROCE_HAS_IETH)
		pkt->invalidate_rkey = get_unaligned_be32(p);
	else if (traits & SROCE_HAS_ATOMICACKETH)
		pkt->original = get_unaligned_be64(p);
	else if (traits & SROCE_HAS_GRANT)
		pkt->grant = get_unaligned_be32(p);
}

/* Only what RC and XRC use for SEND, WRITE and READ is ever padded. */
static bool parse_padeth(struct sroce_packet *pkt, const u8 *padeth)
{
	u32 word = get_unaligned_be32(padeth);
	u8 service, operation;

	pkt->opcode = FIELD_GET(PADETH_OPCODE, word);
	pkt->padding = SROCE_PADETH_LEN + 4 * FIELD_GET(PADETH_WORDS, word);
	service = pkt->opcode & SROCE_SERVICE_MASK;
	operation = sroce_opcodes[pkt->opcode].operation;
	return (service == SROCE_SERVICE_RC || service == SROCE_SERVICE_XRC) &&
	       (operation == SROCE_OP_SEND || operation == SROCE_OP_WRITE ||
		operation == SROCE_OP_READ ||
		operation == SROCE_OP_READ_RESPONSE);
}

/*
 * Parse a packet of @len bytes, ICRC included. @head holds the headers that
 * its opcodes call for, or all of a packet too short. Returns false if it is
 * malformed. An unsupported opcode is not: its sender is owed a NAK, so it
 * parses as a BTH with no payload.
 */
bool sroce_packet_parse(struct sroce_packet *pkt, const u8 *head, u32 len)
{
	const u8 *extensions = head + SROCE_BTH_LEN;
	u32 word, sequence, pad, overhead;

	if (len < SROCE_MIN_PACKET_LEN || len % 4)
		return false;
	word = get_unaligned_be32(head);
	sequence = sroce_bth_sequence(head);
	if (word & BTH_VERSION)
		return false;

	pkt->opcode = FIELD_GET(BTH_OPCODE, word);
	pkt->padding = 0;
	if (pkt->opcode == SROCE_PADDED) {
		if (!parse_padeth(pkt, extensions))
			return false;
		extensions += SROCE_PADETH_LEN;
	}
	pkt->info = sroce_opcodes[pkt->opcode];
	pkt->solicited = word & BTH_SOLICITED;
	pkt->pkey = FIELD_GET(BTH_PKEY, word);
	pkt->qpn = sroce_bth_qpn(head);
	pkt->ack_request = sequence & SROCE_BTH_ACK_REQUEST;
	pkt->psn = sequence & SROCE_PSN_MASK;
	pkt->payload_len = 0;
	if (pkt->info.operation == SROCE_OP_UNSUPPORTED)
		return true;

	pad = FIELD_GET(BTH_PAD, word);
	overhead = pkt->info.header_len + pkt->padding + pad + SROCE_ICRC_LEN;
	if (len < overhead)
		return false;
	pkt->payload_len = len - overhead;
	if (pkt->payload_len >
	    (pkt->info.traits & SROCE_HAS_PAYLOAD ? SROCE_MAX_PAYLOAD : 0))
		return false;

	if (pkt->info.header_len > SROCE_BTH_LEN)
		parse_extensions(pkt, extensions);
	return true;
}

static void build_extensions(const struct sroce_packet *pkt, u16 traits, u8 *p)
{
	if (traits & SROCE_HAS_DETH) {
		put_unaligned_be32(pkt->qkey, p);
		put_unaligned_be32(pkt->src_qpn & SROCE_QPN_MASK, p + 4);
		p += SROCE_DETH_LEN;
	}
	if (traits & SROCE_HAS_XRCETH) {
		put_unaligned_be32(pkt->srqn & SROCE_QPN_MASK, p);
		p += SROCE_XRCETH_LEN;
	}
	if (traits & SROCE_HAS_FETH) {
		put_unaligned_be32(FIELD_PREP(FETH_TYPE, pkt->flush_type) |
					   FIELD_PREP(FETH_LEVEL,
						      pkt->flush_level),
				   p);
		p += SROCE_FETH_LEN;
	}
	if (traits & SROCE_HAS_ATOMICETH) {
		put_unaligned_be64(pkt->addr, p);
		put_unaligned_be32(pkt->rkey, p + 8);
		put_unaligned_be64(pkt->swap_add, p + 12);
		put_unaligned_be64(pkt->compare, p + 20);
	}
	if (traits & SROCE_HAS_RETH) {
		sroce_reth_build(p, pkt->addr, pkt->rkey, pkt->length);
		p += SROCE_RETH_LEN;
	}
	if (traits & SROCE_HAS_AETH) {
		put_unaligned_be32(FIELD_PREP(AETH_SYNDROME, pkt->syndrome) |
					   FIELD_PREP(AETH_MSN, pkt->msn),
				   p);
		p += SROCE_AETH_LEN;
	}
	if (traits & SROCE_HAS_IMM)
		put_unaligned(pkt->imm, (__be32 *)p);
	else if (traits & SROCE_HAS_IETH)
		put_unaligned_be32(pkt->invalidate_rkey, p);
	else if (traits & SROCE_HAS_ATOMICACKETH)
		put_unaligned_be64(pkt->original, p);
	else if (traits & SROCE_HAS_GRANT)
		put_unaligned_be32(pkt->grant, p);
}

/* Write the headers that the opcode calls for. */
void sroce_packet_build(const struct sroce_packet *pkt, u8 *head)
{
	const struct sroce_opcode_info *info = &sroce_opcodes[pkt->opcode];
	u8 opcode = pkt->padding ? SROCE_PADDED : pkt->opcode;
	u8 *extensions = head + SROCE_BTH_LEN;
	bool cnp = opcode == SROCE_CNP;

	/* A QP with no alternate path is always in the migrated state. */
	put_unaligned_be32(FIELD_PREP(BTH_OPCODE, opcode) |
				   FIELD_PREP(BTH_SOLICITED, pkt->solicited) |
				   FIELD_PREP(BTH_MIGRATED, !cnp) |
				   FIELD_PREP(BTH_PAD, sroce_packet_pad(pkt)) |
				   SROCE_DEFAULT_PKEY,
			   head);
	put_unaligned_be32(FIELD_PREP(BTH_BECN, cnp) |
				   (pkt->qpn & SROCE_QPN_MASK),
			   head + 4);
	put_unaligned_be32(FIELD_PREP(SROCE_BTH_ACK_REQUEST, pkt->ack_request) |
				   (pkt->psn & SROCE_PSN_MASK),
			   head + 8);
	if (pkt->padding) {
		u32 words = (pkt->padding - SROCE_PADETH_LEN) / 4;

		put_unaligned_be32(FIELD_PREP(PADETH_OPCODE, pkt->opcode) |
					   FIELD_PREP(PADETH_WORDS, words),
				   extensions);
		extensions += SROCE_PADETH_LEN;
	}
	if (info->header_len > SROCE_BTH_LEN)
		build_extensions(pkt, info->traits, extensions);
}

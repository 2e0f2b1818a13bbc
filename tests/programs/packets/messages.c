// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Adds to a burst what a peer that keeps to the rules would send. */

#include "packets.h"

#define ENDINGS (SROCE_HAS_IMM | SROCE_HAS_IETH)

void aim(struct sroce_packet *pkt, struct ibv_sge target)
{
	pkt->addr = target.addr;
	pkt->length = target.length;
	pkt->rkey = target.lkey;
}

/* RC's opcode, in the subject's service whether or not that has it. */
static u8 find_opcode(enum sroce_operation operation, u16 traits)
{
	for (u8 opcode = 0; opcode < SROCE_SERVICE_UC; opcode++)
		if (sroce_opcodes[opcode].operation == operation &&
		    (sroce_opcodes[opcode].traits & (SROCE_ONLY | ENDINGS)) ==
			    traits)
			return subject.service | opcode;
	errx(1, "operation %d has no opcode with traits %#x", operation,
	     traits);
}

/* A SEND or a WRITE. @ending is the header, if any, that only its end has. */
void add_message(struct burst *burst, enum sroce_operation operation,
		 u16 ending, u32 psn, struct ibv_sge target)
{
	u32 left = target.length;

	do {
		bool first = left == target.length, last = left <= subject.mtu;
		u32 len = last ? left : subject.mtu;
		u8 opcode = find_opcode(operation, sroce_place(first, last) |
							   (last ? ending : 0));
		struct sroce_packet *pkt = burst_add(burst, opcode, psn++, len);

		aim(pkt, target);
		pkt->invalidate_rkey = areas[WINDOW].key;
		left -= len;
	} while (left);
}

void add_responses(struct burst *burst, u32 psn, u32 length)
{
	add_message(burst, SROCE_OP_READ_RESPONSE, 0, psn,
		    (struct ibv_sge){ .length = length });
}

void add_ack(struct burst *burst, u32 psn, u8 syndrome)
{
	burst_add(burst, subject.service | SROCE_ACKNOWLEDGE, psn, 0)->syndrome =
		syndrome;
}

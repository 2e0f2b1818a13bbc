/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * In a run of packets the PSN and the IPv4 ID count up, and the other bytes of
 * the headers stay the same, but for the AckReq bit. A CRC is linear: flipping
 * some bits of a message flips bits of its CRC that depend only on where they
 * are. So each packet's CRC after its headers follows from the last one's.
 */
#ifndef SROCE_WIRE_ICRC_RUN_H
#define SROCE_WIRE_ICRC_RUN_H

#include <linux/bitops.h>

#include "packet.h"

#define SROCE_IP_ID_BITS 16
#define SROCE_PSN_BITS 24

/* Entry n is for a count that flips its bits 0 to n. */
struct sroce_icrc_flips {
	u32 ip_id[SROCE_IP_ID_BITS];
	u32 psn[SROCE_PSN_BITS];
	u32 ack_request;
};

/* By the length of the headers from the BTH on, in words. Entry 0 is zeros. */
extern struct sroce_icrc_flips
	sroce_icrc_flips[SROCE_MAX_DATA_HEADER_LEN / 4 + 1];

struct sroce_icrc_run {
	const u32 *id_flips; /* all zero if the ID does not count up */
	const u32 *psn_flips;
	u32 ack_flips;
	u32 crc; /* of the last packet, up to the end of its headers */
	u32 sequence; /* its BTH's third word */
	u32 ip_id;
};

void sroce_icrc_run_init(void);

/* @crc covers the IP and UDP headers, and @head_len bytes from @head on. */
static inline struct sroce_icrc_run
sroce_icrc_run_begin(u32 crc, const u8 *head, u32 head_len, u16 ip_id,
		     bool id_rises)
{
	const struct sroce_icrc_flips *flips = &sroce_icrc_flips[head_len / 4];

	return (struct sroce_icrc_run){
		.id_flips = id_rises ? flips->ip_id : sroce_icrc_flips[0].ip_id,
		.psn_flips = flips->psn,
		.ack_flips = flips->ack_request,
		.crc = crc,
		.sequence = sroce_bth_sequence(head),
		.ip_id = ip_id,
	};
}

/* Whether a BTH's third word may follow. A run ends where the PSN wraps. */
static inline bool sroce_icrc_run_is_next(const struct sroce_icrc_run *run,
					  u32 sequence)
{
	return !((sequence ^ (run->sequence + 1)) & ~SROCE_BTH_ACK_REQUEST) &&
	       sequence & SROCE_PSN_MASK;
}

/* @sequence has the next PSN, and the same reserved bits. Returns the CRC. */
static __always_inline u32 sroce_icrc_run_next(struct sroce_icrc_run *run,
					       u32 sequence)
{
	u32 crc = run->crc;

	crc ^= run->id_flips[__ffs(++run->ip_id | BIT(SROCE_IP_ID_BITS - 1))];
	crc ^= run->psn_flips[__ffs(sequence | BIT(SROCE_PSN_BITS - 1))];
	if ((sequence ^ run->sequence) & SROCE_BTH_ACK_REQUEST)
		crc ^= run->ack_flips;
	run->sequence = sequence;
	run->crc = crc;
	return crc;
}

#endif

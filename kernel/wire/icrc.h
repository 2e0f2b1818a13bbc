/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The invariant CRC covers a packet from its IP header on, with ones in place
 * of whatever a router may change. Here are the headers that need this
 * masking. The packets of a batch share it, but for their length and ID.
 */
#ifndef SROCE_WIRE_ICRC_H
#define SROCE_WIRE_ICRC_H

#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/udp.h>

#include "crc.h"
#include "opcode.h"

/* What the CRC comes to over a whole packet whose ICRC is right. */
#define SROCE_ICRC_RESIDUE 0xdebb20e3

/* Ones stand in for InfiniBand's local route header. */
#define SROCE_ICRC_LRH_LEN 8

/* Either IP header ends where the UDP header starts. */
struct sroce_icrc {
	union {
		struct {
			u8 unused[sizeof(struct ipv6hdr) - sizeof(struct iphdr)];
			u8 lrh[SROCE_ICRC_LRH_LEN];
			struct iphdr ip;
		} v4;
		struct {
			u8 lrh[SROCE_ICRC_LRH_LEN];
			struct ipv6hdr ip;
		} v6;
	};
	struct udphdr udp;
	u8 head[SROCE_MAX_HEADER_LEN];
	bool ipv6;
};

/* @ip has no options or extension headers, and the UDP header follows it. */
void sroce_icrc_init(struct sroce_icrc *icrc, const void *ip, bool ipv6);

/*
 * The CRC of a packet of @packet_len bytes from the BTH to the end of the
 * ICRC, up to its first @head_len bytes, which are in icrc->head.
 */
u32 sroce_icrc_start(struct sroce_icrc *icrc, enum sroce_crc_engine engine,
		     u16 ip_id, u32 packet_len, u32 head_len);

#endif

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The masked headers that open the ICRC (IBTA annex A17, 3.3). */

#include <linux/build_bug.h>
#include <linux/string.h>

#include "icrc.h"

/* The BTH's byte of congestion bits, which switches may set. */
#define BTH_VARIANT_BYTE 4

static_assert(offsetof(struct sroce_icrc, head) ==
	      SROCE_ICRC_LRH_LEN + sizeof(struct ipv6hdr) +
		      sizeof(struct udphdr));

void sroce_icrc_init(struct sroce_icrc *icrc, const void *ip, bool ipv6)
{
	icrc->ipv6 = ipv6;
	if (ipv6) {
		memset(icrc->v6.lrh, 0xff, sizeof(icrc->v6.lrh));
		memcpy(&icrc->v6.ip, ip, sizeof(icrc->v6.ip));
		memcpy(&icrc->udp, ip + sizeof(icrc->v6.ip), sizeof(icrc->udp));
		icrc->v6.ip.priority = 0xf;
		memset(icrc->v6.ip.flow_lbl, 0xff,
		       sizeof(icrc->v6.ip.flow_lbl));
		icrc->v6.ip.hop_limit = 0xff;
	} else {
		memset(icrc->v4.lrh, 0xff, sizeof(icrc->v4.lrh));
		memcpy(&icrc->v4.ip, ip, sizeof(icrc->v4.ip));
		memcpy(&icrc->udp, ip + sizeof(icrc->v4.ip), sizeof(icrc->udp));
		icrc->v4.ip.tos = 0xff;
		icrc->v4.ip.ttl = 0xff;
		icrc->v4.ip.check = (__force __sum16)0xffff;
	}
	icrc->udp.check = (__force __sum16)0xffff;
}

u32 sroce_icrc_start(struct sroce_icrc *icrc, enum sroce_crc_engine engine,
		     u16 ip_id, u32 packet_len, u32 head_len)
{
	u32 udp_len = sizeof(icrc->udp) + packet_len;
	size_t start = 0;

	icrc->udp.len = htons(udp_len);
	if (icrc->ipv6) {
		icrc->v6.ip.payload_len = htons(udp_len);
	} else {
		icrc->v4.ip.tot_len = htons(sizeof(icrc->v4.ip) + udp_len);
		icrc->v4.ip.id = htons(ip_id);
		start = offsetof(struct sroce_icrc, v4.lrh);
	}
	icrc->head[BTH_VARIANT_BYTE] = 0xff;
	return sroce_crc(engine, ~0U, (u8 *)icrc + start,
			 offsetof(struct sroce_icrc, head) - start + head_len);
}

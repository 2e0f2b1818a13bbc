// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Works out how the CRC changes from one packet's headers to the next's. */

#include <linux/cache.h>
#include <linux/crc32.h>
#include <linux/ip.h>
#include <linux/udp.h>

#include "icrc_run.h"

struct sroce_icrc_flips
	sroce_icrc_flips[SROCE_MAX_DATA_HEADER_LEN / 4 + 1] __ro_after_init;

/* Of headers that are zero, but for these two fields. */
static u32 crc_of_flips(u16 ip_id, u32 sequence, u32 head_len)
{
	struct {
		struct iphdr ip;
		struct udphdr udp;
		u8 head[SROCE_MAX_DATA_HEADER_LEN];
	} headers = { .ip.id = htons(ip_id) };

	sroce_bth_set_sequence(headers.head, sequence);
	return crc32_le(0, (u8 *)&headers,
			offsetof(typeof(headers), head) + head_len);
}

void sroce_icrc_run_init(void)
{
	u32 len, n;

	for (len = SROCE_BTH_LEN; len <= SROCE_MAX_DATA_HEADER_LEN; len += 4) {
		struct sroce_icrc_flips *flips = &sroce_icrc_flips[len / 4];

		for (n = 0; n < SROCE_IP_ID_BITS; n++)
			flips->ip_id[n] = crc_of_flips(GENMASK(n, 0), 0, len);
		for (n = 0; n < SROCE_PSN_BITS; n++)
			flips->psn[n] = crc_of_flips(0, GENMASK(n, 0), len);
		flips->ack_request =
			crc_of_flips(0, SROCE_BTH_ACK_REQUEST, len);
	}
}

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The bytes on the wire, for those who build, parse or spoil packets. */
#ifndef SROCE_NIC_LAYOUT_H
#define SROCE_NIC_LAYOUT_H

#include <linux/bitfield.h>
#include <linux/udp.h>

#include "packet.h"

#define NIC_UDP_PORT 4791
#define NIC_DEFAULT_PKEY 0xffff
#define NIC_RETH_LEN 16
#define NIC_ATOMIC_ETH_LEN 28
#define NIC_CNP_RESERVED_LEN 16
#define NIC_ICRC_LEN 4

struct nic_bth {
	u8 opcode;
	u8 flags;
#define BTH_SE BIT(7)
#define BTH_MIGREQ BIT(6)
#define BTH_PAD_COUNT GENMASK(5, 4)
#define BTH_TVER GENMASK(3, 0)
	__be16 pkey;
	__be32 qp;
#define BTH_BECN BIT(30)
#define BTH_RESERVED_6 GENMASK(29, 24)
#define BTH_VARIANT GENMASK(31, 24)
	__be32 psn;
#define BTH_ACKREQ BIT(31)
#define BTH_RESERVED_7 GENMASK(30, 24)
} __packed;

static inline struct nic_bth *nic_bth(const struct sk_buff *skb)
{
	return (struct nic_bth *)(udp_hdr(skb) + 1);
}

/* The BTH, and all that follows it before the payload. */
u32 nic_headers_len(u8 opcode);
u32 nic_icrc(const struct sk_buff *skb);

#endif

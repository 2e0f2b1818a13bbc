/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The NIC's own reading of the RoCEv2 formats: IBTA volume 1, 9.2 and 9.3, and
 * annex A17. A mistake in kernel/wire/ cannot cancel out here.
 */
#ifndef SROCE_NIC_PACKET_H
#define SROCE_NIC_PACKET_H

#include <linux/in6.h>
#include <linux/skbuff.h>

#define NIC_24_BITS 0xffffff

enum nic_opcode {
	NIC_SEND_FIRST,
	NIC_SEND_MIDDLE,
	NIC_SEND_LAST,
	NIC_SEND_LAST_IMM,
	NIC_SEND_ONLY,
	NIC_SEND_ONLY_IMM,
	NIC_WRITE_FIRST,
	NIC_WRITE_MIDDLE,
	NIC_WRITE_LAST,
	NIC_WRITE_LAST_IMM,
	NIC_WRITE_ONLY,
	NIC_WRITE_ONLY_IMM,
	NIC_READ_REQUEST,
	NIC_READ_RESPONSE_FIRST,
	NIC_READ_RESPONSE_MIDDLE,
	NIC_READ_RESPONSE_LAST,
	NIC_READ_RESPONSE_ONLY,
	NIC_ACKNOWLEDGE,
	NIC_ATOMIC_ACKNOWLEDGE,
	NIC_COMPARE_SWAP,
	NIC_FETCH_ADD,
	NIC_CNP = 0x81,
};

/* What an opcode says about its packet. */
enum nic_trait {
	NIC_IS_SEND = BIT(0),
	NIC_IS_WRITE = BIT(1),
	NIC_IS_READ = BIT(2),
	NIC_IS_ATOMIC = BIT(3),
	NIC_IS_RESPONSE = BIT(4),
	NIC_IS_CNP = BIT(5),
	NIC_STARTS = BIT(6), /* a message */
	NIC_ENDS = BIT(7),
	NIC_HAS_RETH = BIT(8),
	NIC_HAS_ATOMIC_ETH = BIT(9),
	NIC_HAS_AETH = BIT(10),
	NIC_HAS_ATOMIC_ACK_ETH = BIT(11),
	NIC_HAS_IMMDT = BIT(12),
	NIC_HAS_PAYLOAD = BIT(13),
};

/* A syndrome is a type, and a credit count, a timer or a code. */
#define NIC_SYNDROME_VALUE 0x1f

enum nic_syndrome {
	NIC_ACK = 0x00,
	NIC_RNR_NAK = 0x20,
	NIC_NAK = 0x60,
	NIC_NAK_PSN_SEQUENCE = NIC_NAK,
	NIC_NAK_INVALID_REQUEST,
	NIC_NAK_REMOTE_ACCESS,
	NIC_NAK_REMOTE_OPERATIONAL,
};

struct nic_packet {
	u8 opcode;
	bool ack_request;
	u32 dest_qp;
	u64 psn; /* 24 bits on the wire; a QP counts on, so its own never wrap */

	u64 va;
	u32 rkey;
	u32 dma_length;
	u64 swap_add;
	u64 compare;
	__be32 immediate;

	u8 syndrome;
	u32 msn;
	u64 original;

	const u8 *payload;
	u32 payload_len; /* without the pad */
};

struct nic_path {
	struct in6_addr source; /* IPv4 addresses are mapped */
	struct in6_addr destination;
	u16 source_port;
};

/* 0 for an opcode that the NIC does not have. */
u32 nic_traits(u8 opcode);

/* Whether it has any of them. */
static inline bool nic_packet_is(const struct nic_packet *pkt, u32 traits)
{
	return nic_traits(pkt->opcode) & traits;
}

static inline u8 nic_syndrome_type(const struct nic_packet *pkt)
{
	return pkt->syndrome & ~NIC_SYNDROME_VALUE;
}

/* In all of these an skb is linear, and is one packet from its IP header on. */
struct sk_buff *nic_packet_build(const struct nic_packet *pkt,
				 const struct nic_path *path, u16 ip_id);
/* Fills in the lengths in the IP and UDP headers. */
void nic_packet_set_lengths(struct sk_buff *skb);
void nic_packet_set_icrc(struct sk_buff *skb);
/* Returns the rule that the packet breaks whatever its QP, or NULL. */
const char *nic_packet_parse(const struct sk_buff *skb, struct nic_packet *pkt,
			     struct nic_path *path);

#endif

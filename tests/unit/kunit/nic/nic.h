/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A model of a strict hardware NIC, with RC QPs. It takes the place of sroce on
 * a host of the virtual network, and shares no code with it. This is what a
 * program sees of it; qp.h has the state of a QP.
 */
#ifndef SROCE_NIC_H
#define SROCE_NIC_H

#include <linux/skbuff.h>
#include <rdma/ib_verbs.h>

#include "../vnet/vnet.h"

#define NIC_MAX_RD_ATOMIC 16
#define NIC_MAX_WR 128

struct nic_qp;
struct vnet_host;
struct vnet_shape;

/* Packets that the specification allows, and that some devices drop. */
struct nic_quirks {
	bool refuses_checksums; /* any UDP checksum but 0 */
	bool refuses_partial_repeats; /* of a READ, that stop short of its end */
};

/* Names that sroce's counters have mean the same. */
struct nic_counters {
	u64 retransmitted_packets;
	u64 out_of_sequence;
	u64 packet_seq_err;
	u64 implied_nak_seq_err;
	u64 local_ack_timeout_err;
	u64 rnr_nak_retry_err;
	u64 np_cnp_sent;
	u64 rp_cnp_handled;
	u64 refused_checksums;
	u64 refused_repeats;
	u64 qp0_packets;
	u64 forbidden_packets;
};

struct nic {
	struct nic_quirks quirks;
	struct nic_counters counters;
	/* The first forbidden packet fails the test, unless this takes it. */
	void (*report)(void *context, const char *violation);
	void *context;

	struct vnet_host *host;
	struct list_head qps; /* the next to send is first */
	struct vnet_event transmit;
	u16 ip_id;
};

/* What ibv_modify_qp() would set. */
struct nic_connection {
	struct vnet_host *peer;
	bool ipv6;
	u32 mtu;
	u32 dest_qp;
	u32 sq_psn;
	u32 rq_psn;
	u8 max_rd_atomic;
	u8 max_dest_rd_atomic;
	u8 min_rnr_timer;
	u8 timeout;
	u8 retry_cnt;
	u8 rnr_retry;

	/* No real NIC is told these. They let it check more. */
	u8 peer_rnr_timer;
	u32 peer_msn; /* before any request */
};

struct nic_send_wr {
	u64 wr_id;
	enum ib_wr_opcode opcode;
	bool fenced;
	__be32 immediate;
	u32 addr;
	u32 length;
	u64 remote_addr;
	u32 rkey;
	u64 compare_add;
	u64 swap;
};

struct nic_recv_wr {
	u64 wr_id;
	u32 addr;
	u32 length;
};

struct nic_wc {
	u64 wr_id;
	enum ib_wc_status status;
	enum ib_wc_opcode opcode; /* of a receive */
	u32 byte_len;
	bool with_immediate;
	__be32 immediate;
};

/* As vnet_add_host(). Its rnic is the NIC, whose line rate is the uplink's. */
struct vnet_host *nic_add_host(const struct vnet_shape *uplink,
			       const struct vnet_shape *downlink);
/* Takes a packet, or a batch of them. */
void nic_receive(struct nic *nic, struct sk_buff *skb);

/* A QP comes with a CQ and one region, whose addresses are offsets in it. */
struct nic_qp *nic_qp_create(struct nic *nic, void *memory, u32 size);
void nic_qp_connect(struct nic_qp *qp, const struct nic_connection *connection);
/* Moves it to the error state, and flushes its queues. */
void nic_qp_fail(struct nic_qp *qp);
void nic_post_send(struct nic_qp *qp, const struct nic_send_wr *wr);
void nic_post_receive(struct nic_qp *qp, const struct nic_recv_wr *wr);
bool nic_poll(struct nic_qp *qp, struct nic_wc *wc);

#endif

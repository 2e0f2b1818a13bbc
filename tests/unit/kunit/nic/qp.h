/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A QP of the NIC, and what its files call in each other. port.c passes a packet
 * to parse.c and rules.c, and then to requester.c, responder.c or dcqcn.c. It
 * asks those three for the next packet whenever the line is free.
 */
#ifndef SROCE_NIC_QP_H
#define SROCE_NIC_QP_H

#include "nic.h"
#include "packet.h"

/* Twice what may be posted, so that late responses can still be checked. */
#define NIC_RING (2 * NIC_MAX_WR)
/* A duplicate is compared with its original if that is one of so many PSNs. */
#define NIC_HISTORY 1024

/* Here and below, a range does not include its end. */
struct nic_wqe {
	struct nic_send_wr wr;
	u64 first_psn;
	u64 end_psn;
	u64 asked_psn; /* where a READ's latest request began */
};

struct nic_requester {
	struct nic_wqe sq[NIC_RING];
	/* These count WQEs from the first ever. */
	u32 completed;
	u32 next;
	u32 sent; /* to their end, at least once */
	u32 posted;

	u64 unacked_psn;
	u64 next_psn;
	u64 sent_psn; /* the furthest that next_psn has been */
	u64 posted_psn;
	u64 nak_psn; /* of the last NAK, if that was for a gap; or 0 */
	u64 awaited_psn; /* the end of the last packet that asked for an answer */

	u8 retries_left;
	u8 rnr_retries_left;
	bool went_back; /* for the gap at unacked_psn */
	struct vnet_event ack_timer;
	struct vnet_event rnr_timer;
};

/* The responses to one request, be it the original or a duplicate. */
struct nic_reply {
	u64 first_psn;
	u64 next_psn;
	u64 end_psn;
	u64 va;
	u32 length;
};

/* What is kept of a READ or an atomic. */
struct nic_resource {
	bool atomic;
	u64 original; /* the atomic's result */
	u32 msn;
	struct nic_reply reply;
	struct nic_reply repeat;
	u64 free_at; /* no request that reuses it can arrive sooner */
};

struct nic_responder {
	struct nic_recv_wr rq[NIC_MAX_WR];
	u32 consumed;
	u32 posted;

	u64 expected_psn;
	u32 msn;
	/* The message that has begun: */
	u32 operation; /* NIC_IS_SEND, NIC_IS_WRITE or 0 */
	u32 received;
	u64 va;
	u32 rkey;
	u32 dma_length;

	struct nic_resource resources[NIC_MAX_RD_ATOMIC];
	u32 resources_taken; /* ever */

	bool ack_owed;
	struct vnet_event ack_delay;
	u8 nak_owed; /* its syndrome, or 0 */
	bool nak_given; /* for expected_psn */
};

struct nic_dcqcn {
	u32 rate_mbps; /* 0 for the line rate */
	u32 target_mbps;
	u32 alpha;
	u32 periods; /* since the last cut */
	u64 period_began;
	u64 send_at;
	struct vnet_event pacer;

	bool cnp_owed;
	u64 next_cnp_at;
};

/* A request at one PSN. Within a READ, it is the READ of all that is left. */
struct nic_executed {
	u64 va;
	u32 dma_length;
	u32 digest; /* of its other fields */
};

struct nic_qp {
	struct nic *nic;
	struct list_head list;
	u32 number;
	bool failed;
	struct nic_connection connection;
	struct nic_path path;
	bool requester_first; /* it takes turns with the responder */

	u8 *memory;
	u32 size;
	u32 rkey;
	bool revoked;

	struct nic_wc cq[NIC_RING];
	u32 cq_head;
	u32 cq_tail;
	void (*notify)(void *context); /* once, at the next completion */
	void *context;

	struct nic_requester req;
	struct nic_responder resp;
	struct nic_dcqcn dcqcn;
	struct nic_executed history[NIC_HISTORY];
};

/* A QP's PSNs start above 2^24, so that those before its first are positive. */
static inline u64 nic_first_psn(u32 psn)
{
	return BIT(24) + (psn & NIC_24_BITS);
}

static inline u32 nic_psns(const struct nic_qp *qp, u32 length)
{
	return DIV_ROUND_UP(length, qp->connection.mtu) ?: 1;
}

static inline bool nic_wr_is_atomic(const struct nic_send_wr *wr)
{
	return wr->opcode == IB_WR_ATOMIC_CMP_AND_SWP ||
	       wr->opcode == IB_WR_ATOMIC_FETCH_AND_ADD;
}

/* The resource that the next READ or atomic takes, which is the oldest. */
static inline struct nic_resource *nic_next_resource(struct nic_qp *qp)
{
	return &qp->resp.resources[qp->resp.resources_taken %
				   qp->connection.max_dest_rd_atomic];
}

/* port.c */
void nic_wake(struct nic *nic);
u32 nic_line_mbps(const struct nic *nic);
void nic_find_path(struct nic_qp *qp);
u64 nic_least_rtt(const struct nic_qp *qp);

/* qp.c */
void nic_complete(struct nic_qp *qp, const struct nic_wc *wc);

/* rules.c. It returns the rule that the packet breaks, or NULL. */
const char *nic_rules_check(struct nic_qp *qp, const struct nic_packet *pkt);
void nic_rules_remember(struct nic_qp *qp, const struct nic_packet *pkt);

/* Each *_next() fills in a zeroed packet, if it has one to send now. */
void nic_requester_init(struct nic_qp *qp);
void nic_requester_receive(struct nic_qp *qp, const struct nic_packet *pkt);
bool nic_requester_next(struct nic_qp *qp, struct nic_packet *pkt);
void nic_requester_flush(struct nic_qp *qp);

void nic_responder_init(struct nic_qp *qp);
void nic_responder_receive(struct nic_qp *qp, const struct nic_packet *pkt);
void nic_responder_flush(struct nic_qp *qp);

/* reply.c */
struct nic_reply nic_reply_to(const struct nic_qp *qp,
			      const struct nic_packet *pkt);
void nic_reply_repeat(struct nic_qp *qp, const struct nic_packet *pkt);
bool nic_reply_next(struct nic_qp *qp, struct nic_packet *pkt);

void nic_dcqcn_init(struct nic_qp *qp);
void nic_dcqcn_marked(struct nic_qp *qp);
void nic_dcqcn_notified(struct nic_qp *qp);
bool nic_dcqcn_next(struct nic_qp *qp, struct nic_packet *pkt);
/* If it says no, it wakes the NIC when it would say yes. */
bool nic_dcqcn_allows(struct nic_qp *qp);
void nic_dcqcn_charge(struct nic_qp *qp, u32 bytes);

#endif

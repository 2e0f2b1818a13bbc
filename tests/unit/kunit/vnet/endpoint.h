/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What a program has at one end of a connection: an RC QP, a CQ and memory. */
#ifndef SROCE_VNET_ENDPOINT_H
#define SROCE_VNET_ENDPOINT_H

#include "../nic/qp.h"
#include "host.h"
#include "limits.h"
#include "mem/region.h"
#include "transport/engine/runner.h"

/* Each work queue holds so many. */
#define ENDPOINT_MAX_WR 128

struct endpoint_settings {
	enum sroce_batching_mode batching;
	bool plain; /* its link has the extensions off */
	bool multipath;
	bool ipv6;
	u8 mtu_shift;
	struct sroce_qp_attr attr;
};

/* MTU 1024, 16 READs, a timeout of 67 ms, and all the retries there are. */
extern const struct endpoint_settings endpoint_defaults;

struct endpoint {
	struct vnet_host *host;
	struct endpoint_settings settings;
	struct sroce_qp *qp; /* NULL once it is destroyed */
	struct nic_qp *nic_qp; /* in place of qp and region, on a NIC */
	struct sroce_cq cq;
	struct sroce_region *region; /* an address is an offset in memory */
	u8 *memory;
	u32 first_psn;

	struct ib_pd pd;
	struct ib_qp ibqp;
	struct sroce_extents extents;

	/* These stand in for the QP's timer and workers. */
	struct vnet_event timer;
	struct vnet_event worker;
	struct vnet_event softirq;
	struct vnet_event fault_worker;
	u64 fault_ns; /* what that takes */
	bool early_worker; /* every other one is */
};

static inline struct endpoint *endpoint_of(const struct sroce_qp *qp)
{
	return container_of(qp->ibqp, struct endpoint, ibqp);
}

static inline u32 endpoint_qp_number(const struct endpoint *end)
{
	return end->nic_qp ? end->nic_qp->number : end->qp->id.value;
}

static inline u32 endpoint_rkey(const struct endpoint *end)
{
	return end->nic_qp ? end->nic_qp->rkey : end->region->key;
}

struct endpoint *endpoint_open(struct vnet_host *host,
			       const struct endpoint_settings *settings,
			       void *memory, u32 size);
/* Two on one host use loopback. All counters start just before they wrap. */
void endpoints_connect(struct endpoint *a, struct endpoint *b);
/* Gives a drained QP the other family's address of its peer, and end->settings. */
void endpoint_readdress(struct endpoint *end, const struct endpoint *peer);
void endpoint_revoke(struct endpoint *end);
void endpoint_destroy_qp(struct endpoint *end);

/* These use the rings as the provider does. A WQE is given the one SGE. */
void endpoint_post_send(struct endpoint *end, const struct sroce_send_wqe *wqe,
			u32 addr, u32 length);
void endpoint_post_receive(struct endpoint *end, u64 wr_id, u32 addr,
			   u32 length);
bool endpoint_poll(struct endpoint *end, struct sroce_cqe *cqe);
/* The next completion calls the CQ's handler. */
void endpoint_arm(struct endpoint *end);

#endif

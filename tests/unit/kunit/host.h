/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What a program has at one end of the wire: an RC QP, a CQ and memory. */
#ifndef SROCE_TEST_HOST_H
#define SROCE_TEST_HOST_H

#include "mem/region.h"
#include "wire.h"

/* Each queue holds so many. */
#define HOST_MAX_WORK 128

struct host_settings {
	enum sroce_batching_mode batching;
	bool ipv6;
	bool keeps_nothing; /* that comes early, like rxe */
	u8 mtu_shift;
	u32 first_psn;
	struct sroce_qp_attr attr;
};

struct host {
	struct wire_end *end;
	struct host_settings settings;
	struct ib_pd pd;
	struct ib_qp ibqp;
	struct sroce_cq cq;
	struct sroce_extents extents;
	struct sroce_region *region; /* an address is an offset in memory */
	u8 *memory;
};

/* The host has its settings, and is otherwise zero. Close it even on failure. */
int host_open(struct host *host, struct wire_end *end, void *memory, u32 size);
void host_close(struct host *host);
int host_connect(struct host *host, const struct host *peer);
void host_revoke(struct host *host);

/* The WQE is given the one SGE. */
void host_post_send(struct host *host, const struct sroce_send_wqe *wqe,
		    u32 addr, u32 length);
void host_post_receive(struct host *host, u64 wr_id, u32 addr, u32 length);
bool host_poll(struct host *host, struct sroce_cqe *cqe);
/* The bytes of early packets that its port holds. */
int host_ooo_bytes(const struct host *host);

#endif

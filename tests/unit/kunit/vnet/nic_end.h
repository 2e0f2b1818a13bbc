/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What endpoint.c does on a host that has the model NIC. */
#ifndef SROCE_VNET_NIC_END_H
#define SROCE_VNET_NIC_END_H

#include "endpoint.h"

void nic_end_connect(struct endpoint *end, const struct endpoint *peer);
void nic_end_post_send(struct endpoint *end, const struct sroce_send_wqe *wqe,
		       u32 addr, u32 length);
bool nic_end_poll(struct endpoint *end, struct sroce_cqe *cqe);
void nic_end_arm(struct endpoint *end);

#endif

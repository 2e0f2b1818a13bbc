/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Registers devices with the RDMA core, and lists them. */
#ifndef SROCE_VERBS_REGISTER_H
#define SROCE_VERBS_REGISTER_H

#include "device.h"

struct sroce_link_options {
	enum sroce_batching_mode batching;
	u8 max_rd_atomic;
};

int sroce_devices_init(void);
void sroce_devices_exit(void);
int sroce_device_add(const char *name, struct net_device *netdev,
		     const struct sroce_link_options *options);

/* The first device from *@index on, to be put with ib_device_put(). */
struct sroce_device *sroce_device_next(unsigned long *index);

#endif

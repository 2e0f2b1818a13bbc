/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* This end's RDMA device. Whatever fails here ends the program. */
#ifndef SROCE_INTEROP_DEVICE_H
#define SROCE_INTEROP_DEVICE_H

#include <infiniband/verbs.h>
#include <netinet/in.h>

#include "options.h"

/* Holds the largest transfer, and the guards around it. */
#define BUFFER_BYTES ((1 << 20) + 4096)

struct device {
	struct ibv_context *context;
	struct ibv_gid_entry gid; /* with its port and netdev */
	struct ibv_device_attr attr;
	struct ibv_port_attr port_attr;
	struct ibv_pd *pd;
	struct ibv_mr *mr; /* all that the peer can reach */
	int remote_access;
};

/* Finds the RoCEv2 GID that is @address, unless the options name another. */
void open_device(struct device *device, const struct options *options,
		 const struct sockaddr_in6 *address);

static inline const char *sysfs_of(const struct device *device)
{
	return device->context->device->ibdev_path;
}

static inline uint32_t mtu_bytes(enum ibv_mtu mtu)
{
	return 128 << mtu;
}

#endif

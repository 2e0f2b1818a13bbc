/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The RDMA device, and what the files that implement its verbs share. */
#ifndef SROCE_VERBS_DEVICE_H
#define SROCE_VERBS_DEVICE_H

#include <rdma/ib_verbs.h>
#include <sroce-abi.h>

#include "../limits.h"
#include "../transport/engine/port_link.h"

#define SROCE_PORT_NUM 1

enum sroce_object {
	SROCE_OBJECT_PD,
	SROCE_OBJECT_MR,
	SROCE_OBJECT_MW,
	SROCE_OBJECT_AH,
	SROCE_OBJECT_SRQ,
	SROCE_OBJECT_CQ,
	SROCE_OBJECT_QP,
	SROCE_OBJECT_KINDS,
};

struct sroce_device {
	struct ib_device ibdev;
	struct sroce_port port;
	const struct net_device *netdev; /* only to compare with */
	struct pci_dev *nic; /* under it, if there is one */
	u32 index; /* among all devices; 0 until it has one */
	u8 max_rd_atomic; /* as advertised; a QP may still ask for the limit */
	bool on_vlan;
	bool port_open;
	bool started;
	atomic_t objects[SROCE_OBJECT_KINDS];
};

static inline struct sroce_device *to_sroce(struct ib_device *ibdev)
{
	return container_of(ibdev, struct sroce_device, ibdev);
}

/* Holds the processes on a device to its advertised limits, all together. */
int sroce_object_charge(struct ib_device *ibdev, enum sroce_object kind,
			bool user);
void sroce_object_uncharge(struct ib_device *ibdev, enum sroce_object kind,
			   bool user);

#endif

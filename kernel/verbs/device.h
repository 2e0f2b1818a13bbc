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
	bool on_vlan;
	bool port_open;
	bool started;
	bool active; /* as last announced; under the RTNL */
	atomic_t objects[SROCE_OBJECT_KINDS];
};

static inline struct sroce_device *to_sroce(struct ib_device *ibdev)
{
	return container_of(ibdev, struct sroce_device, ibdev);
}

/* Each file has the operations of one kind of object. */
extern const struct ib_device_ops sroce_query_ops, sroce_gid_ops,
	sroce_context_ops, sroce_ah_ops, sroce_mr_ops, sroce_user_mr_ops,
	sroce_mw_ops, sroce_srq_ops, sroce_cq_ops, sroce_qp_ops,
	sroce_modify_qp_ops, sroce_post_ops;

int sroce_devices_init(void);
void sroce_devices_exit(void);
int sroce_device_add(const char *name, struct net_device *netdev,
		     enum sroce_batching_mode batching);

/* The first device from *@index on, to be put with ib_device_put(). */
struct sroce_device *sroce_device_next(unsigned long *index);

/* Holds the processes on a device to its advertised limits, all together. */
int sroce_object_charge(struct ib_device *ibdev, enum sroce_object kind,
			bool user);
void sroce_object_uncharge(struct ib_device *ibdev, enum sroce_object kind,
			   bool user);

/* Refuses driver data that we do not know, and too little room to respond. */
int sroce_udata_check(struct ib_udata *udata, size_t response_len);
int sroce_udata_respond(struct ib_udata *udata, const void *response,
			size_t len);
struct ib_ucontext *sroce_udata_context(struct ib_udata *udata);

int sroce_path_from_attr(const struct rdma_ah_attr *attr,
			 struct sroce_path *path);

/* netdev.c */
int sroce_netdev_check(struct net_device *netdev);
int sroce_netdev_attach(struct sroce_device *dev, struct net_device *netdev);
int sroce_netdev_start(struct ib_device *ibdev);
bool sroce_netdev_has_speed(const struct sroce_device *dev);
int sroce_netdev_watch(void);
void sroce_netdev_unwatch(void);

#endif

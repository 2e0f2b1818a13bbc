/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A device's netdev. */
#ifndef SROCE_VERBS_NETDEV_H
#define SROCE_VERBS_NETDEV_H

#include "device.h"

int sroce_netdev_check(struct net_device *netdev);
int sroce_netdev_attach(struct sroce_device *dev, struct net_device *netdev);
int sroce_netdev_start(struct ib_device *ibdev);
bool sroce_netdev_has_speed(const struct sroce_device *dev);
int sroce_netdev_watch(void);
void sroce_netdev_unwatch(void);

#endif

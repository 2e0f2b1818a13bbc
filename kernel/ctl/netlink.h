/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The generic netlink family (uapi/sroce-netlink.h). */
#ifndef SROCE_CTL_NETLINK_H
#define SROCE_CTL_NETLINK_H

int sroce_netlink_init(void);
void sroce_netlink_exit(void);

#endif

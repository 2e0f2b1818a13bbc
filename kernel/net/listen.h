/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Listens on UDP port 4791 in each network namespace that has a link. */
#ifndef SROCE_NET_LISTEN_H
#define SROCE_NET_LISTEN_H

#include "link.h"

int sroce_listen_init(void);
void sroce_listen_exit(void);

int sroce_listen_add_link(struct sroce_link *link);
void sroce_listen_remove_link(struct sroce_link *link);

#endif

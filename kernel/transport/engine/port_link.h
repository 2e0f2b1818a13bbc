/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Opens a port, and acts on all of its QPs. */
#ifndef SROCE_ENGINE_PORT_LINK_H
#define SROCE_ENGINE_PORT_LINK_H

#include "../qp/port.h"

int sroce_port_open(struct sroce_port *port, struct net *net,
		    struct net_device *netdev,
		    enum sroce_batching_mode batching);
void sroce_port_close(struct sroce_port *port);

/* Moves QPs, but for the GSI QP, to the error state, and flushes their WQEs. */
void sroce_port_fail_qps(struct sroce_port *port, bool kernel_too);
/* For all QPs together, in kb/s; 0 for none. */
void sroce_port_set_rate_limit(struct sroce_port *port, u32 rate);

#endif

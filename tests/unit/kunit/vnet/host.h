/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A machine in the virtual network: a port of the real transport, and a NIC. */
#ifndef SROCE_VNET_HOST_H
#define SROCE_VNET_HOST_H

#include "link.h"
#include "transport/qp/port.h"

/* An address ends in its host's number. */
#define VNET_HOST_MASK 0xfff

struct vnet_host {
	struct sroce_port *port;
	struct nic *rnic; /* the model in nic/, on a host that has no port */
	u32 number;
	struct vnet_link *uplink; /* its queue is the host's local queue */
	struct vnet_link *downlink; /* its queue is a switch port's */

	/* The skbs in that queue, which hold their charges until they leave. */
	struct sk_buff_head tx_ring;
	struct vnet_event tx_done;
	/* If set, it takes what the host sends, in place of the uplink. */
	void (*nic)(struct vnet_host *host, struct sk_buff *skb);

	/* In a race, packets bypass the links, and wait here. */
	struct sk_buff_head rx_ring;
};

int vnet_hosts_init(void);
void vnet_hosts_exit(void);

/* A shape of NULL is a perfect link. */
struct vnet_host *vnet_add_host(const struct vnet_shape *uplink,
				const struct vnet_shape *downlink);
/* One with no port, for nic_add_host(). */
struct vnet_host *vnet_add_bare_host(const struct vnet_shape *uplink,
				     const struct vnet_shape *downlink);
void vnet_host_address(const struct vnet_host *host, bool ipv6,
		       struct in6_addr *addr);
/* From the last 32 bits of its address. */
struct vnet_host *vnet_host_at(u32 address);

/* These two take the skb. */
void vnet_host_send(struct vnet_host *host, struct sk_buff *skb);
void vnet_host_receive(struct vnet_host *host, struct sk_buff *skb);

#define port_counter(port, name) port_read_counter(port, SROCE_COUNTER_##name)
u64 port_read_counter(const struct sroce_port *port,
		      enum sroce_counter counter);

#endif

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Offers the peer-memory client interface under its usual names. It is a
 * module of its own because some RDMA cores export those already, and a second
 * module that does cannot be loaded.
 */

#include <linux/module.h>
#include <sroce-version.h>

#include "../mem/peer_client.h"
#include "peer_mem.h"

void *ib_register_peer_memory_client(const struct peer_memory_client *client,
				     invalidate_peer_memory *invalidate)
{
	return sroce_peer_client_register(client, invalidate);
}
EXPORT_SYMBOL(ib_register_peer_memory_client);

void ib_unregister_peer_memory_client(void *handle)
{
	sroce_peer_client_unregister(handle);
}
EXPORT_SYMBOL(ib_unregister_peer_memory_client);

MODULE_DESCRIPTION("Peer-memory clients for the software RoCEv2 device");
MODULE_LICENSE("Dual BSD/GPL");
MODULE_VERSION(SROCE_VERSION);

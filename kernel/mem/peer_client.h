/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Peer memory that a peer-memory client, such as nvidia-peermem, provides. */
#ifndef SROCE_MEM_PEER_CLIENT_H
#define SROCE_MEM_PEER_CLIENT_H

#include "../peermem/client.h"
#include "peer.h"

/* Fails with -EFAULT if no client claims the range. */
struct sroce_pager *sroce_peer_client_create(u64 start, u64 length, bool write,
					     struct pci_dev *nic);

/* The two functions of peermem/peer_mem.h, under names of our own. */
void *sroce_peer_client_register(const struct peer_memory_client *client,
				 invalidate_peer_memory *invalidate);
void sroce_peer_client_unregister(void *handle);

#endif

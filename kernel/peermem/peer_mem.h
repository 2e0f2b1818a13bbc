/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What a peer-memory client calls. sroce_peermem.ko exports it. */
#ifndef SROCE_PEERMEM_PEER_MEM_H
#define SROCE_PEERMEM_PEER_MEM_H

#include "client.h"

struct peer_memory_client;

/* Returns a handle, or NULL. @invalidate may be NULL. */
void *ib_register_peer_memory_client(const struct peer_memory_client *client,
				     invalidate_peer_memory *invalidate);
/* Any of its memory that is still registered is invalidated and released. */
void ib_unregister_peer_memory_client(void *handle);

#endif

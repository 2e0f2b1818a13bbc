/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Peer memory that is a dma-buf. */
#ifndef SROCE_MEM_DMABUF_H
#define SROCE_MEM_DMABUF_H

#include "peer.h"

struct dma_buf;

/* Exporters of RAM map it for @plain, and others for sroce_peer_device(@nic). */
struct sroce_pager *sroce_dmabuf_create(struct dma_buf *buffer, u64 offset,
					u64 length, struct device *plain,
					struct pci_dev *nic);

#endif

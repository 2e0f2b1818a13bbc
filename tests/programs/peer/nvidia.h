/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The part of NVIDIA's interface that nvidia-peermem calls, and sroce does not. */
#ifndef SROCE_MOCK_NVIDIA_H
#define SROCE_MOCK_NVIDIA_H

#include "peermem/nvidia_p2p.h"

struct mapping;
struct pci_dev;

int nvidia_p2p_get_pages(u64 token, u32 space, u64 address, u64 length,
			 struct nvidia_p2p_page_table **table,
			 void (*callback)(void *data), void *data);
int nvidia_p2p_put_pages(u64 token, u32 space, u64 address,
			 struct nvidia_p2p_page_table *table);
int nvidia_p2p_dma_map_pages(struct pci_dev *importer,
			     struct nvidia_p2p_page_table *table,
			     struct mapping **result);
int nvidia_p2p_dma_unmap_pages(struct pci_dev *importer,
			       struct nvidia_p2p_page_table *table,
			       struct mapping *mapping);
int nvidia_p2p_free_dma_mapping(struct mapping *mapping);
int nvidia_p2p_free_page_table(struct nvidia_p2p_page_table *table);

#endif

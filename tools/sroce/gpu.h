/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What /sys and /proc say about the way from a link to this host's GPUs. */
#ifndef SROCE_TOOL_GPU_H
#define SROCE_TOOL_GPU_H

#include "request.h"

#define PCI_NAME_SIZE 20
#define PEER_DEVICE "/sys/module/sroce/parameters/peer_device"

/* NVIDIA's or AMD's. Of several, the one with the largest BAR. */
struct gpu {
	char name[PCI_NAME_SIZE];
	bool nvidia;
	unsigned long long bar_bytes;
	const char *driver; /* the one that it needs */
	bool has_driver;
	bool exports_dmabufs;
	bool moves_dmabufs_to_ram;
	bool pins_for_sroce; /* without nvidia-peermem */
	bool peermem_loaded;
	bool peermem_is_ours; /* and not the RDMA core's */
};

/* The PCI device in whose name a link maps GPU memory. */
struct importer {
	char name[PCI_NAME_SIZE];
	char iommu_mode[16]; /* "" if it has no IOMMU */
};

/* These return whether there is one. */
bool find_gpu(struct gpu *gpu);
bool find_importer(const struct link *link, struct importer *importer);

/* Whether the CPU sees enough of its memory for a job's buffers. */
bool gpu_has_large_bar(const struct gpu *gpu);
/* Whether its driver has mapped memory where sroce can look it up. */
bool importer_is_usable(const struct importer *importer);

/* Why this link cannot receive into GPU memory, or NULL if it can. */
const char *gpudirect_obstacle(const struct link *link);

#endif

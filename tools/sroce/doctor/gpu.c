// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The way into a GPU's memory. Without it, programs stage their data in RAM. */

#include <sys/resource.h>

#include "../gpu.h"
#include "doctor.h"

#define OPEN_DRIVER "install NVIDIA's open kernel modules, 550 or later"

static void check_dmabufs(const struct gpu *gpu)
{
	if (gpu->moves_dmabufs_to_ram)
		report_warning(
			"dma-buf",
			"amdgpu moves the buffers that it exports to RAM" FIX
			"use a kernel with CONFIG_PCI_P2PDMA and CONFIG_DMABUF_MOVE_NOTIFY");
	else if (gpu->exports_dmabufs)
		report_ok("dma-buf", "%s exports GPU memory", gpu->driver);
	else if (gpu->peermem_is_ours)
		report_ok(
			"dma-buf",
			"NVIDIA's proprietary driver exports none, so programs use nvidia_peermem");
	else
		report_warning(
			"dma-buf",
			"NVIDIA's proprietary driver exports none" FIX OPEN_DRIVER
			", or run \"modprobe nvidia-peermem\"");
}

/*
 * While nvidia_peermem is loaded, NCCL and UCX register GPU addresses, and they
 * abort if that fails.
 */
static void check_peermem(const struct gpu *gpu)
{
	if (gpu->peermem_is_ours)
		report_ok("peermem", "nvidia_peermem is bound to sroce");
	else if (gpu->pins_for_sroce)
		report_ok(
			"peermem",
			"NVIDIA's driver pins GPU addresses for sroce itself");
	else if (gpu->peermem_loaded)
		report_problem(
			"peermem",
			"nvidia_peermem is bound to the kernel's RDMA core, and not to sroce" FIX
			"run \"rmmod nvidia_peermem\", or " OPEN_DRIVER);
}

static void check_importer(const struct link *link)
{
	struct importer importer;

	if (!find_importer(link, &importer))
		report_warning(
			"gpu",
			"%s has no PCI device in whose name to map GPU memory" FIX
			"write a NIC's address, such as 0000:03:00.0, to " PEER_DEVICE,
			link->name);
	else if (!importer_is_usable(&importer))
		report_warning(
			"iommu",
			"%s cannot map GPU memory for %s, as its IOMMU domain is %s" FIX
			"write the address of a NIC that vfio does not hold to " PEER_DEVICE,
			importer.name, link->name, importer.iommu_mode);
	else
		report_ok("iommu", "%s maps GPU memory as %s, with %s%s",
			  link->name, importer.name,
			  importer.iommu_mode[0] ? "an IOMMU in mode " :
						   "no IOMMU",
			  importer.iommu_mode);
}

static void check_room_to_lock(const struct gpu *gpu)
{
	struct rlimit limit;

	getrlimit(RLIMIT_MEMLOCK, &limit);
	if (limit.rlim_cur < gpu->bar_bytes)
		report_warning(
			"memlock",
			"GPU memory counts as locked, and the limit is below the GPU's %llu MiB" FIX
			"run jobs with \"ulimit -l unlimited\"",
			gpu->bar_bytes >> 20);
}

void check_gpu(const struct link *links)
{
	struct gpu gpu;

	if (!find_gpu(&gpu))
		return;
	if (!gpu_has_large_bar(&gpu)) {
		report_ok(
			"gpu",
			"the CPU sees only %llu MiB of %s, so programs should stage its data in RAM",
			gpu.bar_bytes >> 20, gpu.name);
		return;
	}
	if (!gpu.has_driver) {
		report_warning("gpu",
			       "%s is not bound to the driver %s" FIX
			       "install that driver, and load it",
			       gpu.name, gpu.driver);
		return;
	}
	report_ok("gpu",
		  "%s has the driver %s, and the CPU sees %llu MiB of it",
		  gpu.name, gpu.driver, gpu.bar_bytes >> 20);
	check_dmabufs(&gpu);
	if (gpu.nvidia)
		check_peermem(&gpu);
	for (const struct link *link = links; link->name[0]; link++)
		check_importer(link);
	check_room_to_lock(&gpu);
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reads files only, so it needs neither CUDA nor ROCm. */

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "gpu.h"
#include "system.h"

#define PCI_DEVICES "/sys/bus/pci/devices"
#define VENDOR_NVIDIA 0x10de
#define VENDOR_AMD 0x1002
#define CLASS_DISPLAY 0x03
#define CLASS_ACCELERATOR 0x12
#define BARS 6
/* What a GPU shows of its memory unless its BAR has been resized. */
#define SMALL_BAR_BYTES (256ULL << 20)
/* From this release on, NVIDIA's open driver lets other modules look it up. */
#define FIRST_PINNING_RELEASE 550

static unsigned long read_number(const char *folder, const char *file)
{
	char *text = read_file("%s/%s", folder, file);
	unsigned long number = strtoul(text, NULL, 0);

	free(text);
	return number;
}

static bool is_gpu(const char *device)
{
	unsigned long vendor = read_number(device, "vendor");
	unsigned long class = read_number(device, "class") >> 16;

	return (vendor == VENDOR_NVIDIA || vendor == VENDOR_AMD) &&
	       (class == CLASS_DISPLAY || class == CLASS_ACCELERATOR);
}

/* Each line has a start, an end and flags. */
static unsigned long long largest_bar(const char *device)
{
	char *text = read_file("%s/resource", device), *at = text;
	unsigned long long largest = 0;

	for (int bar = 0; bar < BARS; bar++) {
		unsigned long long start = strtoull(at, &at, 0);
		unsigned long long end = strtoull(at, &at, 0);

		if (strtoull(at, &at, 0) && end - start >= largest)
			largest = end - start + 1;
	}
	free(text);
	return largest;
}

/* Without these options, amdgpu lets no other driver into the GPU's memory. */
static bool kernel_lacks_peer2peer(void)
{
	struct utsname system;
	char *config;
	bool lacks;

	uname(&system);
	config = read_file("/boot/config-%s", system.release);
	lacks = strstr(config, "CONFIG_PCI_P2PDMA is not set") ||
		strstr(config, "CONFIG_DMABUF_MOVE_NOTIFY is not set");
	free(config);
	return lacks;
}

static void examine_driver(struct gpu *gpu)
{
	char *version = read_file("/proc/driver/nvidia/version");
	char *binding;

	gpu->driver = gpu->nvidia ? "nvidia" : "amdgpu";
	binding = first_match("/sys/bus/pci/drivers/%s/%s", gpu->driver,
			      gpu->name);
	gpu->has_driver = binding;
	gpu->exports_dmabufs = !gpu->nvidia || strstr(version, "Open Kernel");
	gpu->moves_dmabufs_to_ram = !gpu->nvidia && kernel_lacks_peer2peer();
	gpu->pins_for_sroce = gpu->nvidia && gpu->exports_dmabufs &&
			      read_number("/sys/module/nvidia", "version") >=
				      FIRST_PINNING_RELEASE;
	gpu->peermem_loaded = !access("/sys/module/nvidia_peermem", F_OK);
	gpu->peermem_is_ours = !access(
		"/sys/module/sroce_peermem/holders/nvidia_peermem", F_OK);
	free(binding);
	free(version);
}

bool find_gpu(struct gpu *gpu)
{
	glob_t devices;

	*gpu = (struct gpu){};
	if (glob(PCI_DEVICES "/*", 0, NULL, &devices))
		return false;
	for (char **device = devices.gl_pathv; *device; device++) {
		if (!is_gpu(*device) || largest_bar(*device) <= gpu->bar_bytes)
			continue;
		snprintf(gpu->name, sizeof(gpu->name), "%s", basename(*device));
		gpu->nvidia = read_number(*device, "vendor") == VENDOR_NVIDIA;
		gpu->bar_bytes = largest_bar(*device);
	}
	globfree(&devices);
	if (gpu->name[0])
		examine_driver(gpu);
	return gpu->name[0];
}

/* The last PCI function on the way to the netdev, which may be virtio's. */
static void find_nic(const char *netdev, char name[PCI_NAME_SIZE])
{
	char *link = match_under_netdev(netdev, "device");
	char *path = link ? realpath(link, NULL) : NULL;

	for (char *rest = path, *part; (part = strsep(&rest, "/"));) {
		char *device = first_match(PCI_DEVICES "/%s/vendor", part);

		if (device)
			snprintf(name, PCI_NAME_SIZE, "%s", part);
		free(device);
	}
	free(path);
	free(link);
}

static void read_line(char *line, size_t size, char *text)
{
	snprintf(line, size, "%.*s", (int)strcspn(text, "\n"), text);
	free(text);
}

bool find_importer(const struct link *link, struct importer *importer)
{
	read_line(importer->name, sizeof(importer->name),
		  read_file(PEER_DEVICE));
	if (!importer->name[0])
		find_nic(link->netdev, importer->name);
	read_line(importer->iommu_mode, sizeof(importer->iommu_mode),
		  read_file(PCI_DEVICES "/%s/iommu_group/type",
			    importer->name));
	return importer->name[0];
}

bool gpu_has_large_bar(const struct gpu *gpu)
{
	return gpu->bar_bytes > SMALL_BAR_BYTES;
}

bool importer_is_usable(const struct importer *importer)
{
	const char *mode = importer->iommu_mode;

	return !*mode || !strcmp(mode, "identity") || !strcmp(mode, "DMA") ||
	       !strcmp(mode, "DMA-FQ");
}

const char *gpudirect_obstacle(const struct link *link)
{
	struct importer importer;
	struct gpu gpu;

	if (!find_gpu(&gpu))
		return "this host has no GPU";
	if (!gpu_has_large_bar(&gpu))
		return "the CPU sees too little of the GPU's memory";
	if (!gpu.has_driver)
		return "the GPU's driver is not loaded";
	if (!gpu.exports_dmabufs && !gpu.peermem_is_ours)
		return "the GPU's driver offers sroce no memory";
	if (gpu.moves_dmabufs_to_ram)
		return "this kernel makes amdgpu move shared buffers to RAM";
	if (!find_importer(link, &importer) || !importer_is_usable(&importer))
		return "no PCI device can map the GPU's memory";
	return NULL;
}

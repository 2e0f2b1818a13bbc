// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory from Linux's own exporters: udmabuf, the system heap and vfio-pci. */

#include <endian.h>
#include <fcntl.h>
#include <glob.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <linux/dma-heap.h>
#include <linux/pci_regs.h>
#include <linux/udmabuf.h>
#include <linux/vfio.h>

#include "kinds.h"

/* The guests' headers are older than this feature. */
#define VFIO_FEATURE_DMA_BUF 11

struct vfio_export {
	__u32 argsz, flags;
	__u32 region, open_flags, export_flags, range_count;
	__u64 offset, length;
};

static int vfio_device = -1;

int open_or_fail(const char *path)
{
	int fd = open(path, O_RDWR);

	check(fd >= 0, "%s: %m", path);
	return fd;
}

static size_t whole_pages(const struct memory *memory)
{
	return (memory->size + PAGE - 1) / PAGE * PAGE;
}

static void view(struct memory *memory, int fd, off_t offset)
{
	memory->bytes = mmap(NULL, memory->size, PROT_READ | PROT_WRITE,
			     MAP_SHARED, fd, offset);
	check(memory->bytes != MAP_FAILED, "cannot map the buffer: %m");
}

static void create_udmabuf(struct memory *memory)
{
	struct udmabuf_create create = {
		.memfd = memfd_create("memory", MFD_ALLOW_SEALING),
		.size = whole_pages(memory),
	};
	int exporter = open_or_fail("/dev/udmabuf");

	check_equal(ftruncate(create.memfd, create.size), 0);
	check_equal(fcntl(create.memfd, F_ADD_SEALS, F_SEAL_SHRINK), 0);
	memory->dmabuf = ioctl(exporter, UDMABUF_CREATE, &create);
	check(memory->dmabuf >= 0, "cannot export: %m");
	view(memory, create.memfd, 0);
	close(create.memfd);
	close(exporter);
}

static void create_on_heap(struct memory *memory)
{
	struct dma_heap_allocation_data allocation = {
		.len = memory->size,
		.fd_flags = O_RDWR,
	};
	int heap = open_or_fail("/dev/dma_heap/system");

	check_equal(ioctl(heap, DMA_HEAP_IOCTL_ALLOC, &allocation), 0);
	memory->dmabuf = allocation.fd;
	view(memory, memory->dmabuf, 0);
	close(heap);
}

static char *only_match(const char *pattern)
{
	glob_t found;

	check(!glob(pattern, 0, NULL, &found) && found.gl_pathc == 1,
	      "not exactly one %s", pattern);
	return found.gl_pathv[0];
}

/* The one device that is bound to vfio-pci. */
static void vfio_open(void)
{
	char *name = basename(only_match("/sys/bus/pci/drivers/vfio-pci/0*"));
	int group = open_or_fail(only_match("/dev/vfio/[0-9]*"));
	int container = open_or_fail("/dev/vfio/vfio");

	check_equal(ioctl(group, VFIO_GROUP_SET_CONTAINER, &container), 0);
	check_equal(ioctl(container, VFIO_SET_IOMMU, VFIO_TYPE1v2_IOMMU), 0);
	vfio_device = ioctl(group, VFIO_GROUP_GET_DEVICE_FD, name);
	check(vfio_device >= 0, "cannot open %s: %m", name);
}

static off_t vfio_region_start(int index)
{
	struct vfio_region_info info = { sizeof(info), .index = index };

	check_equal(ioctl(vfio_device, VFIO_DEVICE_GET_REGION_INFO, &info), 0);
	return info.offset;
}

void vfio_reset(void)
{
	check_equal(ioctl(vfio_device, VFIO_DEVICE_RESET), 0);
}

/* While it is off, dma-bufs are revoked and memory->bytes is out of reach. */
void vfio_set_decoding(bool on)
{
	__u16 command = htole16(on ? PCI_COMMAND_MEMORY : 0);
	off_t config = vfio_region_start(VFIO_PCI_CONFIG_REGION_INDEX);

	check_equal(pwrite(vfio_device, &command, sizeof(command),
			   config + PCI_COMMAND),
		    sizeof(command));
}

static void create_with_vfio(struct memory *memory)
{
	static __u64 next_offset = 3 * PAGE;
	struct vfio_export export = {
		.argsz = sizeof(export),
		.flags = VFIO_DEVICE_FEATURE_GET | VFIO_FEATURE_DMA_BUF,
		.region = GPU_BAR,
		.open_flags = O_RDWR,
		.range_count = 1,
		.offset = next_offset,
		.length = whole_pages(memory),
	};

	if (vfio_device < 0)
		vfio_open();
	next_offset += export.length;
	memory->dmabuf = ioctl(vfio_device, VFIO_DEVICE_FEATURE, &export);
	check(memory->dmabuf >= 0, "cannot export: %m");
	view(memory, vfio_device, vfio_region_start(GPU_BAR) + export.offset);
}

/* The RDMA core allows no window on a dma-buf. */
struct ibv_mr *dmabuf_register(struct memory *memory, struct ibv_pd *pd,
			       struct span span, int access)
{
	return ibv_reg_dmabuf_mr(pd, span.offset, span.length, span.iova,
				 memory->dmabuf, access & ~IBV_ACCESS_MW_BIND);
}

static void destroy(struct memory *memory)
{
	memset(memory->bytes, GPU_POISON, memory->size);
	munmap(memory->bytes, memory->size);
	close(memory->dmabuf);
}

const struct memory_kind udmabuf_kind = {
	.name = "udmabuf",
	.create = create_udmabuf,
	.try_register = dmabuf_register,
	.destroy = destroy,
};

const struct memory_kind heap_kind = {
	.name = "heap",
	.create = create_on_heap,
	.try_register = dmabuf_register,
	.destroy = destroy,
};

const struct memory_kind vfio_kind = {
	.name = "vfio",
	.io = true,
	.create = create_with_vfio,
	.try_register = dmabuf_register,
	.destroy = destroy,
};

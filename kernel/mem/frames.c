// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* From DMA addresses to physical ones, and from those to the CPU's. */

#include <linux/dma-direct.h>
#include <linux/dma-map-ops.h>
#include <linux/io.h>
#include <linux/iommu.h>
#include <linux/pci.h>

#include "frames.h"
#include "io.h"

#define FIRST_CAPACITY 16

struct sroce_frames *sroce_frames_alloc(void)
{
	struct sroce_frames *frames =
		kzalloc(sizeof(*frames), GFP_KERNEL_ACCOUNT);

	if (!frames || sroce_extents_init(&frames->extents, FIRST_CAPACITY)) {
		kfree(frames);
		return NULL;
	}
	frames->vectors = true;
	frames->streams = true;
	return frames;
}

void sroce_frames_free(struct sroce_frames *frames)
{
	u32 i;

	if (!frames)
		return;
	for (i = 0; frames->io && i < frames->mapped; i++) {
		iounmap((void __force __iomem *)frames->extents.table[i].addr);
		cond_resched();
	}
	sroce_extents_destroy(&frames->extents);
	kfree(frames);
}

int sroce_frames_add(struct sroce_frames *frames, phys_addr_t phys, u64 length)
{
	struct sroce_extents *extents = &frames->extents;
	int err = 0;

	cond_resched();
	if (extents->count == extents->capacity)
		err = sroce_extents_grow(extents);
	return err ?: sroce_extents_append(extents, (void *)phys, length);
}

/* Whether one PCI BAR holds all of a range. If so, it is frames->bar. */
static bool find_bar(struct sroce_frames *frames, phys_addr_t phys, u64 length)
{
	struct resource range = DEFINE_RES_MEM(phys, length);
	struct pci_dev *pdev = NULL;

	if (resource_contains(&frames->bar, &range))
		return true;
	for_each_pci_dev(pdev) {
		struct resource *bar = pci_find_resource(pdev, &range);

		if (bar) {
			frames->bar = *bar;
			frames->vectors &= sroce_io_can_use_vectors(bar);
			frames->streams &= sroce_io_can_stream(pdev, bar);
			pci_dev_put(pdev);
			return true;
		}
	}
	return false;
}

static bool is_ram(phys_addr_t phys, u64 length)
{
	return region_intersects(phys, length, IORESOURCE_SYSTEM_RAM,
				 IORES_DESC_NONE) == REGION_INTERSECTS &&
	       pfn_valid(PHYS_PFN(phys)) &&
	       pfn_valid(PHYS_PFN(phys + length - 1));
}

static void *map_bar(struct sroce_frames *frames, phys_addr_t phys, u64 length)
{
	void __iomem *addr;

	if (!find_bar(frames, phys, length))
		return ERR_PTR(-EFAULT);
	/* Only a prefetchable BAR may have its writes merged. */
	if (frames->bar.flags & IORESOURCE_PREFETCH)
		addr = ioremap_wc(phys, length);
	else
		addr = ioremap(phys, length);
	return (void __force *)addr ?: ERR_PTR(-ENOMEM);
}

int sroce_frames_map(struct sroce_frames *frames)
{
	for (; frames->mapped < frames->extents.count; frames->mapped++) {
		struct sroce_extent *extent =
			&frames->extents.table[frames->mapped];
		u64 length = extent[1].offset - extent->offset;
		phys_addr_t phys = (uintptr_t)extent->addr;
		bool io = !is_ram(phys, length);
		void *addr;

		if (frames->mapped && io != frames->io)
			return -EFAULT;
		frames->io = io;
		addr = io ? map_bar(frames, phys, length) : phys_to_virt(phys);
		if (IS_ERR(addr))
			return PTR_ERR(addr);
		extent->addr = addr;
		cond_resched();
	}
	return 0;
}

/*
 * Peer-to-peer DMA behind one switch uses bus addresses, and no flag marks them.
 * An IOMMU never allocates addresses in the windows of the device's own host
 * bridge, so one in there is a bus address. It does allocate addresses that
 * equal other bridges' BARs, so only this bridge's windows count.
 */
static bool is_bus_address(struct sroce_frames *frames, struct device *dev,
			   dma_addr_t addr, u64 length, phys_addr_t *phys)
{
	struct resource_entry *window;
	struct pci_host_bridge *bridge;

	if (!dev_is_pci(dev))
		return false;
	bridge = pci_find_host_bridge(to_pci_dev(dev)->bus);
	resource_list_for_each_entry(window, &bridge->windows) {
		struct resource range =
			DEFINE_RES_MEM(addr + window->offset, length);

		if (resource_contains(window->res, &range)) {
			*phys = range.start;
			return find_bar(frames, *phys, length);
		}
	}
	return false;
}

static int add_iova_range(struct sroce_frames *frames,
			  struct iommu_domain *domain, dma_addr_t iova,
			  u64 length)
{
	int err = 0;

	while (length && !err) {
		u64 part = min_t(u64, length, PAGE_SIZE - offset_in_page(iova));
		phys_addr_t phys = iommu_iova_to_phys(domain, iova);

		err = phys ? sroce_frames_add(frames, phys, part) : -EFAULT;
		iova += part;
		length -= part;
	}
	return err;
}

/*
 * Before Linux 6.12, dma_need_sync() is always true behind an IOMMU. In fact it
 * bounces only parts of pages, and only for untrusted devices.
 */
static bool iommu_needs_sync(struct device *dev, struct scatterlist *entry)
{
	if (!dev_is_dma_coherent(dev))
		return true;
	return dev_is_pci(dev) && to_pci_dev(dev)->untrusted &&
	       !PAGE_ALIGNED(sg_dma_address(entry) | sg_dma_len(entry));
}

/* Refuses a mapping that needs syncing, such as a bounce buffer: nobody would. */
static int add_dma_range(struct sroce_frames *frames, struct device *dev,
			 struct scatterlist *entry, u64 skip, u64 length)
{
	struct iommu_domain *domain = iommu_get_domain_for_dev(dev);
	dma_addr_t addr = sg_dma_address(entry) + skip;
	phys_addr_t phys;

	if (is_bus_address(frames, dev, addr, length, &phys))
		return sroce_frames_add(frames, phys, length);
	if (domain && iommu_is_dma_domain(domain))
		return iommu_needs_sync(dev, entry) ?
			       -EOPNOTSUPP :
			       add_iova_range(frames, domain, addr, length);
	/* Any other domain, such as vfio's, is not where it was mapped. */
	if (domain && domain->type != IOMMU_DOMAIN_IDENTITY)
		return -EOPNOTSUPP;
	/* With a platform's own DMA ops, the physical address cannot be found. */
	if (get_dma_ops(dev) || dma_need_sync(dev, addr))
		return -EOPNOTSUPP;
	return sroce_frames_add(frames, dma_to_phys(dev, addr), length);
}

struct sroce_frames *sroce_frames_from_dma(struct device *dev,
					   struct scatterlist *list, u32 count,
					   u64 skip, u64 length)
{
	struct sroce_frames *frames = sroce_frames_alloc();
	int err = frames ? 0 : -ENOMEM;

	for (; count && length && !err; count--, list = sg_next(list)) {
		u64 skipped = min_t(u64, skip, sg_dma_len(list));
		u64 part = min(sg_dma_len(list) - skipped, length);

		if (part)
			err = add_dma_range(frames, dev, list, skipped, part);
		skip -= skipped;
		length -= part;
	}
	if (!err)
		err = length ? -EFAULT : sroce_frames_map(frames);
	if (!err)
		return frames;
	sroce_frames_free(frames);
	return ERR_PTR(err);
}

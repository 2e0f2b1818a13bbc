// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A dma-buf, as an importer that lets it move. The core's ib_umem_dmabuf needs
 * a DMA device of our own, and dma_buf_vmap() is what GPU drivers leave out.
 */

#include <linux/dma-buf.h>
#include <linux/dma-resv.h>
#include <linux/module.h>
#include <linux/pci.h>

#include "../compat/compat.h"
#include "dmabuf.h"

#define MOVE_TIMEOUT (10 * HZ)

SROCE_IMPORT_NS(DMA_BUF);

struct import {
	struct sroce_peer_mem peer;
	struct dma_buf *buffer;
	u64 offset;
	u64 length;
	struct device *dev;
	struct dma_buf_attachment *attachment;
	struct sg_table *table; /* under the buffer's lock; NULL if unmapped */
};

static void dmabuf_unmap(struct dma_buf_attachment *attachment)
{
	struct import *import = attachment->importer_priv;

	dma_resv_assert_held(import->buffer->resv);
	if (!import->table)
		return;
	sroce_frames_free(sroce_peer_mem_withdraw(&import->peer));
	dma_buf_unmap_attachment(attachment, import->table, DMA_BIDIRECTIONAL);
	import->table = NULL;
}

static const struct dma_buf_attach_ops importer_ops = {
	.allow_peer2peer = true,
	.SROCE_DMABUF_MOVED = dmabuf_unmap,
};

static int dmabuf_map(struct import *import)
{
	struct sroce_frames *frames = ERR_PTR(-ETIMEDOUT);
	struct sg_table *table;

	dma_resv_assert_held(import->buffer->resv);
	table = dma_buf_map_attachment(import->attachment, DMA_BIDIRECTIONAL);
	if (IS_ERR(table))
		return PTR_ERR(table);
	/* The exporter may still be copying the contents to their new place. */
	if (dma_resv_wait_timeout(import->buffer->resv, DMA_RESV_USAGE_KERNEL,
				  false, MOVE_TIMEOUT) > 0)
		frames = sroce_frames_from_dma(import->dev, table->sgl,
					       table->nents, import->offset,
					       import->length);
	if (IS_ERR(frames)) {
		dma_buf_unmap_attachment(import->attachment, table,
					 DMA_BIDIRECTIONAL);
		return PTR_ERR(frames);
	}
	import->table = table;
	sroce_peer_mem_publish(&import->peer, frames);
	return 0;
}

static int dmabuf_fetch(struct sroce_pager *pager, u64 offset, u32 length,
			bool write)
{
	struct import *import = container_of(pager, struct import, peer.pager);
	int err;

	dma_resv_lock(import->buffer->resv, NULL);
	err = import->table ? 0 : dmabuf_map(import);
	dma_resv_unlock(import->buffer->resv);
	return err;
}

static void dmabuf_release(struct sroce_pager *pager)
{
	struct import *import = container_of(pager, struct import, peer.pager);

	if (!IS_ERR_OR_NULL(import->attachment)) {
		dma_resv_lock(import->buffer->resv, NULL);
		dmabuf_unmap(import->attachment);
		dma_resv_unlock(import->buffer->resv);
		dma_buf_detach(import->buffer, import->attachment);
	}
	put_device(import->dev);
	dma_buf_put(import->buffer);
	sroce_peer_mem_destroy(&import->peer);
	kfree(import);
}

static const struct sroce_pager_ops import_ops = {
	.kind = "dma-buf",
	.find = sroce_peer_mem_find,
	.fetch = dmabuf_fetch,
	.release = dmabuf_release,
};

/* Any other exporter may take the device for a PCI one without checking. */
static struct device *get_importer(const struct dma_buf *buffer,
				   struct device *plain, struct pci_dev *nic)
{
	struct pci_dev *pdev;

	if (!strcmp(buffer->exp_name, "udmabuf") ||
	    !strcmp(buffer->exp_name, "system"))
		return get_device(plain);
	pdev = sroce_peer_device(nic);
	return pdev ? &pdev->dev : NULL;
}

/* Returns 1 if it has moved the import to @dev, which ends the search. */
static int try_importer(struct device *dev, void *data)
{
	struct dma_buf_attachment *attachment;
	struct import *import = data;

	attachment = dma_buf_dynamic_attach(import->buffer, dev, &importer_ops,
					    import);
	if (IS_ERR(attachment))
		return 0;
	if (!attachment->peer2peer) {
		dma_buf_detach(import->buffer, attachment);
		return 0;
	}
	dma_buf_detach(import->buffer, import->attachment);
	put_device(import->dev);
	import->attachment = attachment;
	import->dev = get_device(dev);
	return 1;
}

static int try_drivers_devices(struct device_driver *driver, void *data)
{
	struct import *import = data;

	if (!driver->owner || driver->owner != import->buffer->owner)
		return 0;
	return driver_for_each_device(driver, NULL, import, try_importer);
}

/*
 * amdgpu moves a buffer to RAM if the chipset has no peer-to-peer route to the
 * importer. The CPU needs no such route, so we import as the GPU itself.
 */
static void insist_on_peer2peer(struct import *import)
{
	if (import->attachment->peer2peer ||
	    bus_for_each_drv(import->dev->bus, NULL, import,
			     try_drivers_devices) > 0)
		return;
	pr_info_ratelimited(
		"%s refuses peer-to-peer access, so its buffer must be in RAM\n",
		import->buffer->exp_name);
}

static int dmabuf_attach(struct import *import)
{
	if (!import->dev)
		return -ENODEV;
	import->attachment = dma_buf_dynamic_attach(import->buffer, import->dev,
						    &importer_ops, import);
	if (IS_ERR(import->attachment))
		return PTR_ERR(import->attachment);
	insist_on_peer2peer(import);
	return dmabuf_fetch(&import->peer.pager, 0, 0, false);
}

struct sroce_pager *sroce_dmabuf_create(struct dma_buf *buffer, u64 offset,
					u64 length, struct device *plain,
					struct pci_dev *nic)
{
	struct import *import;
	int err;

	if (!length || offset > buffer->size || length > buffer->size - offset)
		return ERR_PTR(-EINVAL);
	import = kzalloc(sizeof(*import), GFP_KERNEL_ACCOUNT);
	if (!import)
		return ERR_PTR(-ENOMEM);
	err = sroce_peer_mem_init(&import->peer, &import_ops, offset, length);
	if (err) {
		kfree(import);
		return ERR_PTR(err);
	}

	get_dma_buf(buffer);
	import->buffer = buffer;
	import->offset = offset;
	import->length = length;
	import->dev = get_importer(buffer, plain, nic);
	return sroce_pager_or_error(&import->peer.pager, dmabuf_attach(import));
}

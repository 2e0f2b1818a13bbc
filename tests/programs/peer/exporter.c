// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The mock GPU's buffers as dma-bufs, for peer-to-peer importers only. */

#include <linux/dma-buf.h>
#include <linux/module.h>

#include "compat/compat.h"
#include "gpu.h"

SROCE_IMPORT_NS(DMA_BUF);

#ifndef SROCE_HAVE_INVALIDATE_MAPPINGS
#define dma_buf_invalidate_mappings dma_buf_move_notify
#endif

/* attachment->priv is the table that the importer has, if any. */

static int attach(struct dma_buf *dmabuf, struct dma_buf_attachment *attachment)
{
	struct gpu_buffer *buffer = dmabuf->priv;

	if (WARN_ON(!dev_is_pci(attachment->dev)))
		return -EINVAL;
	if (!attachment->peer2peer)
		return -EOPNOTSUPP;
	if (buffer->allocation.flags & GPU_ISOLATED &&
	    to_pci_dev(attachment->dev)->device != PCI_DEVICE_ID_IVSHMEM)
		attachment->peer2peer = false;
	return 0;
}

static void detach(struct dma_buf *dmabuf,
		   struct dma_buf_attachment *attachment)
{
	WARN(attachment->priv, "detached while mapped");
}

static struct sg_table *map(struct dma_buf_attachment *attachment,
			    enum dma_data_direction direction)
{
	struct gpu_buffer *buffer = attachment->dmabuf->priv;
	struct sg_table *table;
	int err;

	/* It cannot move to RAM. */
	if (!attachment->peer2peer)
		return ERR_PTR(-EBUSY);
	table = kzalloc(sizeof(*table), GFP_KERNEL);
	if (!table)
		return ERR_PTR(-ENOMEM);
	WARN(attachment->priv, "the last mapping was never given back");
	err = gpu_buffer_map(buffer, 0, buffer->allocation.chunks,
			     attachment->dev, table);
	if (err) {
		kfree(table);
		return ERR_PTR(err);
	}
	attachment->priv = table;
	return table;
}

static void unmap(struct dma_buf_attachment *attachment, struct sg_table *table,
		  enum dma_data_direction direction)
{
	if (WARN_ON(table != attachment->priv))
		return;
	attachment->priv = NULL;
	gpu_buffer_unmap(attachment->dev, table);
	kfree(table);
}

static int pin(struct dma_buf_attachment *attachment)
{
	struct gpu_buffer *buffer = attachment->dmabuf->priv;

	buffer->dmabuf_pins++;
	return 0;
}

static void unpin(struct dma_buf_attachment *attachment)
{
	struct gpu_buffer *buffer = attachment->dmabuf->priv;

	WARN_ON(!buffer->dmabuf_pins--);
}

static void release(struct dma_buf *dmabuf)
{
	struct gpu_buffer *buffer = dmabuf->priv;

	dma_resv_lock(&buffer->resv, NULL);
	WARN(buffer->dmabuf_pins, "released while pinned");
	buffer->dmabuf = NULL;
	dma_resv_unlock(&buffer->resv);
	gpu_buffer_put(buffer);
}

#define COMMON_OPS                                              \
	.attach = attach, .detach = detach, .map_dma_buf = map, \
	.unmap_dma_buf = unmap, .release = release

static const struct dma_buf_ops static_ops = { COMMON_OPS };
static const struct dma_buf_ops dynamic_ops = {
	COMMON_OPS,
	.pin = pin,
	.unpin = unpin,
};

int gpu_export(struct gpu_buffer *buffer)
{
	DEFINE_DMA_BUF_EXPORT_INFO(info);
	struct dma_buf *dmabuf;
	int fd;

	if (READ_ONCE(buffer->dmabuf))
		return -EBUSY;
	info.ops = buffer->allocation.flags & GPU_STATIC ? &static_ops :
							   &dynamic_ops;
	info.size = buffer->allocation.chunks * GPU_CHUNK;
	info.flags = O_RDWR;
	info.resv = &buffer->resv;
	info.priv = buffer;
	dmabuf = dma_buf_export(&info);
	if (IS_ERR(dmabuf))
		return PTR_ERR(dmabuf);
	kref_get(&buffer->users);
	dma_resv_lock(&buffer->resv, NULL);
	buffer->dmabuf = dmabuf;
	dma_resv_unlock(&buffer->resv);

	fd = dma_buf_fd(dmabuf, O_CLOEXEC);
	if (fd < 0)
		dma_buf_put(dmabuf);
	return fd;
}

void gpu_invalidate_importers(struct gpu_buffer *buffer)
{
	if (buffer->dmabuf)
		dma_buf_invalidate_mappings(buffer->dmabuf);
}

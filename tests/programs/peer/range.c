// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Pages of a buffer that never moves as a dma-buf, the way CUDA exports them.
 * A buffer may have any number of these, and they hear of no revocation.
 */

#include <linux/dma-buf.h>
#include <linux/dma-mapping.h>

#include "gpu.h"

struct exported_range {
	struct gpu_buffer *buffer;
	u64 offset;
};

static int attach(struct dma_buf *dmabuf, struct dma_buf_attachment *attachment)
{
	if (WARN_ON(!dev_is_pci(attachment->dev)))
		return -EINVAL;
	return attachment->peer2peer ? 0 : -EOPNOTSUPP;
}

static void unmap(struct dma_buf_attachment *attachment, struct sg_table *table,
		  enum dma_data_direction direction)
{
	struct scatterlist *sg;
	int i;

	for_each_sgtable_dma_sg(table, sg, i)
		dma_unmap_resource(attachment->dev, sg_dma_address(sg),
				   sg_dma_len(sg), DMA_BIDIRECTIONAL, 0);
	sg_free_table(table);
	kfree(table);
}

/* An entry for each chunk, of which the first and the last may be partial. */
static int map_entries(struct dma_buf_attachment *attachment,
		       struct sg_table *table)
{
	struct exported_range *range = attachment->dmabuf->priv;
	u64 at = range->offset, end = at + attachment->dmabuf->size;
	struct scatterlist *sg;
	int i;

	for_each_sgtable_sg(table, sg, i) {
		phys_addr_t chunk =
			gpu_buffer_address(range->buffer, at / GPU_CHUNK);

		sg_dma_len(sg) =
			min_t(u64, end - at, GPU_CHUNK - at % GPU_CHUNK);
		sg_dma_address(sg) = dma_map_resource(attachment->dev,
						      chunk + at % GPU_CHUNK,
						      sg_dma_len(sg),
						      DMA_BIDIRECTIONAL, 0);
		if (dma_mapping_error(attachment->dev, sg_dma_address(sg))) {
			table->nents = i;
			return -EIO;
		}
		at += sg_dma_len(sg);
	}
	return 0;
}

static struct sg_table *map(struct dma_buf_attachment *attachment,
			    enum dma_data_direction direction)
{
	struct exported_range *range = attachment->dmabuf->priv;
	u64 span = range->offset % GPU_CHUNK + attachment->dmabuf->size;
	struct sg_table *table = kzalloc(sizeof(*table), GFP_KERNEL);

	if (!table ||
	    sg_alloc_table(table, DIV_ROUND_UP(span, GPU_CHUNK), GFP_KERNEL)) {
		kfree(table);
		return ERR_PTR(-ENOMEM);
	}
	if (map_entries(attachment, table)) {
		unmap(attachment, table, direction);
		return ERR_PTR(-EIO);
	}
	return table;
}

static void release(struct dma_buf *dmabuf)
{
	struct exported_range *range = dmabuf->priv;

	gpu_buffer_put(range->buffer);
	kfree(range);
}

static const struct dma_buf_ops range_ops = {
	.attach = attach,
	.map_dma_buf = map,
	.unmap_dma_buf = unmap,
	.release = release,
};

static bool is_exportable(const struct gpu_buffer *buffer,
			  const struct gpu_range *pages)
{
	u64 size = buffer->allocation.chunks * GPU_CHUNK;

	return buffer->allocation.flags & GPU_STATIC &&
	       PAGE_ALIGNED(pages->offset | pages->length) && pages->length &&
	       pages->offset < size && pages->length <= size - pages->offset;
}

int gpu_export_range(struct gpu_buffer *buffer, const struct gpu_range *pages)
{
	DEFINE_DMA_BUF_EXPORT_INFO(info);
	struct exported_range *range;
	struct dma_buf *dmabuf;
	int fd;

	if (!is_exportable(buffer, pages))
		return -EINVAL;
	range = kmalloc(sizeof(*range), GFP_KERNEL);
	if (!range)
		return -ENOMEM;
	*range = (struct exported_range){ buffer, pages->offset };
	info.ops = &range_ops;
	info.size = pages->length;
	info.flags = O_RDWR;
	info.priv = range;
	dmabuf = dma_buf_export(&info);
	if (IS_ERR(dmabuf)) {
		kfree(range);
		return PTR_ERR(dmabuf);
	}
	kref_get(&buffer->users);
	fd = dma_buf_fd(dmabuf, O_CLOEXEC);
	if (fd < 0)
		dma_buf_put(dmabuf);
	return fd;
}

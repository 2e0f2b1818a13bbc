// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The mock GPU's PCI driver and its device file. */

#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include "gpu.h"

/* One call at a time, so that nothing else sees a move half done. */
static DEFINE_MUTEX(ioctl_lock);

static int allocate(struct file *file, const void __user *argument)
{
	struct gpu_allocation allocation;
	struct gpu_buffer *buffer;

	if (copy_from_user(&allocation, argument, sizeof(allocation)))
		return -EFAULT;
	buffer = gpu_buffer_create(&allocation);
	if (IS_ERR(buffer))
		return PTR_ERR(buffer);
	file->private_data = buffer;
	return 0;
}

static int export_range(struct gpu_buffer *buffer, const void __user *argument)
{
	struct gpu_range range;

	if (copy_from_user(&range, argument, sizeof(range)))
		return -EFAULT;
	return gpu_export_range(buffer, &range);
}

static long gpu_ioctl(struct file *file, unsigned int command,
		      unsigned long argument)
{
	void __user *pointer = (void __user *)argument;
	struct gpu_buffer *buffer;

	guard(mutex)(&ioctl_lock);
	buffer = file->private_data;
	if (!buffer)
		return command == GPU_ALLOCATE ? allocate(file, pointer) :
						 -ENOENT;
	switch (command) {
	case GPU_LAYOUT:
		if (copy_to_user(pointer, &buffer->layout,
				 sizeof(buffer->layout)))
			return -EFAULT;
		return 0;
	case GPU_EXPORT:
		return gpu_export(buffer);
	case GPU_EXPORT_RANGE:
		return export_range(buffer, pointer);
	case GPU_MOVE:
		return gpu_buffer_move(buffer);
	case GPU_REVOKE:
		gpu_buffer_revoke(buffer);
		return 0;
	default:
		return -ENOTTY;
	}
}

static int gpu_open(struct inode *inode, struct file *file)
{
	file->private_data = NULL;
	return 0;
}

/* A dma-buf keeps the memory. The peer-memory client loses it. */
static int gpu_release(struct inode *inode, struct file *file)
{
	struct gpu_buffer *buffer = file->private_data;

	if (buffer) {
		gpu_buffer_drop_pins(buffer);
		gpu_buffer_put(buffer);
	}
	return 0;
}

static const struct file_operations gpu_fops = {
	.owner = THIS_MODULE,
	.open = gpu_open,
	.release = gpu_release,
	.unlocked_ioctl = gpu_ioctl,
};

static struct miscdevice gpu_file = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = GPU_NAME,
	.fops = &gpu_fops,
};

static int gpu_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	int err;

	if (gpu_file.parent)
		return -EBUSY;
	err = dma_set_mask(&pdev->dev, DMA_BIT_MASK(64));
	if (!err)
		err = pcim_enable_device(pdev) ?: gpu_memory_init(pdev);
	if (err)
		return err;
	gpu_file.parent = &pdev->dev;
	err = misc_register(&gpu_file);
	if (err)
		gpu_memory_destroy();
	return err;
}

static void gpu_remove(struct pci_dev *pdev)
{
	misc_deregister(&gpu_file);
	gpu_memory_destroy();
}

static const struct pci_device_id gpu_ids[] = {
	{ PCI_DEVICE(PCI_VENDOR_ID_REDHAT_QUMRANET, PCI_DEVICE_ID_IVSHMEM) },
	{},
};

static struct pci_driver gpu_driver = {
	.name = GPU_NAME,
	.id_table = gpu_ids,
	.probe = gpu_probe,
	.remove = gpu_remove,
	/* Only unloading, which waits for every buffer, may remove it. */
	.driver.suppress_bind_attrs = true,
};
module_pci_driver(gpu_driver);

MODULE_DESCRIPTION("A mock GPU for sroce's tests");
MODULE_LICENSE("Dual BSD/GPL");

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the kinds of peer memory share: revocation, accounting and a device. */

#include <linux/module.h>
#include <linux/pci.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "peer.h"

int sroce_peer_mem_init(struct sroce_peer_mem *peer,
			const struct sroce_pager_ops *ops, u64 start,
			u64 length)
{
	struct mm_struct *mm = current->mm;

	if (!can_do_mlock())
		return -EPERM;
	peer->pages = PFN_UP(offset_in_page(start) + length);
	if (atomic64_add_return(peer->pages, &mm->pinned_vm) >
		    PFN_DOWN(rlimit(RLIMIT_MEMLOCK)) &&
	    !capable(CAP_IPC_LOCK)) {
		atomic64_sub(peer->pages, &mm->pinned_vm);
		return -ENOMEM;
	}
	mmgrab(mm);
	peer->mm = mm;
	sroce_pager_init(&peer->pager, ops);
	return 0;
}

void sroce_peer_mem_destroy(struct sroce_peer_mem *peer)
{
	sroce_frames_free(sroce_peer_mem_withdraw(peer));
	atomic64_sub(peer->pages, &peer->mm->pinned_vm);
	mmdrop(peer->mm);
}

void sroce_peer_mem_publish(struct sroce_peer_mem *peer,
			    struct sroce_frames *frames)
{
	rcu_assign_pointer(peer->frames, frames);
}

struct sroce_frames *sroce_peer_mem_withdraw(struct sroce_peer_mem *peer)
{
	struct sroce_frames *frames =
		rcu_replace_pointer(peer->frames, NULL, true);

	if (frames)
		synchronize_rcu_expedited();
	return frames;
}

u32 sroce_peer_mem_find(struct sroce_pager *pager, u64 offset, u32 want,
			bool write, struct sroce_piece *piece)
{
	struct sroce_peer_mem *peer =
		container_of(pager, struct sroce_peer_mem, pager);
	const struct sroce_frames *frames = rcu_dereference(peer->frames);
	const struct sroce_extent *extent;

	if (!frames)
		return 0;
	extent = sroce_extents_find(&frames->extents, offset);
	*piece = (struct sroce_piece){
		.addr = extent->addr + (offset - extent->offset),
		.io = frames->io,
		.vectors = frames->vectors,
		.streams = frames->streams,
	};
	return min_t(u64, want, extent[1].offset - offset);
}

int sroce_peer_mem_fetch_nothing(struct sroce_pager *pager, u64 offset,
				 u32 length, bool write)
{
	return -EFAULT;
}

/* Under the module's parameter lock. Empty for none. */
static char peer_device[sizeof("00000000:00:00.0")];

static struct pci_dev *find_pci_device(const char *name)
{
	struct pci_dev *pdev = NULL;

	for_each_pci_dev(pdev)
		if (sysfs_streq(pci_name(pdev), name))
			break;
	return pdev;
}

static int set_peer_device(const char *value, const struct kernel_param *param)
{
	struct pci_dev *pdev = find_pci_device(value);

	if (!pdev && !sysfs_streq(value, "")) {
		pr_err("peer_device must be empty, or a name in /sys/bus/pci/devices\n");
		return -ENODEV;
	}
	strscpy(peer_device, pdev ? pci_name(pdev) : "", sizeof(peer_device));
	pci_dev_put(pdev);
	return 0;
}

static int get_peer_device(char *buffer, const struct kernel_param *param)
{
	return sysfs_emit(buffer, "%s\n", peer_device);
}

static const struct kernel_param_ops peer_device_ops = {
	.set = set_peer_device,
	.get = get_peer_device,
};

module_param_cb(peer_device, &peer_device_ops, NULL, 0644);
MODULE_PARM_DESC(
	peer_device,
	"The PCI device in whose name GPU memory is mapped, such as 0000:03:00.0 (default: the link's NIC)");

struct pci_dev *sroce_peer_device(struct pci_dev *nic)
{
	struct pci_dev *pdev;

	kernel_param_lock(THIS_MODULE);
	pdev = peer_device[0] ? find_pci_device(peer_device) : pci_dev_get(nic);
	kernel_param_unlock(THIS_MODULE);
	if (!pdev)
		pr_info_ratelimited(
			"this memory needs a PCI device: name one in the parameter peer_device\n");
	return pdev;
}

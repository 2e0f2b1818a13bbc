/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Peer memory: another driver's, which that driver may take back. Each of its
 * kinds is a pager around frames that are either all there or all gone.
 */
#ifndef SROCE_MEM_PEER_H
#define SROCE_MEM_PEER_H

#include "frames.h"
#include "pager.h"

struct pci_dev;

struct sroce_peer_mem {
	struct sroce_pager pager;
	struct sroce_frames __rcu *frames;
	struct mm_struct *mm; /* that the memory is accounted to */
	unsigned long pages;
};

/* Counts the range as the current process's pinned memory. */
int sroce_peer_mem_init(struct sroce_peer_mem *peer,
			const struct sroce_pager_ops *ops, u64 start,
			u64 length);
/* Frees the frames, if there are any. */
void sroce_peer_mem_destroy(struct sroce_peer_mem *peer);

/*
 * The owner serialises these two. When the second returns, nobody touches the
 * memory any more, and the frames, if there were any, are the caller's.
 */
void sroce_peer_mem_publish(struct sroce_peer_mem *peer,
			    struct sroce_frames *frames);
struct sroce_frames *sroce_peer_mem_withdraw(struct sroce_peer_mem *peer);

/* Pager operations. Memory that never returns once withdrawn fetches nothing. */
u32 sroce_peer_mem_find(struct sroce_pager *pager, u64 offset, u32 want,
			bool write, struct sroce_piece *piece);
int sroce_peer_mem_fetch_nothing(struct sroce_pager *pager, u64 offset,
				 u32 length, bool write);

/* The device that maps peer memory for a link on @nic, held, or NULL. */
struct pci_dev *sroce_peer_device(struct pci_dev *nic);

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Peer memory that is a PCI BAR, mapped into a process. */
#ifndef SROCE_MEM_MAPPED_BAR_H
#define SROCE_MEM_MAPPED_BAR_H

#include "peer.h"

/* Fails with -EFAULT if the range is not such a mapping. */
struct sroce_pager *sroce_mapped_bar_create(u64 start, u64 length, bool write);

#endif

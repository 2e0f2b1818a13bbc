/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Peer memory that NVIDIA's driver pins for us directly. */
#ifndef SROCE_MEM_NVIDIA_H
#define SROCE_MEM_NVIDIA_H

#include "peer.h"

/* Fails with -EFAULT if that driver is not loaded, or does not know the range. */
struct sroce_pager *sroce_nvidia_create(u64 start, u64 length);

#endif

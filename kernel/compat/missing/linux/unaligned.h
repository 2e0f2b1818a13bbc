/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Headers in this folder are found only if the kernel has none of that name. */
#include <asm/unaligned.h>

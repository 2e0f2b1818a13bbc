/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SIM_LINUX_TYPES_H
#define SIM_LINUX_TYPES_H

/* This folder gives kernel/cc the little that it takes from the kernel. */
#include <stdbool.h>
#include <stddef.h>

typedef unsigned int u32;
typedef unsigned long long u64;

#endif

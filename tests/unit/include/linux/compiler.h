/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef NATIVE_LINUX_COMPILER_H
#define NATIVE_LINUX_COMPILER_H

#include <sys/cdefs.h>

#define __packed __attribute__((packed))
#define barrier() asm volatile("" : : : "memory")

#endif

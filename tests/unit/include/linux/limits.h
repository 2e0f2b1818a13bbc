/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef NATIVE_LINUX_LIMITS_H
#define NATIVE_LINUX_LIMITS_H

#include_next <linux/limits.h>

#define U32_MAX 0xffffffffU

#endif

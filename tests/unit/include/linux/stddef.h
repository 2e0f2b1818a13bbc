/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef NATIVE_LINUX_STDDEF_H
#define NATIVE_LINUX_STDDEF_H

#include <stddef.h>
#include_next <linux/stddef.h>

#endif

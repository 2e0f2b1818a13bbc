/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The tests pass RAM off as a device's memory, which User-Mode Linux refuses. */

#include <linux/io.h>

#undef memcpy_fromio
#define memcpy_fromio(dst, src, len) \
	memcpy(dst, (const void __force *)(src), len)

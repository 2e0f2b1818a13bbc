/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The tests pass RAM off as a device's memory, which User-Mode Linux refuses. */

#include <linux/io.h>

#undef memcpy_fromio
#define memcpy_fromio(dst, src, len) \
	memcpy(dst, (const void __force *)(src), len)
#undef memcpy_toio
#define memcpy_toio(dst, src, len) memcpy((void __force *)(dst), src, len)
#define __iowrite64_copy(dst, src, count) memcpy_toio(dst, src, (count) * 8)
#undef readb
#define readb(addr) READ_ONCE(*(const u8 __force *)(addr))

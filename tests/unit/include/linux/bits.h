/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef NATIVE_LINUX_BITS_H
#define NATIVE_LINUX_BITS_H

#define BIT(n) (1UL << (n))
#define GENMASK(high, low) ((2UL << (high)) - BIT(low))

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef NATIVE_LINUX_BITFIELD_H
#define NATIVE_LINUX_BITFIELD_H

#define FIELD_GET(mask, word) (((word) & (mask)) >> __builtin_ctzl(mask))
#define FIELD_PREP(mask, value) \
	(((u64)(value) << __builtin_ctzl(mask)) & (mask))

#endif

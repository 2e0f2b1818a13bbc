/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef NATIVE_LINUX_MATH_H
#define NATIVE_LINUX_MATH_H

static inline unsigned long int_sqrt(unsigned long x)
{
	return __builtin_sqrt(x);
}

#endif

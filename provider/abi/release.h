/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Tells whether the loaded libibverbs is the one that we were built for. */
#ifndef SROCE_LIB_RELEASE_H
#define SROCE_LIB_RELEASE_H

#include <stdbool.h>

/* address is any in the library. A refusal is explained on standard error. */
bool sroce_lib_release_check(const void *address);

#endif /* SROCE_LIB_RELEASE_H */

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Generic netlink as the newest kernels have it. */
#ifndef SROCE_COMPAT_NETLINK_H
#define SROCE_COMPAT_NETLINK_H

#include <net/genetlink.h>

#include "sroce-probes.h"

/* Of the result, only the attributes and the family may be used. */
#ifndef SROCE_HAVE_GENL_INFO_DUMP
#define genl_info_dump genl_dumpit_info
#endif

/* Older kernels have no buffer for a formatted message. */
#ifdef NL_SET_ERR_MSG_FMT
#define SROCE_SET_ERR_MSG_OR(extack, constant, ...)      \
	do {                                             \
		(void)(constant);                        \
		NL_SET_ERR_MSG_FMT(extack, __VA_ARGS__); \
	} while (0)
#else
#define SROCE_SET_ERR_MSG_OR(extack, constant, ...) \
	NL_SET_ERR_MSG(extack, constant)
#endif

#endif

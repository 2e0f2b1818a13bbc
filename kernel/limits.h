/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Every limit that the device advertises. Documentation/limits.md lists them. */
#ifndef SROCE_LIMITS_H
#define SROCE_LIMITS_H

#include <linux/sizes.h>

#define SROCE_MAX_PD SZ_64K
#define SROCE_MAX_MR SZ_1M
#define SROCE_MAX_MW SZ_64K
#define SROCE_MAX_AH SZ_64K
#define SROCE_MAX_SRQ SZ_16K
#define SROCE_MAX_QP SZ_64K
#define SROCE_MAX_CQ (2 * SROCE_MAX_QP)

#define SROCE_MAX_CQE SZ_4M
#define SROCE_MAX_WR SZ_32K
#define SROCE_MAX_SGE 32
#define SROCE_MAX_INLINE 512
#define SROCE_MAX_RD_ATOMIC 128
#define SROCE_MAX_MESSAGE SZ_1G
#define SROCE_MAX_MR_SIZE (512ULL * SZ_1G)
#define SROCE_MAX_FAST_REG_PIECES 512
#define SROCE_MAX_GIDS 256
#define SROCE_MAX_GROUPS 256
#define SROCE_MAX_GROUP_MEMBERS 256

/* The memory that received packets may hold: in backlogs, or out of order. */
#define SROCE_MAX_BACKLOG_BYTES SZ_8M
#define SROCE_MAX_STALLED_BYTES SZ_128M
#define SROCE_MAX_OOO_BYTES_PER_QP SZ_64M
#define SROCE_MAX_OOO_BYTES SZ_256M

#endif

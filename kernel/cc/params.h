/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * DCQCN's parameters, with the names and units that mlx5 gives them.
 * Documentation/congestion.md explains each.
 */
#ifndef SROCE_CC_PARAMS_H
#define SROCE_CC_PARAMS_H

#include <linux/types.h>

/* Alpha and its gain are fractions of this. */
#define SROCE_CC_ONE 1024

/* Any of them may change at any time, within its range. */
struct sroce_cc_params {
	u32 rp_enable;
	u32 rp_time_reset;
	u32 rp_byte_reset;
	u32 rp_threshold;
	u32 rp_ai_rate;
	u32 rp_hai_rate;
	u32 rp_min_rate;
	u32 rp_max_rate;
	u32 rp_min_dec_fac;
	u32 rp_gd;
	u32 rp_dce_tcp_g;
	u32 rp_dce_tcp_rtt;
	u32 rp_initial_alpha_value;
	u32 rp_rate_reduce_monitor_period;
	u32 rp_rate_to_set_on_first_cnp;
	u32 rp_clamp_tgt_rate;
	u32 np_enable;
	u32 np_min_time_between_cnps;
	u32 np_cnp_dscp;
};

#define SROCE_CC_PARAMS (sizeof(struct sroce_cc_params) / sizeof(u32))

struct sroce_cc_param {
	const char *name;
	const char *unit;
	u32 offset;
	u32 initial;
	u32 min;
	u32 max;
};

extern const struct sroce_cc_param sroce_cc_param_table[SROCE_CC_PARAMS];

static inline u32 *sroce_cc_param_value(struct sroce_cc_params *params,
					const struct sroce_cc_param *param)
{
	return (u32 *)((char *)params + param->offset);
}

void sroce_cc_params_init(struct sroce_cc_params *params);

#endif

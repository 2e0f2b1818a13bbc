// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The defaults are the paper's (Zhu et al., SIGCOMM 2015). */

#include <linux/stddef.h>

#include "params.h"

#define MAX_MBPS 1000000
#define MAX_US 1000000

#define PARAM(field, default_value, least, most, in)         \
	{ .name = #field,                                    \
	  .unit = (in),                                      \
	  .offset = offsetof(struct sroce_cc_params, field), \
	  .initial = (default_value),                        \
	  .min = (least),                                    \
	  .max = (most) }

const struct sroce_cc_param sroce_cc_param_table[SROCE_CC_PARAMS] = {
	PARAM(rp_enable, 1, 0, 1, ""),
	PARAM(rp_time_reset, 55, 1, MAX_US, "us"),
	PARAM(rp_byte_reset, 156250, 1, 1 << 24, "x 64 bytes"),
	PARAM(rp_threshold, 5, 1, 31, "steps"),
	PARAM(rp_ai_rate, 40, 1, MAX_MBPS, "Mb/s"),
	PARAM(rp_hai_rate, 200, 1, MAX_MBPS, "Mb/s"),
	PARAM(rp_min_rate, 1, 1, MAX_MBPS, "Mb/s"),
	PARAM(rp_max_rate, 0, 0, MAX_MBPS, "Mb/s"),
	PARAM(rp_min_dec_fac, 50, 1, 100, "%"),
	PARAM(rp_gd, 11, 10, 20, ""),
	PARAM(rp_dce_tcp_g, 1020, 0, SROCE_CC_ONE - 1, "/ 1024"),
	PARAM(rp_dce_tcp_rtt, 55, 1, MAX_US, "us"),
	PARAM(rp_initial_alpha_value, SROCE_CC_ONE, 0, SROCE_CC_ONE, "/ 1024"),
	PARAM(rp_rate_reduce_monitor_period, 50, 0, MAX_US, "us"),
	PARAM(rp_rate_to_set_on_first_cnp, 0, 0, MAX_MBPS, "Mb/s"),
	PARAM(rp_clamp_tgt_rate, 1, 0, 1, ""),
	PARAM(np_enable, 1, 0, 1, ""),
	PARAM(np_min_time_between_cnps, 50, 0, MAX_US, "us"),
	PARAM(np_cnp_dscp, 48, 0, 63, ""),
};

void sroce_cc_params_init(struct sroce_cc_params *params)
{
	size_t i;

	for (i = 0; i < SROCE_CC_PARAMS; i++)
		*sroce_cc_param_value(params, &sroce_cc_param_table[i]) =
			sroce_cc_param_table[i].initial;
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The real clock. */

#include <linux/ktime.h>

#include "clock.h"

u64 sroce_now(void)
{
	return ktime_get_ns();
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Prints what incasts come to with the default parameters. */

#include <stdio.h>

#include "incast.h"

#define SEED 1
#define PAPER_MARKING 5000, 200000, 0.01
#define SLOW_MARKING 20000, 100000, 0.2

static const struct {
	struct network network;
	u32 flows[8];
	const char *remark;
} tables[] = {
	{ { 40000, 4, PAPER_MARKING, 400 },
	  { 2, 4, 8, 12, 16, 19 },
	  "the paper: over 39000 Mb/s, within 100 KB" },
	{ { 100000, 4, PAPER_MARKING, 400 }, { 2, 19, 100, 1000 }, "" },
	{ { 1000, 100, SLOW_MARKING, 4000 }, { 8, 32 }, "" },
	{ { 200, 2000, SLOW_MARKING, 20000 }, { 2, 8, 32 }, "" },
	{ { 100, 2000, SLOW_MARKING, 20000 }, { 8 }, "" },
};

int main(void)
{
	const u32 *flows;
	size_t i;

	puts("link Mb/s  RTT us  flows  total Mb/s  mean KB  p99 KB   Jain  regain ms");
	for (i = 0; i < sizeof(tables) / sizeof(*tables); i++) {
		const struct network *net = &tables[i].network;

		for (flows = tables[i].flows; *flows; flows++) {
			struct result r = incast(net, *flows, SEED);

			printf("%9u %7u %6u %11.1f %8.1f %7.1f %6.3f %10.1f  %s\n",
			       net->mbps, net->rtt_us, *flows, r.mbps,
			       r.mean_queue / 1000, r.p99_queue / 1000, r.jain,
			       r.regain_ms, tables[i].remark);
		}
	}
	return 0;
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Streams between sroce and the model NIC. Each bound lies just short of the
 * worst figure that ten seeds give.
 */

#include "seeds.h"
#include "vnet/stream.h"

#define SEED_SHARE 300
#define MS NSEC_PER_MSEC
/* The time that the line takes for so much. */
#define WARM_UP_BYTES 10000000ULL
#define MEASURED_BYTES 25000000ULL

/* Which hosts have the NIC. The data goes from the senders to the receiver. */
enum role {
	NIC_SENDS,
	NIC_RECEIVES,
};

struct scenario {
	const char *name;
	enum role nic;
	enum ib_wr_opcode opcode;
	u32 senders;
	const struct vnet_shape *line; /* each host's uplink */
	const struct vnet_shape *port; /* the receiver's downlink */
	u32 least_mbps;
	const struct nic_quirks *quirks;
};

/* Headers leave 189 Mb/s of these two. */
static const struct vnet_shape clean = { .mbps = 200, .delay_ns = MS };
static const struct vnet_shape lossy = { .mbps = 200,
					 .delay_ns = MS,
					 .faults.loss = 10 };
/* A NIC's DCQCN is tuned for fast lines. */
static const struct vnet_shape fast = { .mbps = 10000, .delay_ns = 2000 };
static const struct vnet_shape marks = { .mbps = 10000,
					 .queue_bytes = SZ_1M,
					 .red = { 20000, 100000, 200 } };

static const struct nic_quirks no_checksums = { .refuses_checksums = true };
static const struct nic_quirks no_parts = { .refuses_partial_repeats = true };

#define OP_SEND IB_WR_SEND
#define OP_WRITE IB_WR_RDMA_WRITE
#define OP_READ IB_WR_RDMA_READ

static const struct scenario scenarios[] = {
	{ "SEND to it", NIC_RECEIVES, OP_SEND, 1, &clean, NULL, 188 },
	{ "SEND from it", NIC_SENDS, OP_SEND, 1, &clean, NULL, 188 },
	{ "READ by it", NIC_RECEIVES, OP_READ, 1, &clean, NULL, 188 },
	{ "READ from it", NIC_SENDS, OP_READ, 1, &clean, NULL, 188 },
	{ "WRITE to it with no checksums", NIC_RECEIVES, OP_WRITE, 1, &clean,
	  NULL, 188, &no_checksums },
	{ "1% loss WRITE to it", NIC_RECEIVES, OP_WRITE, 1, &lossy, NULL, 97 },
	{ "1% loss WRITE from it", NIC_SENDS, OP_WRITE, 1, &lossy, NULL, 126 },
	{ "1% loss READ by it", NIC_RECEIVES, OP_READ, 1, &lossy, NULL, 59 },
	{ "1% loss READ from it", NIC_SENDS, OP_READ, 1, &lossy, NULL, 180 },
	{ "1% loss READ from it with no partial repeats", NIC_SENDS, OP_READ, 1,
	  &lossy, NULL, 136, &no_parts },
	{ "4:1 marking to it", NIC_RECEIVES, OP_WRITE, 4, &fast, &marks, 5500 },
	{ "4:1 marking from it", NIC_SENDS, OP_WRITE, 4, &fast, &marks, 8400 },
};

KUNIT_ARRAY_PARAM_DESC(scenarios, scenarios, name);

static struct vnet_host *add_host(const struct scenario *scenario,
				  enum role role)
{
	const struct vnet_shape *port = role == NIC_RECEIVES ? scenario->port :
							       NULL;
	struct vnet_host *host;

	if (scenario->nic != role)
		return vnet_add_host(scenario->line, port);
	host = nic_add_host(scenario->line, port);
	if (scenario->quirks)
		host->rnic->quirks = *scenario->quirks;
	return host;
}

static void expect_quirks_were_met(struct kunit *test, const struct nic *nic)
{
	KUNIT_EXPECT_EQ(test, nic->quirks.refuses_checksums,
			nic->counters.refused_checksums > 0);
	KUNIT_EXPECT_EQ(test, nic->quirks.refuses_partial_repeats,
			nic->counters.refused_repeats > 0);
}

static void try_scenario(struct kunit *test, const struct scenario *scenario,
			 u32 seed)
{
	u32 byte_ps = BITS_PER_BYTE * USEC_PER_SEC / scenario->line->mbps;
	struct stream_figures got;
	struct streams *streams;
	struct vnet_host *from = NULL, *to;

	vnet_open(test, seed);
	streams = streams_create();
	to = add_host(scenario, NIC_RECEIVES);
	for (int i = 0; i < scenario->senders; i++) {
		from = add_host(scenario, NIC_SENDS);
		streams_add(streams, from, to, scenario->opcode,
			    vnet_random(MS));
	}
	vnet_run(WARM_UP_BYTES * byte_ps / PSEC_PER_NSEC);
	got = streams_measure(streams, to->downlink,
			      MEASURED_BYTES * byte_ps / PSEC_PER_NSEC);
	kunit_info(test, "%s, seed=%u, goodput_kbps=%u, mean_queue=%u\n",
		   scenario->name, seed, got.goodput_kbps, got.mean_queue);

	KUNIT_EXPECT_GE_MSG(test, got.goodput_kbps, 1000 * scenario->least_mbps,
			    "seed=%u", seed);
	/* CNPs must keep the one queue that has a limit below it. */
	KUNIT_EXPECT_EQ_MSG(test, got.drops, 0, "seed=%u", seed);
	expect_quirks_were_met(test, to->rnic ?: from->rnic);
}

static void goodput(struct kunit *test)
{
	u32 seed;

	if (only_row && test->param_value != scenarios + only_row - 1)
		kunit_skip(test, "another row was asked for");
	for_each_seed(seed, SEED_SHARE)
		try_scenario(test, test->param_value, seed);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM_ATTR(goodput, scenarios_gen_params,
			      { .speed = KUNIT_SPEED_SLOW }),
	{},
};

static struct kunit_suite nic_suite = {
	.name = "sroce_nic_streams",
	.exit = vnet_close,
	.test_cases = cases,
};

kunit_test_suite(nic_suite);

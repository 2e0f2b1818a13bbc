// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The reaction point, against values worked out from the paper's equations
 * (Zhu et al., SIGCOMM 2015), and the arithmetic of the RTT and the window.
 */

#include <kunit/test.h>
#include <linux/sizes.h>

#include "cc/dcqcn.h"
#include "cc/cwnd.h"

#define US NSEC_PER_USEC
#define PERIOD (55 * US)
#define PACKET 1000

struct fixture {
	struct sroce_cc_params params;
	struct sroce_dcqcn_input in;
	struct sroce_dcqcn rp;
};

#define EXPECT_RATES(test, f, current_kbps, target_kbps)         \
	do {                                                     \
		struct kunit *kunit = (test);                    \
		const struct sroce_dcqcn *rp = &(f)->rp;         \
		KUNIT_EXPECT_EQ(kunit, rp->rate, current_kbps);  \
		KUNIT_EXPECT_EQ(kunit, rp->target, target_kbps); \
	} while (0)

static int set_up(struct kunit *test)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);

	if (!f)
		return -ENOMEM;
	sroce_cc_params_init(&f->params);
	/* The paper's line rate. */
	f->params.rp_rate_to_set_on_first_cnp = 40000;
	f->in.params = &f->params;
	f->in.now = NSEC_PER_SEC;
	f->in.packet = PACKET;
	test->priv = f;
	return 0;
}

/* Sends at the flow's rate, as that was at the start of each @time. */
static void send(struct fixture *f, u32 times, u64 time)
{
	while (times--) {
		f->in.now += time;
		sroce_dcqcn_sent(&f->rp, &f->in,
				 sroce_bytes_in(time, f->rp.rate));
	}
}

static void cnp(struct fixture *f)
{
	sroce_dcqcn_cnp(&f->rp, &f->in);
}

/* Rt = Rc, Rc = Rc (1 - a/2), a = (1 - g) a + g */
static void cut_follows_alpha(struct kunit *test)
{
	struct fixture *f = test->priv;

	f->params.rp_initial_alpha_value = 512;
	cnp(f);
	EXPECT_RATES(test, f, 30000000, 40000000);
	KUNIT_EXPECT_EQ(test, f->rp.alpha, SROCE_ALPHA_ONE / 512 * 257);

	/* 30 Gb/s x (1 - 257/1024) is 22470703.1 kb/s. */
	send(f, 1, 54 * US);
	cnp(f);
	EXPECT_RATES(test, f, 22470704, 30000000);
}

static void cuts_keep_their_distance_and_floor(struct kunit *test)
{
	struct fixture *f = test->priv;

	f->params.rp_min_rate = 15000;
	cnp(f);
	send(f, 1, 49 * US);
	cnp(f);
	EXPECT_RATES(test, f, 20000000, 40000000);
	send(f, 1, US);
	cnp(f);
	EXPECT_RATES(test, f, 15000000, 20000000);
}

/* a = (1 - g) a. (255/256)^100 is 0.676116, and each step rounds down. */
static void alpha_decays(struct kunit *test)
{
	struct fixture *f = test->priv;

	cnp(f);
	send(f, 1, PERIOD - 1);
	KUNIT_EXPECT_EQ(test, f->rp.alpha, SROCE_ALPHA_ONE);
	send(f, 1, 1);
	KUNIT_EXPECT_EQ(test, f->rp.alpha, SROCE_ALPHA_ONE / 256 * 255);
	send(f, 1, 99 * PERIOD);
	KUNIT_EXPECT_LE(test, f->rp.alpha, 708959);
	KUNIT_EXPECT_GE(test, f->rp.alpha, 708959 - 100);
}

/* Rc = (Rt + Rc) / 2 */
static void fast_recovery_halves_the_distance(struct kunit *test)
{
	static const u32 mbps[] = { 30000, 35000, 37500, 38750 };
	struct fixture *f = test->priv;
	size_t i;

	cnp(f);
	for (i = 0; i < ARRAY_SIZE(mbps); i++) {
		send(f, 1, PERIOD);
		EXPECT_RATES(test, f, mbps[i] * 1000, 40000000);
	}
}

/* Rt += Rai from the fifth step. This Rai is too small to be bounded. */
static void additive_increase_follows(struct kunit *test)
{
	struct fixture *f = test->priv;

	f->params.rp_ai_rate = 4;
	cnp(f);
	send(f, 5, PERIOD);
	EXPECT_RATES(test, f, 39377000, 40004000);
	send(f, 1, PERIOD);
	EXPECT_RATES(test, f, 39692500, 40008000);
}

/* Rt += i Rhai, once both counters are i past F. */
static void hyper_increase_needs_both_counters(struct kunit *test)
{
	struct fixture *f = test->priv;

	f->params.rp_ai_rate = 4;
	cnp(f);
	/* Seven periods, of which three add. */
	f->in.now += 7 * PERIOD;
	sroce_dcqcn_sent(&f->rp, &f->in, PACKET);
	KUNIT_EXPECT_EQ(test, f->rp.target, 40012000);

	/* Five times 10 MB still only add. */
	while (f->rp.byte_steps < 5)
		sroce_dcqcn_sent(&f->rp, &f->in, 10000000);
	KUNIT_EXPECT_EQ(test, f->rp.target, 40032000);
	sroce_dcqcn_sent(&f->rp, &f->in, 10000000);
	KUNIT_EXPECT_EQ(test, f->rp.target, 40232000);
	sroce_dcqcn_sent(&f->rp, &f->in, 10000000);
	KUNIT_EXPECT_EQ(test, f->rp.target, 40632000);
}

/* The rest is not the paper's. */
static void steps_suit_the_rate(struct kunit *test)
{
	struct fixture *f = test->priv;

	/* 5 x 38.75 Gb/s / 32768 */
	cnp(f);
	send(f, 5, PERIOD);
	KUNIT_EXPECT_EQ(test, f->rp.target, 40000000 + 5912);

	/* 5 x sqrt(31000) / 96 */
	f->rp = (struct sroce_dcqcn){};
	f->params.rp_rate_to_set_on_first_cnp = 32;
	cnp(f);
	send(f, 5, PERIOD);
	KUNIT_EXPECT_EQ(test, f->rp.target, 32000 + 9);
}

static void periods_stretch_to_the_rtt(struct kunit *test)
{
	struct fixture *f = test->priv;

	f->in.rtt = 10 * PERIOD;
	cnp(f);
	send(f, 9, PERIOD);
	EXPECT_RATES(test, f, 20000000, 40000000);
	/* Fast recovery is over by then, and the step is a tenth of Rai. */
	f->params.rp_ai_rate = 4;
	send(f, 1, PERIOD);
	EXPECT_RATES(test, f, 30000200, 40000400);
}

/* At 8 Mb/s four packets take 4 ms, which is a fifth of this RTT. */
static void alpha_counts_marks_by_packets(struct kunit *test)
{
	struct fixture *f = test->priv;
	u32 alpha;

	f->params.rp_rate_to_set_on_first_cnp = 16;
	f->in.rtt = 20 * NSEC_PER_MSEC;
	cnp(f);
	send(f, 1, 4 * NSEC_PER_MSEC);
	alpha = f->rp.alpha;
	KUNIT_EXPECT_EQ(test, alpha, SROCE_ALPHA_ONE / 256 * 255);

	/* It is too soon for another cut. */
	cnp(f);
	EXPECT_RATES(test, f, 8000, 16000);
	KUNIT_EXPECT_GT(test, f->rp.alpha, alpha);
}

static void periods_shorten_once_the_queue_has_gone(struct kunit *test)
{
	struct fixture *f = test->priv;

	f->in.min_rtt = 2 * NSEC_PER_MSEC;
	f->in.rtt = 18 * NSEC_PER_MSEC;
	cnp(f);
	f->in.rtt = 4 * NSEC_PER_MSEC;
	send(f, 1, 18 * NSEC_PER_MSEC);
	KUNIT_EXPECT_EQ(test, f->rp.feedback, 18 * NSEC_PER_MSEC);
	f->in.rtt = f->in.min_rtt;
	send(f, 1, 18 * NSEC_PER_MSEC);
	KUNIT_EXPECT_EQ(test, f->rp.feedback, 17 * NSEC_PER_MSEC);
}

static void limit_starts_from_what_is_sent_and_ends(struct kunit *test)
{
	struct fixture *f = test->priv;
	int i;

	f->params.rp_rate_to_set_on_first_cnp = 0;
	for (i = 0; i < 1000; i++) {
		f->in.now += US;
		sroce_dcqcn_sent(&f->rp, &f->in, PACKET);
	}
	KUNIT_EXPECT_EQ(test, f->rp.rate, 0);
	cnp(f);
	EXPECT_RATES(test, f, 4000000, 8000000);

	f->in.now += NSEC_PER_SEC;
	sroce_dcqcn_sent(&f->rp, &f->in, PACKET);
	KUNIT_EXPECT_EQ(test, f->rp.rate, 0);
}

/* A packet takes 8 us at 1 Gb/s. */
static void pacing_catches_up_only_a_little(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, sroce_pace(900 * US, 950 * US, PACKET, 1000000),
			908 * US);
	KUNIT_EXPECT_EQ(test, sroce_pace(100 * US, 950 * US, PACKET, 1000000),
			858 * US);
}

/* RFC 6298, section 2. */
static void rtt_is_smoothed(struct kunit *test)
{
	struct sroce_rtt rtt = {};

	sroce_rtt_sample(&rtt, 0, 800 * US, true);
	KUNIT_EXPECT_EQ(test, rtt.srtt, 800 * US);
	KUNIT_EXPECT_EQ(test, rtt.rttvar, 400 * US);

	sroce_rtt_sample(&rtt, 0, 1600 * US, true);
	KUNIT_EXPECT_EQ(test, rtt.srtt, 900 * US);
	KUNIT_EXPECT_EQ(test, rtt.rttvar, 500 * US);
	KUNIT_EXPECT_EQ(test, sroce_rtt_pto(&rtt), (1600 + 400 + 4 * 500) * US);

	sroce_rtt_sample(&rtt, 0, 100 * US, false);
	KUNIT_EXPECT_EQ(test, rtt.srtt, 800 * US);
	KUNIT_EXPECT_EQ(test, rtt.min_rtt, 800 * US);
	sroce_rtt_sample(&rtt, 0, 100 * US, true);
	KUNIT_EXPECT_EQ(test, rtt.min_rtt, 100 * US);
}

/* At this RTT, a second is too few periods for the limit to end by itself. */
static void idle_flow_forgets_its_rate(struct kunit *test)
{
	struct fixture *f = test->priv;

	f->in.rtt = 20 * NSEC_PER_MSEC;
	cnp(f);
	f->in.now += 11 * NSEC_PER_SEC / 10;
	sroce_dcqcn_sent(&f->rp, &f->in, PACKET);
	KUNIT_EXPECT_EQ(test, f->rp.rate, 0);
}

/* 80 Mb/s for 10 ms is a BDP of 100 packets, and the window holds 300. */
static struct sroce_cwnd window_after_loss(u32 rtt_ms, u32 packets)
{
	struct sroce_cwnd_loss loss = { .next_psn = 300, .packets = packets };
	struct sroce_rtt rtt = {};
	struct sroce_cwnd cwnd;

	sroce_rtt_sample(&rtt, 0, 10 * NSEC_PER_MSEC, true);
	sroce_rtt_sample(&rtt, 0, rtt_ms * NSEC_PER_MSEC, true);
	sroce_cwnd_init(&cwnd, PACKET, 0);
	cwnd.size = 300 * PACKET;
	cwnd.rates[0] = 80000;
	cwnd.slow_start = 0;
	cwnd.gain = 0;
	sroce_cwnd_on_loss(&cwnd, &rtt, &loss);
	/* The second is of the same flight. */
	sroce_cwnd_on_loss(&cwnd, &rtt, &loss);
	return cwnd;
}

static void only_congestion_cuts_the_window(struct kunit *test)
{
	struct sroce_cwnd cwnd = window_after_loss(30, 1);

	KUNIT_EXPECT_EQ(test, window_after_loss(10, 1).size, 300 * PACKET);
	KUNIT_EXPECT_EQ(test, window_after_loss(10, 16).size, 210 * PACKET);
	KUNIT_EXPECT_EQ(test, cwnd.size, 210 * PACKET);
	/* RFC 9438: K is the cube root of 90,000 / 1,448 / 0.4 seconds. */
	KUNIT_EXPECT_EQ(test, cwnd.past_plateau_us / 10000, -537);

	sroce_cwnd_on_spurious(&cwnd, 1);
	KUNIT_EXPECT_EQ(test, cwnd.size, 210 * PACKET);
	sroce_cwnd_on_spurious(&cwnd, 1);
	KUNIT_EXPECT_EQ(test, cwnd.size, 300 * PACKET);
}

/* Rounds of 20 ms, in which a path with no queue delivers up to so many bytes. */
static void run_rounds(struct sroce_cwnd *cwnd, struct sroce_rtt *rtt, u32 most)
{
	for (int round = 0; round < 20; round++) {
		u64 now = rtt->sampled_at;

		sroce_cwnd_held_back(cwnd);
		sroce_cwnd_on_delivery(cwnd, 0, min(cwnd->size, most));
		sroce_rtt_sample(rtt, now, now + 20 * NSEC_PER_MSEC, true);
		sroce_cwnd_on_rtt(cwnd, rtt);
	}
}

static void window_keeps_its_bounds(struct kunit *test)
{
	struct sroce_rtt rtt = {};
	struct sroce_cwnd cwnd;

	sroce_cwnd_init(&cwnd, PACKET, 0);
	run_rounds(&cwnd, &rtt, SZ_512K);
	KUNIT_EXPECT_EQ(test, sroce_cwnd_limit(&cwnd), SZ_4M);
	run_rounds(&cwnd, &rtt, U32_MAX);
	KUNIT_EXPECT_EQ(test, sroce_cwnd_limit(&cwnd), SZ_32M);
	for (int i = 0; i < 10; i++)
		sroce_cwnd_on_timeout(&cwnd, &rtt, 0);
	KUNIT_EXPECT_EQ(test, sroce_cwnd_limit(&cwnd), 2 * PACKET);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(cut_follows_alpha),
	KUNIT_CASE(cuts_keep_their_distance_and_floor),
	KUNIT_CASE(alpha_decays),
	KUNIT_CASE(fast_recovery_halves_the_distance),
	KUNIT_CASE(additive_increase_follows),
	KUNIT_CASE(hyper_increase_needs_both_counters),
	KUNIT_CASE(steps_suit_the_rate),
	KUNIT_CASE(periods_stretch_to_the_rtt),
	KUNIT_CASE(alpha_counts_marks_by_packets),
	KUNIT_CASE(periods_shorten_once_the_queue_has_gone),
	KUNIT_CASE(limit_starts_from_what_is_sent_and_ends),
	KUNIT_CASE(pacing_catches_up_only_a_little),
	KUNIT_CASE(rtt_is_smoothed),
	KUNIT_CASE(idle_flow_forgets_its_rate),
	KUNIT_CASE(only_congestion_cuts_the_window),
	KUNIT_CASE(window_keeps_its_bounds),
	{},
};

static struct kunit_suite cc_suite = {
	.name = "sroce_cc",
	.init = set_up,
	.test_cases = cases,
};

kunit_test_suite(cc_suite);

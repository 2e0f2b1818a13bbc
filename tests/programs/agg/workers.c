// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The node's workers, on this machine: "check" tests them, and "bench" times
 * the sum of eight children's rings with one thread, and with one for each CPU.
 */

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/protocol.h"
#include "node/reduce.h"
#include "node/workers.h"
#include "reference.h"

#define THREADS 4
#define JOBS 37
#define CHILDREN 8
#define SPAN_BYTES 16384

/* Returns only if all jobs run at the same time. */
static void meet(void *barrier, unsigned int number)
{
	pthread_barrier_wait(barrier);
}

static void count_call(void *calls, unsigned int number)
{
	((unsigned int *)calls)[number]++;
}

static void check_workers(void)
{
	unsigned int calls[JOBS] = {};
	pthread_barrier_t barrier;

	alarm(120);
	pthread_barrier_init(&barrier, NULL, THREADS);
	check(!workers_start(THREADS), "no threads");
	for (unsigned int round = 1; round <= 200; round++) {
		workers_run(meet, &barrier, THREADS,
			    THREADS * WORKER_MIN_BYTES);
		workers_run(count_call, calls, JOBS,
			    round % 8 * WORKER_MIN_BYTES);
		for (int job = 0; job < JOBS; job++)
			check(calls[job] == round, "job %d ran %u times", job,
			      calls[job]);
	}
	puts("the workers share their jobs");
}

static void sum_span(void *rings, unsigned int number)
{
	uint8_t *sums = rings + number * SPAN_BYTES;

	memcpy(sums, sums + RING_BYTES, SPAN_BYTES);
	for (int child = 2; child <= CHILDREN; child++)
		reduce(sums, sums + child * RING_BYTES, SPAN_BYTES,
		       SROCE_AGG_BFLOAT16, SROCE_AGG_SUM);
}

static double seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

static void time_workers(unsigned int threads)
{
	static _Alignas(64) uint8_t rings[1 + CHILDREN][RING_BYTES];
	double best = 1;

	memset(rings, 0x3c, sizeof(rings));
	check(!workers_start(threads), "no threads");
	for (int round = 0; round < 5000; round++) {
		double began = seconds_now(), took;

		workers_run(sum_span, rings, RING_BYTES / SPAN_BYTES,
			    CHILDREN * RING_BYTES);
		took = seconds_now() - began;
		best = MIN(best, took);
	}
	printf("%d rings of bfloat16, threads: %u, %.1f GB/s\n", CHILDREN,
	       threads, CHILDREN * RING_BYTES / best / 1e9);
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "bench")) {
		time_workers(1);
		time_workers(sysconf(_SC_NPROCESSORS_ONLN));
	} else {
		check_workers();
	}
	return 0;
}

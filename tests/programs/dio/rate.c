// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Prints the MiB/s at which some threads on one handle read 1 MiB at a time. */

#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sroce-dio.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MIB (1024 * 1024)
#define MOST_THREADS 16

static struct sroce_dio *dio;
static struct sroce_dio_buffer *buffer;
static struct sroce_dio_file *file;
static size_t threads, mebibytes;

static void check(int64_t result)
{
	if (result < 0)
		errx(EXIT_FAILURE, "%s", sroce_dio_last_error());
}

static void *read_share(void *index)
{
	uint64_t place = (uintptr_t)index * MIB;

	for (uint64_t at = place; at < mebibytes * MIB; at += threads * MIB)
		if (!file)
			check(sroce_dio_read(dio, buffer, place, at, MIB));
		else if (sroce_dio_pread(file, buffer, place, at, MIB) != MIB)
			check(-1);
	return NULL;
}

static double time_pass(void)
{
	pthread_t ids[MOST_THREADS];
	struct timespec start, end;

	clock_gettime(CLOCK_MONOTONIC, &start);
	for (uintptr_t i = 0; i < threads; i++)
		if (pthread_create(&ids[i], NULL, read_share, (void *)i))
			errx(EXIT_FAILURE, "cannot start a thread");
	for (size_t i = 0; i < threads; i++)
		pthread_join(ids[i], NULL);
	clock_gettime(CLOCK_MONOTONIC, &end);
	return end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) / 1e9;
}

int main(int argc, char **argv)
{
	static char bytes[MOST_THREADS * MIB];
	struct sroce_dio_options options = {};

	threads = argc > 3 ? atoi(argv[1]) : 0;
	if (!threads || threads > MOST_THREADS)
		errx(2, "usage: sroce-dio-rate THREADS MIB {PATH|ADDRESS NQN}");
	mebibytes = atoi(argv[2]);
	options.queues = threads;
	if (argc > 4) {
		options.address = argv[3];
		options.subsystem_nqn = argv[4];
		check(sroce_dio_open(&options, sizeof(options), &dio));
	} else {
		check(sroce_dio_open_files(&options, sizeof(options), &dio));
		check(sroce_dio_file_open(dio, open(argv[3], O_RDONLY), 0,
					  &file));
	}
	check(sroce_dio_register(dio, bytes, threads * MIB, 0, &buffer));
	time_pass(); /* which connects the queues */
	printf("%.1f\n", mebibytes / time_pass());
	sroce_dio_close(dio);
}

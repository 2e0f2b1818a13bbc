// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Collectives during which the group fails, so that only some ranks finish. */

#include <fcntl.h>
#include <unistd.h>

#include "program.h"

#define VICTIM 1
#define PENDING 3
/* The test makes this file to end the endless cases. */
#define STOP_FILE "/io/stop"

struct trial {
	uint64_t (*run)(const struct trial *trial, MPI_Comm comm);
	int root;
	bool in_place;
	int count;
};

static int seed;

/* Each returns a hash of what all ranks should have alike. */
static uint64_t barrier(const struct trial *trial, MPI_Comm comm)
{
	MPI_Barrier(comm);
	return 0;
}

static uint64_t allreduce(const struct trial *trial, MPI_Comm comm)
{
	struct vector vector = vector_make(trial->count, seed, trial->in_place);
	uint64_t hash;

	MPI_Allreduce(vector_input(&vector), vector.output, vector.count,
		      MPI_FLOAT, MPI_SUM, comm);
	hash = vector_check_sum(&vector);
	vector_free(&vector);
	return hash;
}

static uint64_t iallreduces(const struct trial *trial, MPI_Comm comm)
{
	struct vector vectors[PENDING];
	MPI_Request requests[PENDING];
	uint64_t hash = 0;

	for (int i = 0; i < PENDING; i++) {
		vectors[i] = vector_make(i == 1 ? trial->count : SHORT,
					 seed + i, trial->in_place);
		vector_start_sum(&vectors[i], comm, &requests[i]);
	}
	for (int i = 0; i < PENDING; i++) {
		MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
		hash += vector_check_sum(&vectors[i]);
		vector_free(&vectors[i]);
	}
	return hash;
}

static uint64_t reduce(const struct trial *trial, MPI_Comm comm)
{
	bool is_root = rank == trial->root;
	struct vector vector =
		vector_make(trial->count, seed, is_root && trial->in_place);

	MPI_Reduce(vector_input(&vector), is_root ? vector.output : NULL,
		   vector.count, MPI_FLOAT, MPI_SUM, trial->root, comm);
	if (is_root)
		vector_check_sum(&vector);
	vector_free(&vector);
	return 0;
}

static uint64_t broadcast(const struct trial *trial, MPI_Comm comm)
{
	struct vector vector = vector_make(trial->count, seed, true);
	uint64_t hash;

	MPI_Bcast(vector.output, vector.count, MPI_FLOAT, trial->root, comm);
	hash = vector_check_copy(&vector, trial->root);
	vector_free(&vector);
	return hash;
}

static const struct trial trials[] = {
	{ .run = allreduce, .in_place = true },
	{ .run = reduce, .root = VICTIM, .in_place = true },
	{ .run = broadcast },
	{ .run = iallreduces, .in_place = true },
	{ .run = allreduce },
	{ .run = reduce, .root = VICTIM },
	{ .run = reduce, .in_place = true },
	{ .run = broadcast, .root = VICTIM },
	{ .run = iallreduces },
};

static void receive_from_victim(MPI_Comm comm)
{
	if (rank != VICTIM)
		MPI_Recv(NULL, 0, MPI_INT, VICTIM, 0, comm, MPI_STATUS_IGNORE);
	for (int other = 0; other < ranks && rank == VICTIM; other++)
		if (other != VICTIM)
			MPI_Send(NULL, 0, MPI_INT, other, 0, comm);
}

/* The ranks are on one host, and have one parent. */
static void wait_outside_mpi(MPI_Comm comm)
{
	char path[64];

	snprintf(path, sizeof(path), "/tmp/victim-%d-%d", getppid(), seed);
	if (rank == VICTIM)
		close(creat(path, 0600));
	while (access(path, F_OK))
		usleep(1000);
}

/* Before the first blocking call and after it, the library goes other ways. */
static void go_on_using(MPI_Comm comm)
{
	struct trial trial = { .count = MEDIUM };

	for (int i = 0; i < 2; i++) {
		iallreduces(&trial, comm);
		allreduce(&trial, comm);
	}
}

static void free_at_once(MPI_Comm comm)
{
}

/* What a rank that has finished does, while the victim may still need it. */
static void (*const afterwards[])(MPI_Comm comm) = {
	receive_from_victim,
	wait_outside_mpi,
	go_on_using,
	free_at_once,
};

/* @message is 0 for the middle of the result. Returns whether it got there. */
static bool split_at(const struct trial *trial, int message)
{
	MPI_Comm comm = joined_duplicate();
	uint64_t hash;
	int failed;

	seed++;
	if (rank == VICTIM && message)
		fail_at_message(message);
	else if (rank == VICTIM)
		fail_after_chunk_bytes(trial->count * sizeof(float) / 2);
	hash = trial->run(trial, comm);
	failed = has_failed();
	afterwards[seed % ARRAY_SIZE(afterwards)](comm);
	MPI_Comm_free(&comm);

	check_same_everywhere(hash);
	PMPI_Bcast(&failed, 1, MPI_INT, VICTIM, WORLD);
	if (failed && !rank)
		puts("the victim's connection was broken");
	return failed;
}

static void split_everywhere(struct trial trial, int count)
{
	int message = 1;

	trial.count = count;
	if (count > SHORT)
		split_at(&trial, 0);
	while (split_at(&trial, message))
		message++;
	check(message > 1, "no fault has been made");
}

void case_some_splits(void)
{
	struct trial trial = trials[0];

	for (int i = 0; i < 4; i++) {
		struct trial each = trials[i];

		each.count = SHORT;
		check(split_at(&each, 1), "no fault has been made");
	}
	trial.count = LONG;
	check(split_at(&trial, 0), "no fault has been made");
}

void case_all_splits(void)
{
	split_everywhere((struct trial){ .run = barrier }, 0);
	for (int i = 0; i < ARRAY_SIZE(trials); i++) {
		split_everywhere(trials[i], SHORT);
		split_everywhere(trials[i], MEDIUM);
		split_everywhere(trials[i], LONG);
	}
}

/* It must be the last case. The other ranks are in MPI_Finalize by then. */
void case_split_at_end(void)
{
	MPI_Comm comm = joined_duplicate();

	if (rank == VICTIM)
		fail_at_message(1);
	allreduce(&(struct trial){ .count = SHORT, .in_place = true }, comm);
	check(has_failed() == (rank == VICTIM), "no fault has been made");
	if (rank == VICTIM)
		puts("the victim's connection was broken");
}

/* After each call, all wait for the victim. */
static void run_until_stopped(const int *counts, int sizes)
{
	for (int stop = false; !stop; seed++) {
		struct trial trial = trials[seed % ARRAY_SIZE(trials)];
		uint64_t hash;

		trial.count = counts[seed / ARRAY_SIZE(trials) % sizes];
		hash = trial.run(&trial, WORLD);
		receive_from_victim(WORLD);
		check_same_everywhere(hash);
		if (seed == 2 && !rank)
			puts("running");
		stop = !access(STOP_FILE, F_OK);
		PMPI_Bcast(&stop, 1, MPI_INT, 0, WORLD);
	}
}

void case_endless(void)
{
	static const int counts[] = { LONG, MEDIUM, SHORT };

	run_until_stopped(counts, ARRAY_SIZE(counts));
}

void case_endless_short(void)
{
	static const int count = SHORT;

	run_until_stopped(&count, 1);
}

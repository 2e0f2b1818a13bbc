// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Runs the cases that are named on its command line.
 *
 * With NO_THREADS in its environment, its MPI offers only MPI_THREAD_SINGLE.
 * With LIKE_FORTRAN, it ends as Open MPI's Fortran binding does.
 */

#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#include "program.h"

/* The library follows a longer call with a barrier. */
#define COPIED_BYTES (1 << 20)

#define CASE(name) { #name, case_##name }

static const struct {
	const char *name;
	void (*run)(void);
} cases[] = {
	CASE(results),	     CASE(progress),	CASE(last_words),
	CASE(broadcasts),    CASE(requests),	CASE(arguments),
	CASE(communicators), CASE(threads),	CASE(many),
	CASE(ageing),	     CASE(some_splits), CASE(all_splits),
	CASE(split_at_end),  CASE(mismatch),	CASE(endless),
	CASE(endless_short), CASE(gpu),
};

int rank, ranks;
static atomic_int operations;

void expect_in_tree(MPI_Comm comm, size_t bytes)
{
	int place;

	MPI_Comm_rank(comm, &place);
	if (!place)
		operations += 1 + (bytes > COPIED_BYTES);
}

MPI_Comm joined_duplicate(void)
{
	MPI_Comm comm;

	MPI_Comm_dup(WORLD, &comm);
	MPI_Barrier(comm);
	expect_in_tree(comm, 0);
	return comm;
}

int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
	return REAL(PMPI_Init_thread)(
		argc, argv, getenv("NO_THREADS") ? MPI_THREAD_SINGLE : required,
		provided);
}

/* MPICH's ranks spin in this, and a guest has fewer CPUs than ranks. */
unsigned int ucp_worker_progress(void *worker)
{
	static typeof(ucp_worker_progress) *real;
	unsigned int events;

	real = real ?: REAL(ucp_worker_progress);
	events = real(worker);
	if (!events)
		sched_yield();
	return events;
}

static void run(const char *name)
{
	int i = 0;

	while (i < ARRAY_SIZE(cases) && strcmp(cases[i].name, name))
		i++;
	check(i < ARRAY_SIZE(cases), "there is no case %s", name);
	cases[i].run();
}

int main(int argc, char **argv)
{
	int provided;

	setlinebuf(stdout);
	if (argc > 1 && !strcmp(argv[1], "threads"))
		MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
	else
		MPI_Init(&argc, &argv);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Comm_size(WORLD, &ranks);
	for (int arg = 1; arg < argc; arg++)
		run(argv[arg]);
	check(!(getenv("LIKE_FORTRAN") ? PMPI_Finalize() : MPI_Finalize()),
	      "MPI_Finalize has failed");
	printf("rank %d is content, and expects %d operations\n", rank,
	       (int)operations);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* MPI_Iallreduce, with each way of waiting for it. */

#include "program.h"

#define SUMS 3
/* A send and a receive come after the sums. */
#define REQUESTS (SUMS + 2)

static void wait_all(MPI_Request *requests)
{
	MPI_Status statuses[REQUESTS];
	int cancelled;

	check(!MPI_Waitall(REQUESTS, requests, statuses), "a request failed");
	MPI_Test_cancelled(&statuses[0], &cancelled);
	check(!cancelled && statuses[REQUESTS - 1].MPI_TAG == 5,
	      "a status is wrong");
}

static void wait_any(MPI_Request *requests)
{
	int index;

	do
		MPI_Waitany(REQUESTS, requests, &index, MPI_STATUS_IGNORE);
	while (index != MPI_UNDEFINED);
}

static void test_backwards(MPI_Request *requests)
{
	for (int i = REQUESTS - 1, done; i >= 0; i -= done)
		MPI_Test(&requests[i], &done, MPI_STATUS_IGNORE);
}

static void after_a_blocking_call(MPI_Request *requests)
{
	sum_and_check(SHORT, 9, WORLD);
	wait_all(requests);
}

static void mixed(void (*wait)(MPI_Request *requests))
{
	static const int counts[SUMS] = { LONG, SHORT, MEDIUM };
	int from = (rank + 1) % ranks, to = (rank + ranks - 1) % ranks,
	    received;
	MPI_Request requests[REQUESTS];
	struct vector vectors[SUMS];

	for (int i = 0; i < SUMS; i++) {
		vectors[i] = vector_make(counts[i], i, i != 1);
		vector_start_sum(&vectors[i], WORLD, &requests[i]);
		expect_in_tree(WORLD, counts[i] * sizeof(float));
	}
	MPI_Isend(&rank, 1, MPI_INT, to, 5, WORLD, &requests[SUMS]);
	MPI_Irecv(&received, 1, MPI_INT, from, 5, WORLD, &requests[SUMS + 1]);
	wait(requests);
	check(received == from, "the message is wrong");
	for (int i = 0; i < SUMS; i++) {
		check(requests[i] == MPI_REQUEST_NULL, "a request is left");
		check_same_everywhere(vector_check_sum(&vectors[i]));
		vector_free(&vectors[i]);
	}
}

/* Rank 1 starts only after rank 0's calls have returned. */
static void one_starts_late(MPI_Comm comm, bool free_while_pending)
{
	struct vector vector = vector_make(MEDIUM, 3, false);
	MPI_Request request;

	if (rank == 1)
		MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
	vector_start_sum(&vector, comm, &request);
	if (free_while_pending)
		MPI_Comm_free(&comm);
	if (rank == 0)
		MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	if (!free_while_pending)
		MPI_Comm_free(&comm);
	vector_check_sum(&vector);
	vector_free(&vector);
}

void case_requests(void)
{
	MPI_Comm fresh;

	mixed(wait_all);
	mixed(wait_any);
	mixed(test_backwards);
	mixed(after_a_blocking_call);

	/* The standard allows it, but Open MPI 5.0 crashes on it by itself. */
	one_starts_late(joined_duplicate(), *getenv("LD_PRELOAD"));
	expect_in_tree(WORLD, MEDIUM * sizeof(float));
	/* To join would be to wait, so this one is left to MPI. */
	MPI_Comm_dup(WORLD, &fresh);
	one_starts_late(fresh, false);
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The lives of communicators: their attributes, threads, number and end. */

#include <pthread.h>

#include "program.h"

#define THREADS 3
/* More than a node has groups. */
#define MANY 300
/* The library joins no more than 32 at once, and one is the world. */
#define JOINABLE 31

static int copies, deletions;

static int count_copy(MPI_Comm comm, int key, void *state, void *in, void *out,
		      int *is_copied)
{
	copies++;
	*is_copied = false;
	return MPI_SUCCESS;
}

static int count_deletion(MPI_Comm comm, int key, void *value, void *state)
{
	deletions++;
	return MPI_SUCCESS;
}

static void attributes(void)
{
	MPI_Comm comm, copy;
	int key;

	MPI_Comm_create_keyval(count_copy, count_deletion, &key, NULL);
	MPI_Comm_dup(WORLD, &comm);
	MPI_Comm_set_attr(comm, key, NULL);
	sum_and_check(SHORT, 0, comm);
	check(!copies && !deletions, "joining has disturbed an attribute");

	/* A duplicate needs a group of its own. */
	MPI_Comm_dup(comm, &copy);
	MPI_Comm_free(&comm);
	sum_and_check(SHORT, 1, copy);
	MPI_Comm_free(&copy);
	check(copies == 1 && deletions == 1, "%d copies and %d deletions",
	      copies, deletions);
	MPI_Comm_free_keyval(&key);
}

/* With three ranks, one part has a single rank, and so no group. */
static void parts(void)
{
	int size = (ranks + 1 - rank % 2) / 2, one = 1, sum;
	MPI_Comm part, both;

	MPI_Comm_split(WORLD, rank % 2, -rank, &part);
	MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, part);
	if (size > 1)
		expect_in_tree(part, sizeof(sum));
	check(sum == size, "the part's sum is wrong");
	MPI_Comm_free(&part);

	MPI_Comm_split(WORLD, rank % 2, 0, &part);
	MPI_Intercomm_create(part, 0, WORLD, !(rank % 2), 0, &both);
	MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, both);
	check(sum == ranks - size, "the other part's sum is wrong");
	MPI_Comm_free(&both);
	MPI_Comm_free(&part);
}

static int sum_while_ending(MPI_Comm comm, int key, void *value, void *state)
{
	int sum = 1;

	MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, WORLD);
	check(sum == ranks, "the sum inside MPI_Finalize is wrong");
	expect_in_tree(WORLD, sizeof(sum));
	return MPI_SUCCESS;
}

static int send_while_ending(MPI_Comm comm, int key, void *value, void *state)
{
	return rank ? MPI_SUCCESS : MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
}

/* Returns the attribute's key. */
static int call_at_end(MPI_Comm_delete_attr_function *function)
{
	int key;

	MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, function, &key, NULL);
	MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
	return key;
}

/* It must be the last case. Rank 1 goes on only once rank 0 is ending. */
void case_last_words(void)
{
	int key = call_at_end(MPI_COMM_NULL_DELETE_FN);

	MPI_Comm_delete_attr(MPI_COMM_SELF, key);
	MPI_Comm_free_keyval(&key);
	key = call_at_end(send_while_ending);
	MPI_Comm_free_keyval(&key);
	if (rank == 1)
		MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

void case_communicators(void)
{
	attributes();
	parts();
	/* These two are for MPI_Finalize to deal with. */
	joined_duplicate();
	call_at_end(sum_while_ending);
}

static void *use_and_free(void *argument)
{
	MPI_Comm *comm = argument;

	for (int round = 0; round < 6; round++)
		sum_and_check(round % 3 ? SHORT : MEDIUM, round, *comm);
	MPI_Comm_free(comm);
	return NULL;
}

/* It must be the first case. The threads' communicators all join at once. */
void case_threads(void)
{
	pthread_t threads[THREADS];
	MPI_Comm comms[THREADS];

	for (int i = 0; i < THREADS; i++)
		MPI_Comm_dup(WORLD, &comms[i]);
	for (int i = 0; i < THREADS; i++)
		check(!pthread_create(&threads[i], NULL, use_and_free,
				      &comms[i]),
		      "cannot start a thread");
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

void case_many(void)
{
	MPI_Comm comms[MANY];

	for (int i = 0; i < MANY; i++) {
		int sum = i;

		MPI_Comm_dup(WORLD, &comms[i]);
		MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM,
			      comms[i]);
		if (i < JOINABLE)
			expect_in_tree(comms[i], sizeof(sum));
		check(sum == i * ranks, "communicator %d's sum is wrong", i);
	}
	for (int i = 0; i < MANY; i++)
		MPI_Comm_free(&comms[i]);
	/* There is room again. */
	comms[0] = joined_duplicate();
	MPI_Comm_free(&comms[0]);
}

static void use_for(const char *name, int calls, double seconds, int color)
{
	MPI_Comm comm;

	MPI_Comm_split(WORLD, color, 0, &comm);
	if (comm == MPI_COMM_NULL)
		return;
	MPI_Comm_set_name(comm, name);
	MPI_Barrier(comm);
	clock_skip(seconds);
	for (int i = 1; i < calls; i++)
		MPI_Barrier(comm);
	MPI_Comm_free(&comm);
}

/* When the library measures, only the last two are worth joining. */
void case_ageing(void)
{
	use_for("idle", 10, 1e6, 0);
	use_for("young", 70, -1e6, 0);
	use_for("whole", 70, 1e6, 0);
	use_for("part", 70, 1e6, rank ? 0 : MPI_UNDEFINED);
}

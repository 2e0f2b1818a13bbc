// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Takes over three of MPI's collectives, through its profiling interface.
 *
 * All ranks choose alike: they agree once on whether a communicator has a group,
 * and the rest of the choice is made from arguments that MPI requires to match.
 */

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

#include "parse.h"
#include "translate.h"

#define NODE_VARIABLE "SROCE_AGG_NODE"
#define JOIN_MS 15000

static int attribute = MPI_KEYVAL_INVALID;

static int leave(MPI_Comm comm, int key, void *group, void *unused)
{
	sroce_agg_leave(group);
	return MPI_SUCCESS;
}

static void create_attribute(void)
{
	PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, leave, &attribute, NULL);
}

static bool everyone(MPI_Comm comm, int holds)
{
	return !PMPI_Allreduce(MPI_IN_PLACE, &holds, 1, MPI_INT, MPI_LAND,
			       comm) &&
	       holds;
}

/* The library has only an error number for a malformed address. */
static void explain_failure(int rank, const char *node, int err)
{
	struct address unused;
	const char *complaint = parse_address(node, 0, &unused);

	fprintf(stderr,
		"sroce-agg: rank %d: %s%s; leaving this communicator to MPI\n",
		rank, complaint ? NODE_VARIABLE " " : "",
		complaint ?: sroce_agg_strerror(err));
}

/* Returns NULL on all ranks, or on none. */
static struct sroce_agg_group *join(MPI_Comm comm)
{
	const char *node = getenv(NODE_VARIABLE);
	struct sroce_agg_group *group = NULL;
	uint64_t secret[2] = {};
	int rank, size, two_sided, err;
	char name[SROCE_AGG_MAX_NAME + 1];

	PMPI_Comm_test_inter(comm, &two_sided);
	PMPI_Comm_rank(comm, &rank);
	PMPI_Comm_size(comm, &size);
	if (two_sided || size == 1 || size > SROCE_AGG_MAX_MEMBERS)
		return NULL;
	if (!everyone(comm, node && getrandom(secret, sizeof(secret), 0) ==
					    sizeof(secret))) {
		if (!rank)
			fputs("sroce-agg: not every rank has " NODE_VARIABLE
			      "; leaving this communicator to MPI\n",
			      stderr);
		return NULL;
	}

	PMPI_Bcast(secret, 2, MPI_UINT64_T, 0, comm);
	snprintf(name, sizeof(name), "mpi-%016" PRIx64 "%016" PRIx64, secret[0],
		 secret[1]);
	err = sroce_agg_join(node, name, rank, size, JOIN_MS, &group);
	if (err)
		explain_failure(rank, node, err);
	if (everyone(comm, !err))
		return group;
	sroce_agg_leave(group);
	return NULL;
}

static struct sroce_agg_group *group_of(MPI_Comm comm)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	void *group = NULL;
	int known = 0;

	pthread_once(&once, create_attribute);
	if (comm == MPI_COMM_NULL ||
	    PMPI_Comm_get_attr(comm, attribute, &group, &known) || known)
		return group;
	group = join(comm);
	PMPI_Comm_set_attr(comm, attribute, group);
	return group;
}

/*
 * A rank may need our point-to-point messages before it can join the operation,
 * so MPI must go on working. After an error there is no falling back: other
 * ranks may have got their result, and be elsewhere.
 */
static int finish(MPI_Comm comm, struct sroce_agg_group *group, int err,
		  const uint64_t *ticket)
{
	int found;

	if (!err)
		while ((err = sroce_agg_wait(group, *ticket, 1)) ==
		       -EINPROGRESS)
			PMPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &found,
				    MPI_STATUS_IGNORE);
	if (!err)
		return MPI_SUCCESS;
	fprintf(stderr, "sroce-agg: %s\n", sroce_agg_strerror(err));
	PMPI_Comm_call_errhandler(comm, MPI_ERR_OTHER);
	return MPI_ERR_OTHER;
}

int MPI_Barrier(MPI_Comm comm)
{
	struct sroce_agg_group *group = group_of(comm);
	uint64_t ticket;

	if (!group)
		return PMPI_Barrier(comm);
	return finish(comm, group, sroce_agg_barrier(group, &ticket), &ticket);
}

int MPI_Allreduce(const void *input, void *output, int count,
		  MPI_Datatype their_type, MPI_Op their_op, MPI_Comm comm)
{
	struct sroce_agg_group *group = NULL;
	enum sroce_agg_type type;
	enum sroce_agg_op op;
	uint64_t ticket;

	if (count > 0 && translate(their_type, their_op, &type, &op))
		group = group_of(comm);
	if (!group)
		return PMPI_Allreduce(input, output, count, their_type,
				      their_op, comm);
	return finish(comm, group,
		      sroce_agg_allreduce(
			      group, input == MPI_IN_PLACE ? output : input,
			      output, count, type, op, &ticket),
		      &ticket);
}

int MPI_Reduce(const void *input, void *output, int count,
	       MPI_Datatype their_type, MPI_Op their_op, int root,
	       MPI_Comm comm)
{
	struct sroce_agg_group *group = NULL;
	enum sroce_agg_type type;
	enum sroce_agg_op op;
	uint64_t ticket;

	if (count > 0 && translate(their_type, their_op, &type, &op))
		group = group_of(comm);
	if (!group)
		return PMPI_Reduce(input, output, count, their_type, their_op,
				   root, comm);
	return finish(comm, group,
		      sroce_agg_reduce(group,
				       input == MPI_IN_PLACE ? output : input,
				       output, count, type, op, root, &ticket),
		      &ticket);
}

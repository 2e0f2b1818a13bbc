/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* One collective call of the program's, which the tree or MPI can carry out. */
#ifndef AGG_MPI_CALL_H
#define AGG_MPI_CALL_H

#include <mpi.h>
#include <stdbool.h>
#include <sys/queue.h>

#include "gpu/cuda.h"
#include "sroce-agg.h"

/* It is later than any ticket that ends. */
#define NO_TICKET UINT64_MAX

enum call_kind {
	CALL_BARRIER,
	CALL_ALLREDUCE,
	CALL_IALLREDUCE,
	CALL_REDUCE,
	CALL_BCAST,
	CALL_KINDS
};

struct call {
	enum call_kind kind;
	/* They are equal in place, and NULL where a rank gives or gets nothing. */
	const char *input;
	char *output;
	int count; /* a broadcast's is in bytes */
	size_t bytes;
	MPI_Datatype mpi_type;
	MPI_Op mpi_op;
	enum sroce_agg_type type;
	enum sroce_agg_op op;
	int root;
	bool is_root;
	int error; /* MPI's */

	/* staging.c */
	struct staging {
		char *bytes; /* for the output, the input, or both in that order */
		char *gpu_output;
		struct cuda_memory gpu;
	} staging;

	/* team.c */
	STAILQ_ENTRY(call) next;
	uint64_t ticket, last_ticket; /* they differ if a barrier follows */
	bool is_done, was_left_to_mpi;

	/* request.c, for MPI_Iallreduce */
	MPI_Request request;
};

/* Returns false if there is no such rank. */
bool call_set_root(struct call *call, int root, MPI_Comm comm);
/* Returns false if only MPI knows that type or operation. */
bool call_set_reduction(struct call *call, int count, MPI_Datatype type,
			MPI_Op op);
/* After call_set_root(). */
void call_set_broadcast(struct call *call, void *buffer, int bytes);

/* Returns NO_TICKET if the group has failed, or is NULL. */
uint64_t call_start_in_tree(const struct call *call,
			    struct sroce_agg_group *group);

/* Has MPI do all but the first @skip bytes, and waits. Returns MPI's error. */
int call_run_in_mpi(const struct call *call, size_t skip, MPI_Comm comm);

static inline size_t call_element_bytes(const struct call *call)
{
	return call->count ? call->bytes / call->count : 1;
}

#endif

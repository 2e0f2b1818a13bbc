/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* An MPI program of three or more ranks that checks its collectives' results. */
#ifndef AGG_MPI_PROGRAM_H
#define AGG_MPI_PROGRAM_H

#include <dlfcn.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "../agg/reference.h"

#define WORLD MPI_COMM_WORLD
#define ARRAY_SIZE(array) ((int)(sizeof(array) / sizeof(*(array))))
/* The function that one of the program's own replaces. */
#define REAL(name) ((typeof(name) *)dlsym(RTLD_NEXT, #name))

/* Counts of floats: inside a message, streamed, and longer than a ring. */
#define SHORT 2
#define MEDIUM 25001
#define LONG 300007

extern int rank, ranks;

/* main.c. The test compares their total with the node's statistics. */
void expect_in_tree(MPI_Comm comm, size_t bytes);
/* A duplicate of the world that has made a blocking call, and so has joined. */
MPI_Comm joined_duplicate(void);

/* vector.c. The sum of such vectors depends on the order of the additions. */
struct vector {
	float *input, *output; /* equal if it is in place */
	int count, seed;
};

struct vector vector_make(int count, int seed, bool in_place);
const void *vector_input(const struct vector *vector);
void vector_start_sum(struct vector *vector, MPI_Comm comm,
		      MPI_Request *request);
/* Each of these returns a hash of the output's bits. */
uint64_t vector_check_sum(const struct vector *vector);
uint64_t vector_check_copy(const struct vector *vector, int root);
/* It spoils the bytes first, so that nobody can use them afterwards. */
void vector_free(struct vector *vector);
/* All of those in one, around a blocking MPI_Allreduce. */
void sum_and_check(int count, int seed, MPI_Comm comm);
void check_same_everywhere(uint64_t hash);

/* clock.c */
void clock_skip(double seconds);

/* faults.c. They break the last RDMA connection that this rank has made. */
void fail_at_message(int number);
void fail_after_chunk_bytes(long bytes);
/* Returns whether it has been broken, and cancels the plan. */
bool has_failed(void);

/* The cases. */
void case_results(void);
void case_progress(void);
void case_last_words(void);
void case_broadcasts(void);
void case_requests(void);
void case_arguments(void);
void case_communicators(void);
void case_threads(void);
void case_many(void);
void case_ageing(void);
void case_some_splits(void);
void case_all_splits(void);
void case_split_at_end(void);
void case_mismatch(void);
void case_endless(void);
void case_endless_short(void);
void case_gpu(void);

#endif

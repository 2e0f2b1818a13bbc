// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Collectives on the mock libcuda's pointers, which the CPU cannot read. Rank 0
 * has host memory, and rank 2 has only its outputs on the GPU.
 */

#include "program.h"

#define MOCK "/usr/local/lib/sroce-mock-cuda/libcuda.so.1"
#define CUDA(name, ...) \
	check(!((int (*)())dlsym(library, name))(__VA_ARGS__), name " failed")

static void *library;

/* The library has looked for it in vain before this. */
static void load_cuda(void)
{
	void *context;

	sum_and_check(SHORT, 0, WORLD);
	library = dlopen(MOCK, RTLD_NOW);
	check(library, "%s", dlerror());
	CUDA("cuInit", 0);
	CUDA("cuDevicePrimaryCtxRetain", &context, 0);
	CUDA("cuCtxPushCurrent_v2", context);
}

static float *copy_to_gpu(const float *floats, size_t bytes)
{
	float *copy;

	CUDA("cuMemAlloc_v2", &copy, bytes);
	CUDA("cuMemcpy", copy, floats, bytes);
	CUDA("cuStreamSynchronize", NULL);
	return copy;
}

static struct vector move_in(const struct vector *host)
{
	size_t bytes = host->count * sizeof(float);
	struct vector moved = *host;

	if (rank)
		moved.output = copy_to_gpu(host->output, bytes);
	if (host->input == host->output)
		moved.input = moved.output;
	else if (rank == 1)
		moved.input = copy_to_gpu(host->input, bytes);
	return moved;
}

static void move_out(const struct vector *moved, struct vector *host)
{
	if (!rank)
		return;
	CUDA("cuMemcpy", host->output, moved->output,
	     host->count * sizeof(float));
	CUDA("cuMemFree_v2", moved->output);
	if (moved->input != moved->output && moved->input != host->input)
		CUDA("cuMemFree_v2", moved->input);
}

enum collective {
	ALLREDUCE,
	IALLREDUCE,
	REDUCE,
	BCAST,
	COLLECTIVES
};

/* Rank 1 is the root. */
static void call(enum collective which, struct vector *vector, MPI_Comm comm)
{
	MPI_Request request = MPI_REQUEST_NULL;

	if (which == ALLREDUCE)
		MPI_Allreduce(vector_input(vector), vector->output,
			      vector->count, MPI_FLOAT, MPI_SUM, comm);
	else if (which == IALLREDUCE)
		vector_start_sum(vector, comm, &request);
	else if (which == REDUCE)
		MPI_Reduce(rank == 1 ? vector_input(vector) : vector->input,
			   vector->output, vector->count, MPI_FLOAT, MPI_SUM, 1,
			   comm);
	else
		MPI_Bcast(vector->output, vector->count, MPI_FLOAT, 1, comm);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void run(enum collective which, int count, bool in_place, MPI_Comm comm)
{
	static int seed;
	struct vector host =
		vector_make(count, ++seed, in_place || which == BCAST);
	struct vector moved = move_in(&host);

	call(which, &moved, comm);
	move_out(&moved, &host);
	if (which == BCAST)
		vector_check_copy(&host, 1);
	else if (which != REDUCE || rank == 1)
		vector_check_sum(&host);
	vector_free(&host);
}

/* It also has the next call go to MPI, which knows nothing of this GPU. */
static void run_with_failure(enum collective which, int count, bool in_place)
{
	MPI_Comm comm = joined_duplicate();

	if (rank == 1 && count == SHORT)
		fail_at_message(1);
	else if (rank == 1)
		fail_after_chunk_bytes(count * sizeof(float) / 2);
	run(which, count, in_place, comm);
	check(has_failed() == (rank == 1), "no fault has been made");
	run(IALLREDUCE, SHORT, in_place, comm);
	MPI_Comm_free(&comm);
}

void case_gpu(void)
{
	load_cuda();
	for (int which = 0; which < COLLECTIVES; which++) {
		for (int in_place = 0; in_place < 2; in_place++) {
			run(which, SHORT, in_place, WORLD);
			run(which, LONG, in_place, WORLD);
		}
	}
	run_with_failure(ALLREDUCE, SHORT, false);
	run_with_failure(IALLREDUCE, LONG, true);
	run_with_failure(REDUCE, LONG, false);
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Vectors of floats whose sum depends on the order of the additions. */

#include <math.h>
#include <string.h>

#include "program.h"

static float element(const struct vector *vector, int owner, int i)
{
	return (vector->seed % 50 + 1 + 7 * owner) / (i % 1009 + 3.0f + owner);
}

struct vector vector_make(int count, int seed, bool in_place)
{
	struct vector vector = { .count = count, .seed = seed };

	vector.input = calloc(2 * count, sizeof(float));
	check(vector.input, "out of memory");
	vector.output = vector.input + (in_place ? 0 : count);
	for (int i = 0; i < count; i++)
		vector.input[i] = element(&vector, rank, i);
	return vector;
}

const void *vector_input(const struct vector *vector)
{
	return vector->input == vector->output ? MPI_IN_PLACE : vector->input;
}

void vector_start_sum(struct vector *vector, MPI_Comm comm,
		      MPI_Request *request)
{
	MPI_Iallreduce(vector_input(vector), vector->output, vector->count,
		       MPI_FLOAT, MPI_SUM, comm, request);
}

/* Against the sum of those ranks' vectors. */
static uint64_t check_output(const struct vector *vector, int first, int last)
{
	uint64_t hash = 0;

	for (int i = 0; i < vector->count; i++) {
		double sum = 0;
		uint32_t bits;

		for (int owner = first; owner <= last; owner++)
			sum += element(vector, owner, i);
		check(fabs(vector->output[i] - sum) < sum / 1e6,
		      "rank %d, seed %d: element %d of %d is %g, not %g", rank,
		      vector->seed, i, vector->count, vector->output[i], sum);
		memcpy(&bits, &vector->output[i], sizeof(bits));
		hash = hash * 31 + bits;
	}
	return hash;
}

uint64_t vector_check_sum(const struct vector *vector)
{
	return check_output(vector, 0, ranks - 1);
}

uint64_t vector_check_copy(const struct vector *vector, int root)
{
	return check_output(vector, root, root);
}

void vector_free(struct vector *vector)
{
	explicit_bzero(vector->input, 2 * vector->count * sizeof(float));
	free(vector->input);
}

void sum_and_check(int count, int seed, MPI_Comm comm)
{
	struct vector vector = vector_make(count, seed, seed % 2);

	MPI_Allreduce(vector_input(&vector), vector.output, count, MPI_FLOAT,
		      MPI_SUM, comm);
	expect_in_tree(comm, count * sizeof(float));
	vector_check_sum(&vector);
	vector_free(&vector);
}

void check_same_everywhere(uint64_t hash)
{
	uint64_t first = hash;

	PMPI_Bcast(&first, 1, MPI_UINT64_T, 0, WORLD);
	check(hash == first, "rank %d has other bits than rank 0", rank);
}

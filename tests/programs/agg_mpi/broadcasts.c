// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Broadcasts in which the ranks describe the same data in different ways. */

#include "program.h"

#define INTS 6000

static MPI_Datatype committed(MPI_Datatype *type)
{
	MPI_Type_commit(type);
	return *type;
}

/* Only rank 0 has gaps between its integers. */
static void with_gaps(int root)
{
	static int ints[2 * INTS];
	int stride = rank ? 1 : 2;
	MPI_Datatype gaps;

	for (int i = 0; i < 2 * INTS; i++)
		ints[i] = rank == root && !(i % stride) ? i / stride : -1;
	MPI_Type_vector(INTS, 1, 2, MPI_INT, &gaps);
	MPI_Bcast(ints, rank ? INTS : 1, rank ? MPI_INT : committed(&gaps),
		  root, WORLD);
	expect_in_tree(WORLD, INTS * sizeof(int));
	for (int i = 0; i < INTS * stride; i++)
		check(ints[i] == (i % stride ? -1 : i / stride),
		      "integer %d from rank %d is wrong", i, root);
	MPI_Type_free(&gaps);
}

/* Rank 1's type has no gaps, but is backwards, and has absolute addresses. */
static void backwards(void)
{
	int ints[] = { 10 + rank, 20 + rank };
	MPI_Aint addresses[2];
	MPI_Datatype type;

	MPI_Get_address(&ints[1], &addresses[0]);
	MPI_Get_address(&ints[0], &addresses[1]);
	MPI_Type_create_hindexed_block(2, 1, addresses, MPI_INT, &type);
	if (rank == 1)
		MPI_Bcast(MPI_BOTTOM, 1, committed(&type), 0, WORLD);
	else
		MPI_Bcast(ints, 2, MPI_INT, 0, WORLD);
	expect_in_tree(WORLD, sizeof(ints));
	check(ints[rank == 1] == 10 && ints[rank != 1] == 20,
	      "rank %d's order is wrong", rank);
	MPI_Type_free(&type);
}

/* It is predefined, but has padding. */
static void pairs(void)
{
	struct {
		short value;
		int index;
	} both[] = { { 1, rank }, { rank, 2 * rank } };

	MPI_Bcast(both, 2, MPI_SHORT_INT, 2, WORLD);
	expect_in_tree(WORLD, sizeof(both));
	check(both[0].value == 1 && both[0].index == 2 && both[1].value == 2 &&
		      both[1].index == 4,
	      "a pair is wrong");
}

static void from_read_only_memory(void)
{
	static const int constant = 7;
	int copy = 0;

	MPI_Bcast(rank ? &copy : (int *)&constant, 1, MPI_INT, 0, WORLD);
	expect_in_tree(WORLD, sizeof(copy));
	check(!rank || copy == constant, "the constant is wrong");
}

static void empty(void)
{
	MPI_Datatype nothing;
	int unused;

	MPI_Type_contiguous(0, MPI_INT, &nothing);
	MPI_Bcast(&unused, 0, MPI_INT, 0, WORLD);
	MPI_Bcast(&unused, 5, committed(&nothing), 0, WORLD);
	MPI_Type_free(&nothing);
}

void case_broadcasts(void)
{
	struct vector vector = vector_make(LONG, 0, true);

	MPI_Bcast(vector.output, LONG, MPI_FLOAT, 1, WORLD);
	expect_in_tree(WORLD, LONG * sizeof(float));
	vector_check_copy(&vector, 1);
	vector_free(&vector);
	with_gaps(0);
	with_gaps(1);
	backwards();
	pairs();
	empty();
	from_read_only_memory();
}

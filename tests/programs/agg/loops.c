// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Checks or times the node's reduction loops, on this machine's own CPU. */

#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "node/reduce.h"
#include "reference.h"

/* Each 16-bit value has its turn, and the vector code's tail does too. */
#define ELEMENTS (65536 + 13)
#define CHUNK 32768
#define REPEATS 2000

static _Alignas(64) uint8_t ours[ELEMENTS * LARGEST_ELEMENT],
	theirs[ELEMENTS * LARGEST_ELEMENT], expected[ELEMENTS * LARGEST_ELEMENT];

static void fill(struct reduction kind, uint64_t seed)
{
	size_t each = kind_bytes(kind);

	for (size_t i = 0; i < ELEMENTS; i++) {
		element_make(kind, seed << 32 | i, ours + i * each);
		element_make(kind, ~(seed << 32 | i), theirs + i * each);
		if (each == 2)
			memcpy(ours + i * each, &i, each);
	}
}

static void check_kind(struct reduction kind, uint64_t seed)
{
	/* These lengths pick a CPU's widest code, the plain loops, and AVX2's. */
	static const size_t lengths[] = { ELEMENTS, 7, 17 };
	size_t each = kind_bytes(kind), piece = lengths[seed % 3] * each;

	fill(kind, seed);
	memcpy(expected, ours, sizeof(ours));
	for (size_t at = 0; at < ELEMENTS * each; at += piece)
		reduce(ours + at, theirs + at, MIN(piece, ELEMENTS * each - at),
		       kind.type, kind.op);
	for (size_t at = 0; at < ELEMENTS * each; at += each) {
		element_combine(kind, expected + at, theirs + at);
		check(elements_match(kind, expected + at, ours + at),
		      "type %d, operation %d: element %zu is wrong", kind.type,
		      kind.op, at / each);
	}
	check(!memcmp(ours + ELEMENTS * each, expected + ELEMENTS * each,
		      sizeof(ours) - ELEMENTS * each),
	      "it went past the end");
}

/* Of the fastest call. With no kind, it is memcpy()'s. */
static double gigabytes_a_second(const struct reduction *kind)
{
	long best = 1000000000;

	for (int i = 0; i < REPEATS; i++) {
		struct timespec start, end;

		memcpy(expected, ours, CHUNK);
		clock_gettime(CLOCK_MONOTONIC, &start);
		if (kind)
			reduce(expected, theirs, CHUNK, kind->type, kind->op);
		else
			memcpy(expected, theirs, CHUNK);
		clock_gettime(CLOCK_MONOTONIC, &end);
		if (start.tv_sec == end.tv_sec &&
		    end.tv_nsec - start.tv_nsec < best)
			best = end.tv_nsec - start.tv_nsec;
	}
	return (double)CHUNK / best;
}

int main(int argc, char **argv)
{
	static const char *const names[TYPES] = {
		"int8",	 "uint8",  "int16",   "uint16",	  "int32",   "uint32",
		"int64", "uint64", "float16", "bfloat16", "float32", "float64",
	};
	struct reduction kind = {};
	int kinds = 0;

	if (argc == 2 && !strcmp(argv[1], "check")) {
		do {
			for (int seed = 0; seed < (kind.op ? 1 : 9); seed++)
				check_kind(kind, seed);
			kinds++;
		} while (kind_next(&kind));
		printf("%d kinds agree\n", kinds);
		return 0;
	}

	fill(kind, 0);
	printf("GB/s of one input, in 32 KiB chunks. memcpy: %.1f\n%8s%s",
	       gigabytes_a_second(NULL), "",
	       "    sum    min    max minloc maxloc   band    bor   bxor   land    lor   lxor");
	do {
		if (!kind.op)
			printf("\n%-8s", names[kind.type]);
		fill(kind, 0);
		printf(" %6.1f", gigabytes_a_second(&kind));
	} while (kind_next(&kind));
	putchar('\n');
	return 0;
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Members of one group, a thread for each, which check every result.
 *
 *   sroce-agg-members CASE NAME SIZE WIDTH RANK NODE [RANK NODE]...
 *
 * Each WIDTH ranks in a row share a node, and those nodes share their parent.
 * That decides the order of a float's sum, which must then match to the bit.
 */

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "reference.h"

#define JOIN_MS 60000
#define SMALL 8192
/* More than two rings, and no whole number of chunks. */
#define LONG 1100003

struct member {
	unsigned int rank;
	const char *node;
	struct sroce_agg_group *group;
	uint64_t round;
	uint8_t *input, *output;
};

static const char *case_name, *group_name;
static unsigned int size, width;

static void expect(int got, int wanted)
{
	check(got == wanted, "\"%s\", where \"%s\" was expected",
	      sroce_agg_strerror(got), sroce_agg_strerror(wanted));
}

static void join(struct member *m)
{
	/* In the reverse of the order in which they must be summed. */
	usleep((size - m->rank) * 20000);
	expect(sroce_agg_join(m->node, group_name, m->rank, size, JOIN_MS,
			      &m->group),
	       0);
}

static void make(const struct member *m, struct reduction kind,
		 unsigned int rank, size_t i, void *element)
{
	element_make(kind, m->round << 40 | (uint64_t)rank << 28 | i, element);
}

static void fill(struct member *m, struct reduction kind, size_t count)
{
	m->round++;
	for (size_t i = 0; i < count; i++)
		make(m, kind, m->rank, i, m->input + i * kind_bytes(kind));
	memset(m->output, 0xee, count * kind_bytes(kind) + 1);
}

static void fold(const struct member *m, struct reduction kind, size_t i,
		 uint8_t *total)
{
	uint8_t part[LARGEST_ELEMENT], element[LARGEST_ELEMENT];

	for (unsigned int first = 0; first < size; first += width) {
		uint8_t *sum = first ? part : total;

		make(m, kind, first, i, sum);
		for (unsigned int r = first + 1; r < first + width && r < size;
		     r++) {
			make(m, kind, r, i, element);
			element_combine(kind, sum, element);
		}
		if (first)
			element_combine(kind, total, part);
	}
}

static void verify(const struct member *m, struct reduction kind,
		   const uint8_t *result, size_t count)
{
	uint8_t total[LARGEST_ELEMENT];

	for (size_t i = 0; i < count; i++) {
		fold(m, kind, i, total);
		check(elements_match(kind, total,
				     result + i * kind_bytes(kind)),
		      "rank %u, type %d, operation %d: element %zu of %zu is wrong",
		      m->rank, kind.type, kind.op, i, count);
	}
	check(m->output[count * kind_bytes(kind)] == 0xee, "it wrote too far");
}

static int allreduce(struct member *m, struct reduction kind, size_t count,
		     uint8_t *result)
{
	int err;

	fill(m, kind, count);
	err = sroce_agg_allreduce(m->group, m->input, result, count, kind.type,
				  kind.op, NULL);
	if (!err)
		verify(m, kind, result, count);
	return err;
}

static const struct reduction words = { SROCE_AGG_UINT64, SROCE_AGG_SUM };

static void kinds(struct member *m)
{
	struct reduction kind = {};

	do {
		expect(allreduce(m, kind, 37, m->output), 0);
		expect(allreduce(m, kind, SMALL / kind_bytes(kind) + 1,
				 m->output),
		       0);
	} while (kind_next(&kind));
}

static void rooted(struct member *m, size_t count, unsigned int root)
{
	uint64_t element;

	fill(m, words, count);
	expect(sroce_agg_reduce(m->group, m->input,
				m->rank == root ? m->output : NULL, count,
				words.type, words.op, root, NULL),
	       0);
	if (m->rank == root)
		verify(m, words, m->output, count);

	expect(sroce_agg_broadcast(m->group, m->input, count * sizeof(element),
				   root, NULL),
	       0);
	for (size_t i = 0; i < count; i++) {
		make(m, words, root, i, &element);
		check(!memcmp(&element, m->input + i * sizeof(element),
			      sizeof(element)),
		      "element %zu of a broadcast is wrong", i);
	}
}

static void shapes(struct member *m)
{
	static const size_t lengths[] = { 0,	 8,	 SMALL, 32768,
					  32776, 140008, LONG };

	for (size_t i = 0; i < sizeof(lengths) / sizeof(*lengths); i++) {
		size_t count = lengths[i] / 8;

		expect(allreduce(m, words, count, m->output), 0);
		expect(allreduce(m, words, count, m->input), 0);
		rooted(m, count, i % size);
	}
	for (unsigned int root = 0; root < size; root++) {
		rooted(m, 3, root);
		rooted(m, SMALL / 8 + 1, root);
	}
}

/* Rank 0 starts its operations only once rank 1 has seen its own wait. */
static void tickets(struct member *m)
{
	static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
	size_t count = LONG / 8, half = count / 2;
	uint64_t first, second, last;

	fill(m, words, count);
	if (m->rank == 1)
		pthread_mutex_lock(&gate);
	expect(sroce_agg_barrier(m->group, NULL), 0);
	if (m->rank == 0) {
		pthread_mutex_lock(&gate);
		pthread_mutex_unlock(&gate);
	}
	expect(sroce_agg_barrier(m->group, &first), 0);
	expect(sroce_agg_allreduce(m->group, m->input, m->output, half,
				   words.type, words.op, &second),
	       0);
	expect(sroce_agg_allreduce(m->group, m->input + 8 * half,
				   m->output + 8 * half, count - half,
				   words.type, words.op, &last),
	       0);
	if (m->rank == 1) {
		expect(sroce_agg_wait(m->group, first, 200), -EINPROGRESS);
		pthread_mutex_unlock(&gate);
	}
	expect(sroce_agg_wait(m->group, last, -1), 0);
	expect(sroce_agg_wait(m->group, second, 0), 0);
	verify(m, words, m->output, count);
}

/* The first leaf has asked for a stream when another group takes its lock. */
static void overtaken(struct member *m)
{
	static const size_t count = 20000;
	struct sroce_agg_group *other;
	uint64_t ticket;

	expect(sroce_agg_join(m->node, "other", m->rank, size, JOIN_MS, &other),
	       0);
	expect(allreduce(m, words, count, m->output), 0);
	fill(m, words, count);
	if (m->rank < width)
		expect(sroce_agg_allreduce(m->group, m->input, m->output, count,
					   words.type, words.op, &ticket),
		       0);
	expect(sroce_agg_barrier(other, NULL), 0);
	expect(sroce_agg_broadcast(other, m->input + LONG / 2, 2 * SMALL, 0,
				   NULL),
	       0);
	if (m->rank >= width)
		expect(sroce_agg_allreduce(m->group, m->input, m->output, count,
					   words.type, words.op, &ticket),
		       0);
	expect(sroce_agg_wait(m->group, ticket, -1), 0);
	verify(m, words, m->output, count);
	sroce_agg_leave(other);
}

/* The last rank differs in one argument. Each failure needs a new group. */
static void disagreements(struct member *m)
{
	static const struct call {
		size_t count;
		int type, op;
		unsigned int root;
		int err;
	} usual = { 2000, SROCE_AGG_FLOAT64, SROCE_AGG_SUM, 0, 0 }, odd[] = {
		{ 2001, SROCE_AGG_FLOAT64, SROCE_AGG_SUM, 0, -EBADE },
		{ 2, SROCE_AGG_FLOAT64, SROCE_AGG_SUM, 0, -EBADE },
		{ 2000, SROCE_AGG_INT64, SROCE_AGG_SUM, 0, -EBADE },
		{ 2000, SROCE_AGG_FLOAT64, SROCE_AGG_MAX, 0, -EBADE },
		{ 2000, SROCE_AGG_FLOAT64, SROCE_AGG_SUM, 1, -EBADE },
		{ 2000, SROCE_AGG_FLOAT64, SROCE_AGG_BOR, 0, -EINVAL },
		{ 2000, 256 + SROCE_AGG_FLOAT64, SROCE_AGG_SUM, 0, -EINVAL },
		{ 2000, SROCE_AGG_FLOAT64, SROCE_AGG_SUM, 9999, -EINVAL },
		{ SIZE_MAX / 4, SROCE_AGG_FLOAT64, SROCE_AGG_SUM, 0, -EINVAL },
	};

	for (size_t i = 0; i < sizeof(odd) / sizeof(*odd); i++) {
		const struct call *call = m->rank == size - 1 ? &odd[i] :
								&usual;

		expect(sroce_agg_reduce(m->group, m->input, m->output,
					call->count, call->type, call->op,
					call->root, NULL),
		       odd[i].err);
		expect(sroce_agg_barrier(m->group, NULL), odd[i].err);
		sroce_agg_leave(m->group);
		join(m);
	}
}

/* It says how far it has come, and how it ended. */
static void endless(struct member *m)
{
	int err;

	while (!(
		err = allreduce(m, words, m->round % 2 ? 5 : 20000, m->output)))
		if (m->round % 8 == 0)
			printf("rank %u: round %d\n", m->rank, (int)m->round);
	printf("rank %u ended: %s\n", m->rank, strerrorname_np(-err));
}

/* A round is one operation, so a wrong count of them gives wrong sums. */
static void resilient(struct member *m)
{
	for (int rebuilt = 0;; rebuilt++) {
		uint64_t attempted;

		while (!allreduce(m, words, m->round % 2 ? 5 : 20000, m->input))
			if (m->round % 4 == 0)
				printf("rank %u works after %d\n", m->rank,
				       rebuilt);
		attempted = m->round;
		expect(sroce_agg_rebuild(&m->group, m->node, JOIN_MS,
					 &m->round),
		       0);
		check(m->round < attempted && m->round + 2 >= attempted,
		      "it went back from %d to %d", (int)attempted,
		      (int)m->round);
		printf("rank %u goes back by %d\n", m->rank,
		       (int)(attempted - m->round));
	}
}

/* Nothing has failed, and a first attempt that fails leaves the old group. */
static void rebuilt(struct member *m)
{
	uint64_t completed;

	for (int round = 1; round <= 3; round++) {
		expect(allreduce(m, words, 20000, m->output), 0);
		expect(sroce_agg_rebuild(&m->group, "[", 0, &completed),
		       -EINVAL);
		expect(sroce_agg_rebuild(&m->group, m->node, JOIN_MS,
					 &completed),
		       0);
		check(completed == m->round, "%d completed", (int)completed);
	}
}

static void refused(struct member *m)
{
	printf("%s\n",
	       strerrorname_np(-sroce_agg_join(m->node, group_name, m->rank,
					       size, 5000, &m->group)));
}

static void *run(void *member)
{
	static const struct {
		const char *name;
		void (*run)(struct member *m);
	} cases[] = {
		{ "kinds", kinds },	    { "shapes", shapes },
		{ "tickets", tickets },	    { "disagreements", disagreements },
		{ "endless", endless },	    { "refused", refused },
		{ "resilient", resilient }, { "rebuilt", rebuilt },
		{ "overtaken", overtaken },
	};
	struct member *m = member;
	size_t i = 0;

	while (strcmp(cases[i].name, case_name))
		check(++i < sizeof(cases) / sizeof(*cases), "no such case");
	/* Neither is aligned. */
	m->input = malloc(2 * LONG + 16) + 1;
	m->output = m->input + LONG + 3;
	if (cases[i].run != refused)
		join(m);
	cases[i].run(m);
	sroce_agg_leave(m->group);
	return NULL;
}

int main(int argc, char **argv)
{
	int count = (argc - 5) / 2;
	struct member *members = calloc(argc, sizeof(*members));
	pthread_t *threads = calloc(argc, sizeof(*threads));

	check(count > 0, "too few arguments");
	setlinebuf(stdout);
	case_name = argv[1];
	group_name = argv[2];
	size = atoi(argv[3]);
	width = atoi(argv[4]);
	for (int i = 0; i < count; i++) {
		members[i].rank = atoi(argv[5 + 2 * i]);
		members[i].node = argv[6 + 2 * i];
		check(!pthread_create(&threads[i], NULL, run, &members[i]),
		      "no thread");
	}
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}

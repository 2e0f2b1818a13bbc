/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Some memory, a file, and a model of what each should hold. */
#ifndef CUDA_TEST_RIG_H
#define CUDA_TEST_RIG_H

#include <cuda.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* It ends inside a page. */
#define MEMORY_SIZE ((3 << 19) + 1000)
#define FILE_SIZE (2 << 20)
/* How much a case may add to the file. */
#define FILE_GROWTH (1 << 17)

#define EXPECT(value, wanted) \
	rig_expect(value, wanted, #value, __FILE__, __LINE__)

struct range {
	size_t in_memory, in_file, length;
};

struct rig {
	const char *kind; /* malloc, pinned, device, pool or managed */
	const char *path;
	const char *backing; /* the same file, as its server sees it */
	int fd; /* with O_DIRECT */
	CUcontext context; /* current only inside the rig's own functions */
	char *memory;
	char *memory_model, *file_model;
	size_t file_size;
	atomic_size_t moved;
};

/* They fit in all but the memory's first and last RIG_MARGIN bytes. */
#define RIG_MARGIN 5000
extern const struct range rig_ranges[8];

void rig_expect(long long value, long long wanted, const char *text,
		const char *file, int line);

/* Takes KIND PATH BACKING, and fills the memory and the file with noise. */
void rig_open(struct rig *rig, char **arguments);
/* Fails if a context is still current or retained. */
void rig_close(struct rig *rig);

/* New noise, so that a transfer that does nothing cannot pass. */
void rig_scramble_memory(struct rig *rig);
/* Part @n of @count, at odd places, and apart from the others. */
struct range rig_slice(unsigned int n, unsigned int count);
/* Applies a transfer to the model. Returns how many bytes it should move. */
size_t rig_model(struct rig *rig, bool writes, struct range range);
/* Compares every byte of the memory and of the file with the model. */
void rig_check(struct rig *rig);
unsigned int rig_count_descriptors(void);

#endif

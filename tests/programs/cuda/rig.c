// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* It reaches memory through libcuda, and the file past the code under test. */

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "rig.h"

#define FILE_ROOM (FILE_SIZE + FILE_GROWTH)

const struct range rig_ranges[] = {
	{ 8192, 0, 4096 },
	{ 65536, 1 << 20, 1 << 18 },
	{ RIG_MARGIN, 7, 1 },
	{ 65535, 4095, 2 },
	{ 12345, 54321, 70001 },
	{ 8192, 513, 8192 },
	{ MEMORY_SIZE - RIG_MARGIN - 4099, FILE_SIZE - 4099, 4099 },
	{ RIG_MARGIN, 3, MEMORY_SIZE - 2 * RIG_MARGIN },
};

void rig_expect(long long value, long long wanted, const char *text,
		const char *file, int line)
{
	if (value != wanted)
		errx(1, "%s:%d: %s is %lld, not %lld", file, line, text, value,
		     wanted);
}

static void fill_with_noise(char *bytes, size_t size)
{
	static uint64_t state = 1;

	for (size_t i = 0; i < size; i += sizeof(state)) {
		state ^= state << 13;
		state ^= state >> 7;
		state ^= state << 17;
		memcpy(bytes + i, &state, sizeof(state));
	}
}

static char *allocate_model(size_t size)
{
	char *model = calloc(howmany(size, sizeof(uint64_t)), sizeof(uint64_t));

	if (!model)
		err(1, "calloc");
	return model;
}

static void copy(struct rig *rig, void *to, const void *from)
{
	if (!rig->context) {
		memcpy(to, from, MEMORY_SIZE);
		return;
	}
	EXPECT(cuCtxPushCurrent(rig->context), 0);
	EXPECT(cuMemcpy((uintptr_t)to, (uintptr_t)from, MEMORY_SIZE), 0);
	EXPECT(cuStreamSynchronize(NULL), 0);
	EXPECT(cuCtxPopCurrent(NULL), 0);
}

void rig_scramble_memory(struct rig *rig)
{
	fill_with_noise(rig->memory_model, MEMORY_SIZE);
	copy(rig, rig->memory, rig->memory_model);
}

static void *allocate_with_cuda(struct rig *rig)
{
	CUdeviceptr address = 0;
	void *pinned = NULL;
	CUdevice device;

	EXPECT(cuInit(0), 0);
	EXPECT(cuDeviceGet(&device, 0), 0);
	EXPECT(cuDevicePrimaryCtxRetain(&rig->context, device), 0);
	EXPECT(cuCtxPushCurrent(rig->context), 0);
	if (!strcmp(rig->kind, "device"))
		EXPECT(cuMemAlloc(&address, MEMORY_SIZE), 0);
	else if (!strcmp(rig->kind, "pool"))
		EXPECT(cuMemAllocAsync(&address, MEMORY_SIZE, NULL), 0);
	else if (!strcmp(rig->kind, "managed"))
		EXPECT(cuMemAllocManaged(&address, MEMORY_SIZE,
					 CU_MEM_ATTACH_GLOBAL),
		       0);
	else if (!strcmp(rig->kind, "pinned"))
		EXPECT(cuMemAllocHost(&pinned, MEMORY_SIZE), 0);
	else
		errx(2, "%s is not a kind of memory", rig->kind);
	EXPECT(cuCtxPopCurrent(NULL), 0);
	return pinned ?: (void *)address;
}

/* It leaves no page in the cache, since a busy one would have a write staged. */
static void create_file(struct rig *rig)
{
	int fd = open(rig->path, O_WRONLY | O_CREAT | O_DIRECT, 0600);

	fill_with_noise(rig->file_model, FILE_SIZE);
	if (fd < 0 || write(fd, rig->file_model, FILE_SIZE) != FILE_SIZE ||
	    ftruncate(fd, FILE_SIZE) || close(fd))
		err(1, "%s", rig->path);
	rig->fd = open(rig->path, O_RDWR | O_DIRECT);
	if (rig->fd < 0)
		err(1, "%s", rig->path);
}

/* With malloc, libcuda is loaded and never initialized. */
void rig_open(struct rig *rig, char **arguments)
{
	*rig = (struct rig){
		.kind = arguments[0],
		.path = arguments[1],
		.backing = arguments[2],
		.memory_model = allocate_model(MEMORY_SIZE),
		.file_model = allocate_model(FILE_ROOM),
		.file_size = FILE_SIZE,
	};
	rig->memory = strcmp(rig->kind, "malloc") ? allocate_with_cuda(rig) :
						    allocate_model(MEMORY_SIZE);
	rig_scramble_memory(rig);
	create_file(rig);
}

static void free_with_cuda(struct rig *rig)
{
	unsigned int flags;
	CUcontext current;
	int active;

	EXPECT(cuCtxGetCurrent(&current), 0);
	EXPECT(!current, true);
	EXPECT(cuCtxPushCurrent(rig->context), 0);
	if (!strcmp(rig->kind, "pinned"))
		EXPECT(cuMemFreeHost(rig->memory), 0);
	else
		EXPECT(cuMemFree((uintptr_t)rig->memory), 0);
	EXPECT(cuCtxPopCurrent(NULL), 0);
	EXPECT(cuDevicePrimaryCtxRelease(0), 0);
	EXPECT(cuDevicePrimaryCtxGetState(0, &flags, &active), 0);
	EXPECT(active, false);
}

void rig_close(struct rig *rig)
{
	if (rig->context)
		free_with_cuda(rig);
	else
		free(rig->memory);
	EXPECT(close(rig->fd), 0);
	free(rig->memory_model);
	free(rig->file_model);
}

struct range rig_slice(unsigned int n, unsigned int count)
{
	size_t room = (MEMORY_SIZE - 2 * RIG_MARGIN) / count;

	return (struct range){
		.in_memory = RIG_MARGIN + n * room,
		.in_file = (count - 1 - n) * room + 11,
		.length = room - n % 3,
	};
}

size_t rig_model(struct rig *rig, bool writes, struct range range)
{
	char *in_memory = rig->memory_model + range.in_memory;
	size_t length = range.length;

	if (writes) {
		memcpy(rig->file_model + range.in_file, in_memory, length);
		if (length && range.in_file + length > rig->file_size)
			rig->file_size = range.in_file + length;
	} else {
		length = MIN(length, rig->file_size - MIN(range.in_file,
							  rig->file_size));
		memcpy(in_memory, rig->file_model + range.in_file, length);
	}
	rig->moved += length;
	return length;
}

static void compare(const char *what, const char *found, const char *model,
		    size_t size)
{
	size_t at = 0;

	if (!memcmp(found, model, size))
		return;
	while (found[at] == model[at])
		at++;
	errx(1, "byte %zu of the %s is %#hhx, not %#hhx", at, what, found[at],
	     model[at]);
}

void rig_check(struct rig *rig)
{
	static char found[FILE_ROOM + 1];
	int fd = open(rig->backing, O_RDONLY);

	copy(rig, found, rig->memory);
	compare("memory", found, rig->memory_model, MEMORY_SIZE);
	EXPECT(fdatasync(rig->fd), 0);
	EXPECT(read(fd, found, sizeof(found)), rig->file_size);
	compare("file", found, rig->file_model, rig->file_size);
	close(fd);
}

unsigned int rig_count_descriptors(void)
{
	unsigned int count = 0;

	for (int fd = 0; fd < 1024; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Registers memory in each of the ways that NCCL does. */

#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "buffer.h"
#include "net.h"

static char *map_anonymous(int protection)
{
	char *start = mmap(NULL, BUFFER_BYTES + GPU_CHUNK, protection,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	check(start != MAP_FAILED);
	return start + -(uintptr_t)start % GPU_CHUNK;
}

/* As with CUDA, the CPU cannot touch the address. Returns the GPU's file. */
static int allocate_on_gpu(struct buffer *buffer)
{
	int gpu = open("/dev/" GPU_NAME, O_RDWR),
	    bar = open(GPU_BAR_FILE, O_RDWR);
	struct gpu_allocation allocation = {
		.address = (uintptr_t)map_anonymous(PROT_NONE),
		.chunks = BUFFER_BYTES / GPU_CHUNK,
		.flags = GPU_STATIC,
	};
	struct gpu_layout layout;

	check(!ioctl(gpu, GPU_ALLOCATE, &allocation));
	check(!ioctl(gpu, GPU_LAYOUT, &layout));
	buffer->address = (char *)(uintptr_t)allocation.address;
	buffer->bytes = map_anonymous(PROT_NONE);
	for (size_t i = 0; i < allocation.chunks; i++)
		check(mmap(buffer->bytes + i * GPU_CHUNK, GPU_CHUNK,
			   PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, bar,
			   layout.chunk[i] * GPU_CHUNK) != MAP_FAILED);
	return gpu;
}

struct buffer buffer_register(void *end, const char *kind)
{
	struct buffer buffer;

	if (!strcmp(kind, "host")) {
		buffer.bytes = map_anonymous(PROT_READ | PROT_WRITE);
		buffer.address = buffer.bytes;
		check(!net->reg_mr(end, buffer.address, BUFFER_BYTES,
				   HOST_MEMORY, &buffer.mr));
	} else if (!strcmp(kind, "address")) {
		allocate_on_gpu(&buffer);
		check(!net->reg_mr(end, buffer.address, BUFFER_BYTES,
				   GPU_MEMORY, &buffer.mr));
	} else {
		int dmabuf = ioctl(allocate_on_gpu(&buffer), GPU_EXPORT);

		check(!strcmp(kind, "dmabuf") && dmabuf >= 0);
		check(!net->reg_dmabuf_mr(end, buffer.address, BUFFER_BYTES,
					  GPU_MEMORY, 0, dmabuf, &buffer.mr));
	}
	return buffer;
}

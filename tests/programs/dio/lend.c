// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Runs a command with memory of the mock GPU as a dma-buf, in descriptor 9. It
 * first prints where in the BAR each chunk of that memory is.
 */

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "../peer/ioctl.h"

#define LENT_FD 9

int main(int argc, char **argv)
{
	struct gpu_allocation allocation = {};
	struct gpu_layout layout;
	int gpu;

	if (argc < 3)
		errx(2, "usage: sroce-dio-lend CHUNKS COMMAND...");
	allocation.chunks = atoi(argv[1]);
	/* The memory lasts while this is open, so the command inherits it. */
	gpu = open("/dev/" GPU_NAME, O_RDWR);
	if (gpu < 0 || ioctl(gpu, GPU_ALLOCATE, &allocation) ||
	    ioctl(gpu, GPU_LAYOUT, &layout) ||
	    dup2(ioctl(gpu, GPU_EXPORT), LENT_FD) < 0)
		err(EXIT_FAILURE, GPU_NAME);
	printf("chunks:");
	for (unsigned int i = 0; i < allocation.chunks; i++)
		printf(" %u", layout.chunk[i]);
	puts(".");
	fflush(stdout);
	execvp(argv[2], argv + 2);
	err(EXIT_FAILURE, "%s", argv[2]);
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Gives a call host memory in place of a GPU's, which the CPU cannot read.
 * Such a call cannot be left to MPI, because other ranks may have host memory.
 */

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "staging.h"

int cuda_error(int result, const char *what)
{
	fprintf(stderr, "sroce-agg: CUDA cannot %s (error %d)\n", what, result);
	return -EFAULT;
}

static int describe(struct cuda_memory *memory, const void *buffer)
{
	return buffer && cuda_describe(memory, (uintptr_t)buffer) ?
		       MPI_ERR_BUFFER :
		       MPI_SUCCESS;
}

static int copy(const struct cuda_memory *gpu, void *to, const void *from,
		size_t bytes)
{
	return cuda_copy(gpu, (uintptr_t)to, (uintptr_t)from, bytes) ?
		       MPI_ERR_BUFFER :
		       MPI_SUCCESS;
}

/* MPI wants a call in place on all ranks or none, so that must not change. */
static int stage(struct call *call, const struct cuda_memory *input)
{
	struct staging *staging = &call->staging;
	const char *gpu_input = call->input;
	bool needs_two = input->context && staging->gpu.context &&
			 call->input != call->output;
	size_t input_place = needs_two ? call->bytes : 0;

	staging->bytes = malloc(input_place + call->bytes);
	if (!staging->bytes)
		return MPI_ERR_NO_MEM;
	if (staging->gpu.context) {
		staging->gpu_output = call->output;
		call->output = staging->bytes;
	}
	if (!input->context)
		return MPI_SUCCESS;
	call->input = staging->bytes + input_place;
	return copy(input, staging->bytes + input_place, gpu_input,
		    call->bytes);
}

static void release(struct staging *staging)
{
	cuda_release(&staging->gpu);
	free(staging->bytes);
}

int staging_begin(struct call *call)
{
	struct cuda_memory input = {};
	int error;

	error = describe(&input, call->input);
	error = error ?: describe(&call->staging.gpu, call->output);
	if (!error && (input.context || call->staging.gpu.context))
		error = stage(call, &input);
	cuda_release(&input);
	if (error)
		release(&call->staging);
	return error;
}

void staging_end(struct call *call)
{
	struct staging *staging = &call->staging;

	if (staging->gpu_output && !call->error)
		call->error = copy(&staging->gpu, staging->gpu_output,
				   staging->bytes, call->bytes);
	release(staging);
}

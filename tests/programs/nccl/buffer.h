/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Memory that NCCL has registered for one end of a connection. */
#ifndef BUFFER_H
#define BUFFER_H

#include "../peer/ioctl.h"

#define BUFFER_BYTES (64 * GPU_CHUNK)

struct buffer {
	char *address; /* as NCCL knows it */
	char *bytes; /* as we read and write it */
	void *mr;
};

/* The kind is "host", or for the mock GPU's memory "dmabuf" or "address". */
struct buffer buffer_register(void *end, const char *kind);

#endif

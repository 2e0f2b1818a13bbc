/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Direct I/O between an NVMe over Fabrics namespace and registered memory.
 *
 * A function that fails returns a negative errno value, and leaves a sentence
 * for sroce_dio_last_error(). One thread at a time may use a handle and its
 * buffers. The library has no thread: requests advance during its calls.
 *
 * Structures only ever grow at their ends, so each is passed with its size.
 * Zero the fields that you do not set. A field that the library does not know
 * is refused with -E2BIG on the way in unless it is zero, and is zeroed on the
 * way out.
 */
#ifndef SROCE_DIO_H
#define SROCE_DIO_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SROCE_DIO_DEFAULT_PORT 4420
#define SROCE_DIO_MAX_QUEUE_DEPTH 128

struct sroce_dio;
struct sroce_dio_buffer;

struct sroce_dio_options {
	/* A host name or an IP address. It may have a port: "[2001:db8::1]:4420". */
	const char *address;
	const char *subsystem_nqn;
	const char *host_nqn; /* NULL: a random one */
	uint32_t port; /* 0: the address's, or SROCE_DIO_DEFAULT_PORT */
	uint32_t namespace_id; /* 0: 1 */
	uint32_t queue_depth; /* the most commands in flight; 0: 32 */
	uint32_t timeout_ms; /* for each command; 0: 30 seconds */
};

struct sroce_dio_info {
	uint64_t size; /* of the namespace, in bytes */
	uint32_t block_size;
	uint32_t max_transfer; /* bytes in a command; requests are split */
	uint32_t queue_depth; /* the target may allow less than was asked */
	uint32_t read_only;
};

/* What has succeeded since the handle was opened. */
struct sroce_dio_stats {
	uint64_t commands;
	uint64_t direct_bytes; /* between the target and your buffers */
	uint64_t bounced_bytes; /* between the bounce buffer and yours */
	uint64_t edge_bytes; /* between the target and the bounce buffer */
};

enum sroce_dio_operation {
	SROCE_DIO_READ = 1,
	SROCE_DIO_WRITE,
	SROCE_DIO_FLUSH, /* takes no buffer, offsets or length */
};

struct sroce_dio_request {
	uint64_t tag; /* comes back in the completion */
	uint32_t operation;
	uint32_t flags; /* none yet */
	struct sroce_dio_buffer *buffer;
	uint64_t buffer_offset;
	uint64_t offset; /* in the namespace */
	uint64_t length;
};

struct sroce_dio_completion {
	uint64_t tag;
	int32_t status; /* 0 if every byte was moved, else a negative errno */
	uint32_t reserved;
};

/* Why this thread's last call or collected request failed. */
const char *sroce_dio_last_error(void);

int sroce_dio_open(const struct sroce_dio_options *options, size_t size,
		   struct sroce_dio **dio);

/* Abandons requests and deregisters buffers. It does not flush. */
void sroce_dio_close(struct sroce_dio *dio);

/*
 * A request that fails ends the connection before it is reported, so that the
 * target can reach no buffer. All unfinished requests fail with it, and new
 * ones are refused with -ENOTCONN. This connects again, and keeps the buffers.
 * It returns -ESTALE if the namespace's size, block size, UUID, NGUID or EUI-64
 * has changed.
 */
int sroce_dio_reconnect(struct sroce_dio *dio);

int sroce_dio_get_info(struct sroce_dio *dio, struct sroce_dio_info *info,
		       size_t size);
int sroce_dio_get_stats(struct sroce_dio *dio, struct sroce_dio_stats *stats,
			size_t size);

/* Nothing may write to the buffer: it is only for sending to storage. */
#define SROCE_DIO_SOURCE_ONLY 1U

/*
 * Registers whatever the RDMA device accepts. The library never loads from a
 * buffer or stores to it, so it needs no mapping that the CPU can use.
 */
int sroce_dio_register(struct sroce_dio *dio, void *address, size_t length,
		       unsigned int flags, struct sroce_dio_buffer **buffer);
int sroce_dio_register_dmabuf(struct sroce_dio *dio, int fd, uint64_t offset,
			      size_t length, unsigned int flags,
			      struct sroce_dio_buffer **buffer);

/* Returns -EBUSY while an unfinished request uses the buffer. */
int sroce_dio_deregister(struct sroce_dio_buffer *buffer);

/* These wait. They return 0 once every byte has moved, never a count. */
int sroce_dio_read(struct sroce_dio *dio, struct sroce_dio_buffer *buffer,
		   uint64_t buffer_offset, uint64_t offset, uint64_t length);
int sroce_dio_write(struct sroce_dio *dio, struct sroce_dio_buffer *buffer,
		    uint64_t buffer_offset, uint64_t offset, uint64_t length);

/* Makes all writes that were submitted before it durable. */
int sroce_dio_flush(struct sroce_dio *dio);

/* Has the RDMA device copy between ranges that do not overlap, and waits. */
int sroce_dio_copy(struct sroce_dio *dio, struct sroce_dio_buffer *to,
		   uint64_t to_offset, struct sroce_dio_buffer *from,
		   uint64_t from_offset, uint64_t length);

/*
 * Accepts all of the requests, each of @size bytes, or none. Those that share a
 * block of the namespace take effect in the order of their submission. Sharing
 * bytes of a buffer orders nothing.
 */
int sroce_dio_submit(struct sroce_dio *dio,
		     const struct sroce_dio_request *requests, size_t size,
		     unsigned int count);

/*
 * Collects up to @most completions, each of @size bytes, and returns how many.
 * It sleeps until there are @least, or no request is left, or @timeout_ms has
 * passed. A negative timeout never passes.
 */
int sroce_dio_wait(struct sroce_dio *dio,
		   struct sroce_dio_completion *completions, size_t size,
		   unsigned int least, unsigned int most, int timeout_ms);

#ifdef __cplusplus
}
#endif

#endif

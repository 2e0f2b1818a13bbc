/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Direct I/O between storage and registered memory. A handle serves either one
 * NVMe over Fabrics namespace or any number of files.
 *
 * A function that fails returns a negative errno value, and leaves a sentence
 * for sroce_dio_last_error(). Many threads may use a handle at once, except to
 * close it. A handle does not survive fork().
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
#define SROCE_DIO_MAX_QUEUES 16

struct sroce_dio;
struct sroce_dio_buffer;
struct sroce_dio_file;

struct sroce_dio_options {
	/* A host name or an IP address. It may have a port: "[2001:db8::1]:4420". */
	const char *address;
	const char *subsystem_nqn;
	const char *host_nqn; /* NULL: a random one */
	uint32_t port; /* 0: the address's, or SROCE_DIO_DEFAULT_PORT */
	uint32_t namespace_id; /* 0: 1 */
	uint32_t queue_depth; /* the most commands in flight; 0: 32 */
	uint32_t timeout_ms; /* for each command; 0: 30 seconds */
	uint32_t queues; /* 0: one for each CPU, up to 4; for files, 8 */
	uint32_t keep_alive_ms; /* between probes of the target; 0: 5 seconds */
};

struct sroce_dio_info {
	uint64_t size; /* of the namespace, in bytes */
	uint32_t block_size;
	uint32_t max_transfer; /* bytes in a command; requests are split */
	uint32_t queue_depth; /* the target may allow less than was asked */
	uint32_t read_only;
	uint32_t queues; /* they share queue_depth */
	uint32_t connected; /* 0 once the connection is known to have failed */
};

/* What has succeeded since the handle was opened. */
struct sroce_dio_stats {
	uint64_t commands;
	uint64_t direct_bytes; /* between the target and your buffers */
	uint64_t bounced_bytes; /* between the bounce buffer and yours */
	uint64_t edge_bytes; /* between the target and the bounce buffer */
	uint64_t staged_bytes; /* that went through the kernel or through CUDA */
};

enum sroce_dio_operation {
	SROCE_DIO_READ = 1,
	SROCE_DIO_WRITE,
	SROCE_DIO_FLUSH, /* of a namespace; takes no buffer, offsets or length */
};

struct sroce_dio_request {
	uint64_t tag; /* comes back in the completion */
	uint32_t operation;
	uint32_t flags; /* none yet */
	struct sroce_dio_buffer *buffer;
	uint64_t buffer_offset;
	uint64_t offset; /* in the namespace or file */
	uint64_t length;
	struct sroce_dio_file *file; /* NULL for a namespace */
};

struct sroce_dio_completion {
	uint64_t tag;
	int32_t status; /* 0, or a negative errno */
	uint32_t reserved;
	uint64_t length; /* as asked, unless it failed or a read met a file's end */
};

/* Why this thread's last call or collected request failed. */
const char *sroce_dio_last_error(void);

/* Opens a handle for a namespace. */
int sroce_dio_open(const struct sroce_dio_options *options, size_t size,
		   struct sroce_dio **dio);

/*
 * Opens a handle for files. It needs no RDMA device. Of the options, only
 * timeout_ms and queues may be set. A queue serves one request at a time, and
 * each NFS server gets up to that many.
 */
int sroce_dio_open_files(const struct sroce_dio_options *options, size_t size,
			 struct sroce_dio **dio);

/*
 * Abandons requests, and releases buffers and files. It does not flush. It waits
 * for the calls that a file's requests have already made.
 */
void sroce_dio_close(struct sroce_dio *dio);

/*
 * A command that the target fails takes only its own request with it. A timeout,
 * a lost connection or a namespace that is gone fails all unfinished requests,
 * and new ones are refused with -ENOTCONN. The connection ends before that is
 * reported, so that the target can reach no buffer.
 *
 * This connects again, and keeps the buffers. It returns -ESTALE if the
 * namespace's size, block size, UUID, NGUID or EUI-64 has changed. If only a
 * command has failed, it does nothing, and if nothing has, it returns -EISCONN.
 * Files reconnect by themselves.
 */
int sroce_dio_reconnect(struct sroce_dio *dio);

/* Describes a namespace. */
int sroce_dio_get_info(struct sroce_dio *dio, struct sroce_dio_info *info,
		       size_t size);
int sroce_dio_get_stats(struct sroce_dio *dio, struct sroce_dio_stats *stats,
			size_t size);

/* Nothing may write to the buffer: it is only for sending to storage. */
#define SROCE_DIO_SOURCE_ONLY 1U

/*
 * Registers a CUDA pointer, or whatever the RDMA device accepts. The library
 * never loads from a buffer or stores to it, so it needs no mapping that the
 * CPU can use. CUDA memory that the device cannot reach is staged.
 *
 * A handle for files pins a buffer when a server first needs it, and stages the
 * buffer's requests if that fails.
 */
int sroce_dio_register(struct sroce_dio *dio, void *address, size_t length,
		       unsigned int flags, struct sroce_dio_buffer **buffer);
int sroce_dio_register_dmabuf(struct sroce_dio *dio, int fd, uint64_t offset,
			      size_t length, unsigned int flags,
			      struct sroce_dio_buffer **buffer);

/* Returns -EBUSY while an unfinished request uses the buffer. */
int sroce_dio_deregister(struct sroce_dio_buffer *buffer);

/* These wait for a namespace. They return 0 once every byte has moved, never a count. */
int sroce_dio_read(struct sroce_dio *dio, struct sroce_dio_buffer *buffer,
		   uint64_t buffer_offset, uint64_t offset, uint64_t length);
int sroce_dio_write(struct sroce_dio *dio, struct sroce_dio_buffer *buffer,
		    uint64_t buffer_offset, uint64_t offset, uint64_t length);

/* Makes all writes that were submitted before it durable. */
int sroce_dio_flush(struct sroce_dio *dio);

/* Sends all of the file's requests through the kernel's own file system. */
#define SROCE_DIO_ALWAYS_STAGE 1U

/*
 * @fd is a regular file or a block device, and must stay open until the file
 * is closed. If it is writable, it must not have O_APPEND.
 */
int sroce_dio_file_open(struct sroce_dio *dio, int fd, unsigned int flags,
			struct sroce_dio_file **file);

/* Returns -EBUSY while an unfinished request uses the file. */
int sroce_dio_file_close(struct sroce_dio_file *file);

/* A phrase such as "it is not on NFS", or NULL if the file's path is direct. */
const char *sroce_dio_file_why_staged(const struct sroce_dio_file *file);

/*
 * These wait for a file, and return the number of bytes moved. That is less
 * than @length only for a read that meets the end of the file. fdatasync()
 * makes finished writes durable. If a request cannot write back what the kernel
 * had cached, it takes that error from fdatasync(), and all later ones fail too.
 */
int64_t sroce_dio_pread(struct sroce_dio_file *file,
			struct sroce_dio_buffer *buffer, uint64_t buffer_offset,
			uint64_t offset, uint64_t length);
int64_t sroce_dio_pwrite(struct sroce_dio_file *file,
			 struct sroce_dio_buffer *buffer,
			 uint64_t buffer_offset, uint64_t offset,
			 uint64_t length);

/* Has the RDMA device copy between ranges that do not overlap, and waits. */
int sroce_dio_copy(struct sroce_dio *dio, struct sroce_dio_buffer *to,
		   uint64_t to_offset, struct sroce_dio_buffer *from,
		   uint64_t from_offset, uint64_t length);

/*
 * Accepts all of the requests, each of @size bytes, or none. Those that share a
 * block of the namespace take effect in the order of their submission. Sharing
 * bytes of a buffer or of a file orders nothing. A namespace's requests may not
 * advance until a thread waits. Those for files run on the library's threads.
 */
int sroce_dio_submit(struct sroce_dio *dio,
		     const struct sroce_dio_request *requests, size_t size,
		     unsigned int count);

/*
 * Collects up to @most completions, each of @size bytes, and returns how many.
 * It sleeps until there are @least, or no request is left, or @timeout_ms has
 * passed. A negative timeout never passes. Any thread may get any completion.
 */
int sroce_dio_wait(struct sroce_dio *dio,
		   struct sroce_dio_completion *completions, size_t size,
		   unsigned int least, unsigned int most, int timeout_ms);

#ifdef __cplusplus
}
#endif

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A message that is being encoded or decoded with libtirpc's XDR. A failure
 * sticks, so it is enough to look at @malformed after the last field.
 */
#ifndef DIO_MESSAGE_H
#define DIO_MESSAGE_H

#include <rpc/rpc.h>
#include <stdbool.h>
#include <stdint.h>

/* The longest SEND that every RPC-over-RDMA peer accepts (RFC 8166, 3.3.3). */
#define INLINE_THRESHOLD 1024

struct message {
	XDR xdr;
	bool malformed;
};

static inline void message_start(struct message *message, void *bytes,
				 size_t size, enum xdr_op direction)
{
	xdrmem_create(&message->xdr, bytes, size, direction);
	message->malformed = false;
}

static inline void expect(struct message *message, bool condition)
{
	message->malformed |= !condition;
}

static inline void put_u32(struct message *message, uint32_t value)
{
	expect(message, xdr_uint32_t(&message->xdr, &value));
}

static inline void put_u64(struct message *message, uint64_t value)
{
	expect(message, xdr_uint64_t(&message->xdr, &value));
}

static inline void put_fixed(struct message *message, const void *bytes,
			     uint32_t length)
{
	expect(message, xdr_opaque(&message->xdr, (char *)bytes, length));
}

static inline void put_counted(struct message *message, const void *bytes,
			       uint32_t length)
{
	put_u32(message, length);
	put_fixed(message, bytes, length);
}

static inline uint32_t get_u32(struct message *message)
{
	uint32_t value = 0;

	expect(message, xdr_uint32_t(&message->xdr, &value));
	return value;
}

static inline uint64_t get_u64(struct message *message)
{
	uint64_t value = 0;

	expect(message, xdr_uint64_t(&message->xdr, &value));
	return value;
}

static inline void get_fixed(struct message *message, void *bytes,
			     uint32_t length)
{
	expect(message, xdr_opaque(&message->xdr, bytes, length));
}

static inline void skip_bytes(struct message *message, uint64_t length)
{
	char unused[INLINE_THRESHOLD];

	expect(message, length <= sizeof(unused) &&
				xdr_opaque(&message->xdr, unused, length));
}

#endif

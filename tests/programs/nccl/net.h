/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * NCCL's table of network operations, in versions 10 (NCCL 2.27) and 12 (2.30
 * and later). They differ in that 12 hands a context to three of them.
 */
#ifndef NET_H
#define NET_H

#include <err.h>
#include <stddef.h>
#include <stdint.h>

#define HANDLE_BYTES 128

enum memory_type {
	HOST_MEMORY = 1,
	GPU_MEMORY = 2,
	DMABUF_MEMORY = 4,
};

struct properties {
	const char *name;
	const char *pci_path;
	uint64_t guid;
	int memory_types;
	int unused[2];
	int megabits;
	int port;
	char more[256];
};

struct net {
	const char *name;
	union {
		int (*init_10)(void *logger, void *profiler);
		int (*init_12)(void **context, uint64_t id, int *traffic_class,
			       void *logger, void *profiler);
	};
	int (*devices)(int *count);
	int (*get_properties)(int device, struct properties *properties);
	union {
		int (*listen_10)(int device, void *handle, void **listener);
		int (*listen_12)(void *context, int device, void *handle,
				 void **listener);
	};
	union {
		int (*connect_10)(int device, int *traffic_class, void *handle,
				  void **sender, void **offload);
		int (*connect_12)(void *context, int device, void *handle,
				  void **sender, void **offload);
	};
	int (*accept)(void *listener, void **receiver, void **offload);
	int (*reg_mr)(void *end, void *data, size_t size, int type, void **mr);
	int (*reg_dmabuf_mr)(void *end, void *data, size_t size, int type,
			     uint64_t offset, int fd, void **mr);
	int (*dereg_mr)(void *end, void *mr);
	/* These three leave the request NULL if they cannot start yet. */
	int (*isend)(void *sender, void *data, size_t size, int tag, void *mr,
		     void *profile, void **request);
	int (*irecv)(void *receiver, int count, void **data, size_t *sizes,
		     int *tags, void **mrs, void **profiles, void **request);
	int (*iflush)(void *receiver, int count, void **data, int *sizes,
		      void **mrs, void **request);
	int (*test)(void *request, int *done, int *sizes);
	int (*close_send)(void *sender);
	int (*close_recv)(void *receiver);
	int (*close_listen)(void *listener);
};

extern const struct net *net;

#define check(condition)                                                      \
	do {                                                                  \
		if (!(condition))                                             \
			errx(1, "%s:%d: %s", __FILE__, __LINE__, #condition); \
	} while (0)

/* libnccl does not export the table, so the caller says where in it that is. */
void net_open(const char *library, size_t table_offset);
/* Prints every device, and returns the number of the one with this name. */
int net_find_device(const char *name);
void net_connect(int from, int to, void **sender, void **receiver);

#endif

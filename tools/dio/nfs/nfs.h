/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The part of an NFS client that moves data (RFC 8267). The kernel's client
 * has opened the file and holds its locks, so this one keeps no state that a
 * server's restart could lose, and may repeat any call.
 */
#ifndef DIO_NFS_H
#define DIO_NFS_H

#include <sys/queue.h>

#include "lib/util.h"
#include "rpc.h"
#include "sroce-dio.h"

#define NFS_PROGRAM 100003
#define NFS_MAX_HANDLE 128
#define NFS_MAX_PAYLOAD (1024 * 1024)
#define NFS_SESSION_ID_SIZE 16
/* The server has the data on stable storage before it answers. */
#define NFS_FILE_SYNC 2

#define NFS_ACCESS_READ 0x1
#define NFS_ACCESS_MODIFY 0x4
#define NFS_ACCESS_EXTEND 0x8

/* What tells one server from another. It is compared with memcmp(). */
struct nfs_endpoint {
	struct sockaddr_storage address;
	uint32_t version, minor_version;
};

struct nfs_file {
	struct nfs_server *server;
	struct rpc_credential credential;
	uint32_t read_size, write_size; /* the most in one call */
	uint32_t handle_length;
	char handle[NFS_MAX_HANDLE];
};

/* NFS 4 numbers the calls in each slot of a session. */
struct nfs_session {
	uint64_t client_id;
	char id[NFS_SESSION_ID_SIZE];
	uint32_t sequence[RPC_SLOTS];
	struct rpc_credential credential; /* of its creator */
};

/* A connection. One request has it at a time, so its failure harms no other. */
struct nfs_queue {
	struct nfs_server *server;
	bool is_taken; /* under the server's lock */
	struct rpc *rpc; /* NULL until it is needed, and after a failure */
	unsigned int slots;
	bool has_session;
	struct nfs_session session;
};

struct nfs_server {
	SLIST_ENTRY(nfs_server) link;
	struct nfs_endpoint endpoint;
	const struct nfs_protocol *protocol;
	uint32_t timeout_ms;
	unsigned int queue_count;

	pthread_mutex_t lock; /* for the rest */
	pthread_cond_t queue_is_free;
	struct route route; /* it stays, once it has been found */
	struct nfs_queue queues[SROCE_DIO_MAX_QUEUES];
	int64_t unreachable_until;
	char why_unreachable[ERROR_SIZE];
};

enum nfs_operation {
	NFS_READ,
	NFS_WRITE,
	NFS_ACCESS,
};

struct nfs_call {
	enum nfs_operation operation;
	uint64_t offset;
	struct ibv_sge range; /* with an rkey */
	uint32_t access;
};

struct nfs_reply {
	uint32_t status; /* the rest is valid if this is 0 */
	uint32_t count;
	bool eof;
	uint32_t access;
	uint64_t file_id;
};

/* A version of NFS. Only a failure of the connection or session is an error. */
struct nfs_protocol {
	void (*encode)(struct nfs_queue *queue, unsigned int slot,
		       const struct nfs_file *file,
		       const struct nfs_call *call);
	int (*decode)(struct nfs_queue *queue, unsigned int slot,
		      const struct nfs_call *call, struct nfs_reply *reply);
};

extern const struct nfs_protocol nfs3, nfs4;

/* call.c */
void nfs_put_transfer(struct message *message, const struct nfs_call *call);
void nfs_get_read(struct rpc_slot *slot, struct nfs_reply *reply);
void nfs_get_write(struct message *message, struct nfs_reply *reply);
int nfs_send(struct nfs_queue *queue, unsigned int slot,
	     const struct nfs_file *file, const struct nfs_call *call);
int nfs_receive(struct nfs_queue *queue, unsigned int slot,
		const struct nfs_call *call, int64_t deadline,
		struct nfs_reply *reply);
/* It is -EAGAIN if the server asks for the call to be repeated later. */
int nfs_status_error(uint32_t status);

/* v4.c */
int nfs4_create_session(struct nfs_queue *queue,
			const struct rpc_credential *credential,
			int64_t deadline);
void nfs4_destroy_session(struct nfs_queue *queue, int64_t deadline);

/* mount.c. It fails with the reason why the file must be staged. */
int nfs_describe_file(int fd, dev_t device, struct nfs_endpoint *endpoint,
		      struct nfs_file *file);

/* server.c */
struct nfs_server *nfs_server_create(const struct nfs_endpoint *endpoint,
				     unsigned int queues, uint32_t timeout_ms);
void nfs_server_destroy(struct nfs_server *server);
/* Asks whether the handle is that file's, and the user has that access to it. */
int nfs_check_file(const struct nfs_file *file, uint64_t file_id,
		   uint32_t access);
struct nfs_queue *nfs_take_queue(struct nfs_server *server);
void nfs_return_queue(struct nfs_queue *queue);
int nfs_connect(struct nfs_queue *queue, const struct nfs_file *file,
		int64_t deadline);
void nfs_disconnect(struct nfs_queue *queue);

/* transfer.c */
struct nfs_transfer {
	enum nfs_operation operation;
	const struct ibv_mr *mr;
	uint64_t iova, offset, length;
	const atomic_bool *cancelled;

	uint64_t done; /* bytes from the start, with no gap */
	uint64_t calls;
	bool eof;
	int64_t deadline; /* which progress puts off */
};

/* When it returns, the server is no longer using the memory. */
int nfs_run_transfer(const struct nfs_file *file,
		     struct nfs_transfer *transfer);

#endif

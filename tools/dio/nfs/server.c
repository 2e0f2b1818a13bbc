// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A server's queues: who has them, and when they connect. */

#include <stdio.h>
#include <stdlib.h>

#include "nfs.h"

/* For how long new files are staged after the server could not be reached. */
#define UNREACHABLE_MS 60000
/* A server that was stopping may never answer, and a new try will reach it. */
#define CONNECT_STEP_MS 10000
#define DESTROY_SESSION_MS 1000

struct nfs_server *nfs_server_create(const struct nfs_endpoint *endpoint,
				     unsigned int queues, uint32_t timeout_ms)
{
	struct nfs_server *server = calloc(1, sizeof(*server));

	if (!server)
		return NULL;
	server->endpoint = *endpoint;
	server->protocol = endpoint->version == 3 ? &nfs3 : &nfs4;
	server->timeout_ms = timeout_ms;
	server->queue_count = queues;
	server->route.peer = "server";
	pthread_mutex_init(&server->lock, NULL);
	pthread_cond_init(&server->queue_is_free, NULL);
	for (unsigned int i = 0; i < queues; i++)
		server->queues[i].server = server;
	return server;
}

void nfs_server_destroy(struct nfs_server *server)
{
	int64_t deadline = now_ms() + DESTROY_SESSION_MS;

	for (unsigned int i = 0; i < server->queue_count; i++) {
		if (server->queues[i].has_session)
			nfs4_destroy_session(&server->queues[i], deadline);
		nfs_disconnect(&server->queues[i]);
	}
	route_close(&server->route);
	pthread_cond_destroy(&server->queue_is_free);
	pthread_mutex_destroy(&server->lock);
	free(server);
}

/* The first, so that a queue is connected only if the others are busy. */
static struct nfs_queue *find_idle_queue(struct nfs_server *server)
{
	for (unsigned int i = 0; i < server->queue_count; i++)
		if (!server->queues[i].is_taken)
			return &server->queues[i];
	return NULL;
}

struct nfs_queue *nfs_take_queue(struct nfs_server *server)
{
	struct nfs_queue *queue;

	pthread_mutex_lock(&server->lock);
	while (!(queue = find_idle_queue(server)))
		pthread_cond_wait(&server->queue_is_free, &server->lock);
	queue->is_taken = true;
	pthread_mutex_unlock(&server->lock);
	return queue;
}

void nfs_return_queue(struct nfs_queue *queue)
{
	struct nfs_server *server = queue->server;

	pthread_mutex_lock(&server->lock);
	queue->is_taken = false;
	pthread_cond_signal(&server->queue_is_free);
	pthread_mutex_unlock(&server->lock);
}

int nfs_connect(struct nfs_queue *queue, const struct nfs_file *file,
		int64_t deadline)
{
	struct nfs_server *server = queue->server;
	int64_t left = MIN(deadline - now_ms(), CONNECT_STEP_MS);
	int err;

	if (queue->rpc)
		return 0;
	queue->slots = RPC_SLOTS;
	err = rpc_connect(&server->route, MAX(left, 1), &queue->rpc);
	if (!err && server->protocol == &nfs4)
		err = nfs4_create_session(queue, &file->credential, deadline);
	return err;
}

void nfs_disconnect(struct nfs_queue *queue)
{
	if (queue->rpc)
		rpc_destroy(queue->rpc);
	queue->rpc = NULL;
	queue->has_session = false;
}

static int call_once(struct nfs_queue *queue, const struct nfs_file *file,
		     const struct nfs_call *call, struct nfs_reply *reply)
{
	int64_t deadline = now_ms() + queue->server->timeout_ms;
	int err = nfs_connect(queue, file, deadline);

	err = err ?: nfs_send(queue, 0, file, call);
	err = err ?: nfs_receive(queue, 0, call, deadline, reply);
	if (err)
		nfs_disconnect(queue);
	return err;
}

static int ask_access(const struct nfs_file *file, uint32_t access,
		      struct nfs_reply *reply)
{
	struct nfs_call call = { .operation = NFS_ACCESS, .access = access };
	struct nfs_queue *queue = nfs_take_queue(file->server);
	int err = call_once(queue, file, &call, reply);

	/* The server closes connections and sessions that have been idle. */
	if (err == -ECONNRESET)
		err = call_once(queue, file, &call, reply);
	nfs_return_queue(queue);
	return err;
}

/* So that opening many files does not wait for each one's timeout. */
static void mark_unreachable(struct nfs_server *server)
{
	server->unreachable_until = now_ms() + UNREACHABLE_MS;
	snprintf(server->why_unreachable, sizeof(server->why_unreachable), "%s",
		 sroce_dio_last_error());
}

static int find_route(struct nfs_server *server)
{
	int err;

	if (now_ms() < server->unreachable_until)
		return dio_error(EHOSTUNREACH, "%s", server->why_unreachable);
	if (server->route.pd)
		return 0;
	err = route_open(&server->route,
			 (struct sockaddr *)&server->endpoint.address,
			 server->timeout_ms);
	if (err)
		mark_unreachable(server);
	return err;
}

int nfs_check_file(const struct nfs_file *file, uint64_t file_id,
		   uint32_t access)
{
	struct nfs_server *server = file->server;
	struct nfs_reply reply = {};
	int err;

	pthread_mutex_lock(&server->lock);
	err = find_route(server);
	pthread_mutex_unlock(&server->lock);
	if (err)
		return err;
	err = ask_access(file, access, &reply);
	if (err == -ETIMEDOUT || err == -EHOSTUNREACH) {
		pthread_mutex_lock(&server->lock);
		mark_unreachable(server);
		pthread_mutex_unlock(&server->lock);
	}
	err = err ?: nfs_status_error(reply.status);
	if (err)
		return err;
	if (reply.file_id != file_id)
		return dio_error(ESTALE,
				 "the server has another file by its handle");
	if (access & ~reply.access)
		return dio_error(EACCES,
				 "the server would not let this user open it");
	return 0;
}

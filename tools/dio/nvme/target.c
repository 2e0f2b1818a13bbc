// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Finds a target, connects to it, and lets it go. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "parse.h"
#include "target.h"

#define DEFAULT_DEPTH 32
#define MOST_DEFAULT_QUEUES 4
#define DEFAULT_KEEP_ALIVE_MS 5000

static int set_nqn(char *field, const char *nqn)
{
	size_t length = nqn ? strlen(nqn) : 0;

	if (!length || length > NVME_MAX_NQN)
		return dio_error(EINVAL, "an NQN must have 1 to %d bytes",
				 NVME_MAX_NQN);
	memcpy(field, nqn, length);
	return 0;
}

/* The host's ID is a random UUID, which also serves as its name. */
static int name_host(struct nvme_connect_data *names, const char *nqn)
{
	uint8_t *id = names->host_id;
	char *end = names->host_nqn;

	if (getrandom(id, sizeof(names->host_id), 0) < 0)
		return dio_cannot(errno, "make a host ID");
	id[6] = (id[6] & 0x0f) | 0x40;
	id[8] = (id[8] & 0x3f) | 0x80;
	if (nqn)
		return set_nqn(names->host_nqn, nqn);
	end = stpcpy(end, "nqn.2014-08.org.nvmexpress:uuid:");
	for (size_t i = 0; i < sizeof(names->host_id); i++) {
		bool dash = i == 4 || i == 6 || i == 8 || i == 10;

		end += sprintf(end, "%s%02x", dash ? "-" : "", id[i]);
	}
	return 0;
}

static int take_options(struct target *target,
			const struct sroce_dio_options *options)
{
	uint32_t cpus = get_nprocs();

	if (!options->address || !*options->address)
		return dio_error(EINVAL, "the target has no address");
	if (options->port > UINT16_MAX)
		return dio_error(EINVAL, "no port %u", options->port);
	if (options->namespace_id == UINT32_MAX)
		return dio_error(EINVAL, "that ID stands for all namespaces");
	if (options->queue_depth > IO_SLOTS)
		return dio_error(EINVAL, "the queue's depth is at most %d",
				 IO_SLOTS);
	target->namespace_id = options->namespace_id ?: 1;
	target->wanted_depth = options->queue_depth ?: DEFAULT_DEPTH;
	target->wanted_queues = options->queues ?:
						  MIN(cpus, MOST_DEFAULT_QUEUES);
	target->keep_alive_ms = options->keep_alive_ms ?: DEFAULT_KEEP_ALIVE_MS;
	return set_nqn(target->names.subsystem_nqn, options->subsystem_nqn) ?:
		       name_host(&target->names, options->host_nqn);
}

static int find_route(struct target *target,
		      const struct sroce_dio_options *options)
{
	struct route *route = &target->route;
	struct address address;
	const char *complaint =
		parse_address(options->address, options->port, &address);
	struct addrinfo *list;
	int err;

	if (complaint)
		return dio_error(EINVAL, "the target %s", complaint);
	err = resolve_address(&address, SROCE_DIO_DEFAULT_PORT, &list);
	if (err)
		return dio_error(EHOSTUNREACH, "%s: %s", address.host,
				 gai_strerror(err));
	route->peer = "target";
	for (struct addrinfo *a = list; a && !route->pd; a = a->ai_next)
		err = route_open(route, a->ai_addr, target->dio->timeout_ms);
	freeaddrinfo(list);
	return err;
}

static int add_scratch(struct target *target, struct scratch *scratch,
		       size_t size)
{
	int err = scratch_create(scratch, size);

	err = err ?: scratch_register(scratch, &target->route);
	if (err)
		scratch_destroy(scratch);
	return err;
}

int target_connect(struct target *target)
{
	bool request_failed = target->request_failed;
	int err;

	target->request_failed = false;
	if (target->conn)
		return request_failed ?
			       0 :
			       dio_error(EISCONN, "nothing has failed");
	err = connection_create(&target->route, target->dio->timeout_ms,
				&target->conn);
	err = err ?: controller_start(target);
	if (!err)
		err = loopback_open(&target->conn->loopback,
				    &target->conn->fabric, IO_SLOTS);
	if (err)
		engine_fail(target, err);
	return err;
}

int target_open(struct sroce_dio *dio, const struct sroce_dio_options *options)
{
	struct target *target = calloc(1, sizeof(*target));
	int err;

	if (!target)
		return dio_cannot(ENOMEM, "make a handle");
	dio->target = target;
	target->dio = dio;
	TAILQ_INIT(&target->unfinished);
	pthread_cond_init(&target->stop_probing, NULL);
	target->wake_watcher = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (target->wake_watcher < 0)
		return dio_cannot(errno, "create an eventfd");

	err = take_options(target, options);
	err = err ?: find_route(target, options);
	if (!err)
		err = add_scratch(target, &target->admin_data,
				  NVME_IDENTIFY_SIZE);
	err = err ?: target_connect(target);
	if (!err)
		err = add_scratch(target, &target->bounce,
				  target->wanted_depth *
					  target->info.block_size);
	err = err ?: thread_start(&target->prober, keep_alive, target);
	target->has_prober = !err;
	return err;
}

int target_register(struct target *target, struct sroce_dio_buffer *buffer)
{
	struct ibv_mr *mr;
	int err = buffer_get_mr(buffer, target->route.pd, &mr);

	if (!err || !buffer->cuda.context ||
	    SLIST_EMPTY(&buffer->registrations))
		return err;
	err = 0;
	pthread_mutex_lock(&target->dio->lock);
	if (!target->staging.mr)
		err = add_scratch(target, &target->staging,
				  target->wanted_depth * STAGING_SLOT_SIZE);
	pthread_mutex_unlock(&target->dio->lock);
	return err;
}

void target_stop(struct target *target)
{
	pthread_mutex_lock(&target->dio->lock);
	engine_fail(target, -ECANCELED);
	pthread_cond_signal(&target->stop_probing);
	pthread_mutex_unlock(&target->dio->lock);
	if (target->has_prober)
		pthread_join(target->prober, NULL);
}

void target_destroy(struct target *target)
{
	scratch_destroy(&target->staging);
	scratch_destroy(&target->bounce);
	scratch_destroy(&target->admin_data);
	route_close(&target->route);
	if (target->wake_watcher >= 0)
		close(target->wake_watcher);
	pthread_cond_destroy(&target->stop_probing);
	free(target);
}

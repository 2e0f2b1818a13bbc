// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Opens, reconnects and closes a handle. */

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "dio.h"
#include "parse.h"

#define DEFAULT_DEPTH 32
#define DEFAULT_TIMEOUT_MS 30000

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

static int take_options(struct sroce_dio *dio,
			const struct sroce_dio_options *options)
{
	if (!options->address || !*options->address)
		return dio_error(EINVAL, "the target has no address");
	if (options->port > UINT16_MAX)
		return dio_error(EINVAL, "no port %u", options->port);
	if (options->namespace_id == UINT32_MAX)
		return dio_error(EINVAL, "that ID stands for all namespaces");
	if (options->queue_depth > SLOTS)
		return dio_error(EINVAL, "the queue's depth is at most %d",
				 SLOTS);
	if (options->timeout_ms > INT_MAX)
		return dio_error(EINVAL, "the timeout is at most %d ms",
				 INT_MAX);
	dio->namespace_id = options->namespace_id ?: 1;
	dio->wanted_depth = options->queue_depth ?: DEFAULT_DEPTH;
	dio->timeout_ms = options->timeout_ms ?: DEFAULT_TIMEOUT_MS;
	return set_nqn(dio->names.subsystem_nqn, options->subsystem_nqn) ?:
		       name_host(&dio->names, options->host_nqn);
}

static int try_address(struct sroce_dio *dio, struct sockaddr *address)
{
	struct rdma_cm_id *id;
	int err;

	if (rdma_create_id(NULL, &id, NULL, RDMA_PS_TCP))
		return dio_cannot(errno, "find an RDMA device");
	if (!rdma_resolve_addr(id, NULL, address, dio->timeout_ms)) {
		dio->route = id;
		return 0;
	}
	err = dio_error(EHOSTUNREACH, "no RDMA link leads to the target: %m");
	rdma_destroy_id(id);
	return err;
}

static int find_device(struct sroce_dio *dio,
		       const struct sroce_dio_options *options)
{
	struct address target;
	const char *complaint =
		parse_address(options->address, options->port, &target);
	struct addrinfo *addresses;
	int err;

	if (complaint)
		return dio_error(EINVAL, "the target %s", complaint);
	err = resolve_address(&target, SROCE_DIO_DEFAULT_PORT, &addresses);
	if (err)
		return dio_error(EHOSTUNREACH, "%s: %s", target.host,
				 gai_strerror(err));
	for (struct addrinfo *a = addresses; a && !dio->route; a = a->ai_next)
		err = try_address(dio, a->ai_addr);
	freeaddrinfo(addresses);
	if (err)
		return err;
	dio->pd = ibv_alloc_pd(dio->route->verbs);
	return dio->pd ? 0 : dio_cannot(errno, "allocate a PD");
}

int sroce_dio_reconnect(struct sroce_dio *dio)
{
	int err;

	if (!dio)
		return dio_error(EINVAL, "the handle is NULL");
	if (dio->conn)
		return dio_error(EISCONN, "the connection has not failed");
	err = connection_create(dio->route, dio->pd, dio->timeout_ms,
				&dio->conn);
	err = err ?: controller_start(dio);
	err = err ?: connection_add_loopback(dio->conn);
	if (err)
		engine_fail(dio, err);
	return err;
}

int sroce_dio_open(const struct sroce_dio_options *given, size_t size,
		   struct sroce_dio **opened)
{
	struct sroce_dio_options options;
	struct sroce_dio *dio;
	int err;

	err = check_size(given, size,
			 SIZE_THROUGH(struct sroce_dio_options, timeout_ms));
	err = err ?: struct_in(&options, sizeof(options), given, size);
	if (err)
		return err;
	if (!opened)
		return dio_error(EINVAL, "there is nowhere to put the handle");
	dio = calloc(1, sizeof(*dio));
	if (!dio)
		return dio_cannot(ENOMEM, "make a handle");
	LIST_INIT(&dio->buffers);
	TAILQ_INIT(&dio->unfinished);
	TAILQ_INIT(&dio->finished);

	err = take_options(dio, &options);
	err = err ?: find_device(dio, &options);
	err = err ?: scratch_create(dio, &dio->admin_data, NVME_IDENTIFY_SIZE);
	err = err ?: sroce_dio_reconnect(dio);
	if (!err)
		err = scratch_create(dio, &dio->bounce,
				     dio->wanted_depth * dio->info.block_size);
	if (err)
		sroce_dio_close(dio);
	else
		*opened = dio;
	return err;
}

void sroce_dio_close(struct sroce_dio *dio)
{
	struct request *request;

	if (!dio)
		return;
	engine_fail(dio, -ECANCELED);
	while ((request = TAILQ_FIRST(&dio->finished))) {
		TAILQ_REMOVE(&dio->finished, request, link);
		free(request);
	}
	while (!LIST_EMPTY(&dio->buffers))
		sroce_dio_deregister(LIST_FIRST(&dio->buffers));
	scratch_destroy(&dio->bounce);
	scratch_destroy(&dio->admin_data);
	if (dio->pd)
		ibv_dealloc_pd(dio->pd);
	if (dio->route)
		rdma_destroy_id(dio->route);
	free(dio);
}

int sroce_dio_get_info(struct sroce_dio *dio, struct sroce_dio_info *info,
		       size_t size)
{
	int err = check_size(dio ? info : NULL, size,
			     SIZE_THROUGH(struct sroce_dio_info, read_only));

	if (!err)
		struct_out(info, size, &dio->info, sizeof(dio->info));
	return err;
}

int sroce_dio_get_stats(struct sroce_dio *dio, struct sroce_dio_stats *stats,
			size_t size)
{
	int err = check_size(dio ? stats : NULL, size,
			     SIZE_THROUGH(struct sroce_dio_stats, edge_bytes));

	if (!err)
		struct_out(stats, size, &dio->stats, sizeof(dio->stats));
	return err;
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The staged way. The kernel reads or writes a buffer itself if it can.
 * Otherwise it uses an area of RAM, and CUDA or the RDMA device copies between
 * that and the buffer.
 */

#include <stdlib.h>

#include "files.h"

#define AREA_SIZE (1024 * 1024)

static struct staging_area *create_area(void)
{
	struct staging_area *area = calloc(1, sizeof(*area));

	if (area && !scratch_create(&area->scratch, AREA_SIZE))
		return area;
	free(area);
	return NULL;
}

static struct staging_area *take_area(struct files *files)
{
	struct staging_area *area;

	pthread_mutex_lock(&files->dio->lock);
	area = SLIST_FIRST(&files->idle_areas);
	if (area)
		SLIST_REMOVE_HEAD(&files->idle_areas, link);
	pthread_mutex_unlock(&files->dio->lock);
	return area ?: create_area();
}

static void return_area(struct files *files, struct staging_area *area)
{
	pthread_mutex_lock(&files->dio->lock);
	SLIST_INSERT_HEAD(&files->idle_areas, area, link);
	pthread_mutex_unlock(&files->dio->lock);
}

static void close_loopback(struct staging_area *area)
{
	loopback_close(&area->loopback);
	fabric_close(&area->fabric);
}

void staging_destroy(struct files *files)
{
	struct staging_area *area;

	while ((area = SLIST_FIRST(&files->idle_areas))) {
		SLIST_REMOVE_HEAD(&files->idle_areas, link);
		close_loopback(area);
		scratch_destroy(&area->scratch);
		free(area);
	}
	route_close(&files->local_route);
}

/* Registers the buffer with the device that copies. */
static int get_local_mr(struct files *files, struct sroce_dio_buffer *buffer,
			struct ibv_mr **mr)
{
	struct route *route = &files->local_route;
	int err = 0;

	pthread_mutex_lock(&files->route_lock);
	if (!route->pd)
		err = route_open_local(route, files->dio->timeout_ms);
	pthread_mutex_unlock(&files->route_lock);
	return err ?: buffer_get_mr(buffer, route->pd, mr);
}

static int open_loopback(struct files *files, struct staging_area *area)
{
	int err;

	if (area->fabric.cq)
		return 0;
	err = fabric_open(&area->fabric, &files->local_route,
			  files->dio->timeout_ms, 2);
	return err ?: loopback_open(&area->loopback, &area->fabric, 1);
}

static int copy_by_device(struct files *files, struct staging_area *area,
			  struct ibv_sge to, struct ibv_sge from)
{
	int64_t deadline = now_ms() + files->dio->timeout_ms;
	int err = open_loopback(files, area);
	struct ibv_wc wc;

	err = err ?: post_receive(area->loopback.receiver, 0, to);
	err = err ?: post_send(area->loopback.sender, 0, from);
	err = err ?: fabric_next(&area->fabric, deadline, &wc);
	err = err ?: fabric_next(&area->fabric, deadline, &wc);
	if (err)
		close_loopback(area);
	if (err == -ECONNRESET)
		return dio_error(EFAULT, "the device cannot use a buffer: %s",
				 ibv_wc_status_str(wc.status));
	return err;
}

/* Between the area and the buffer, in the request's direction. */
static int copy_part(struct files *files, struct staging_area *area,
		     const struct sroce_dio_request *asked, uint64_t start,
		     uint32_t length)
{
	uint64_t theirs = asked->buffer->iova + asked->buffer_offset + start;
	const struct cuda_memory *cuda = &asked->buffer->cuda;
	bool is_read = asked->operation == SROCE_DIO_READ;
	uint64_t ours = (uintptr_t)area->scratch.bytes;
	struct ibv_sge in_buffer, in_area;
	struct ibv_mr *mr;
	int err;

	if (cuda->context)
		return is_read ? cuda_copy(cuda, theirs, ours, length) :
				 cuda_copy(cuda, ours, theirs, length);
	err = get_local_mr(files, asked->buffer, &mr);
	if (!err && !area->scratch.mr)
		err = scratch_register(&area->scratch, &files->local_route);
	if (err)
		return err;
	in_buffer = local_range(mr, theirs, length);
	in_area = local_range(area->scratch.mr, ours, length);
	return is_read ? copy_by_device(files, area, in_buffer, in_area) :
			 copy_by_device(files, area, in_area, in_buffer);
}

static int64_t move_part(struct files *files, struct staging_area *area,
			 const struct sroce_dio_request *asked, uint64_t start,
			 uint32_t length)
{
	int64_t moved;

	if (files->dio->closing)
		return dio_error(ECANCELED, "the handle was closed");
	if (asked->operation == SROCE_DIO_WRITE)
		return copy_part(files, area, asked, start, length) ?:
			       kernel_io(asked, start, area->scratch.bytes,
					 length);
	moved = kernel_io(asked, start, area->scratch.bytes, length);
	if (moved <= 0)
		return moved;
	return copy_part(files, area, asked, start, moved) ?: moved;
}

static int64_t move_through_area(struct files *files,
				 const struct sroce_dio_request *asked)
{
	struct staging_area *area = take_area(files);
	int64_t moved = AREA_SIZE;
	uint64_t done = 0;

	if (!area)
		return dio_cannot(ENOMEM, "allocate a staging area");
	while (moved == AREA_SIZE && done < asked->length) {
		moved = move_part(files, area, asked, done,
				  MIN(asked->length - done, AREA_SIZE));
		done += moved;
	}
	return_area(files, area);
	return moved < 0 ? moved : (int64_t)done;
}

int64_t staging_transfer(struct files *files,
			 const struct sroce_dio_request *asked)
{
	const struct sroce_dio_buffer *buffer = asked->buffer;

	if (buffer->has_address && !buffer->cuda.context) {
		uintptr_t address = buffer->iova + asked->buffer_offset;
		int64_t moved =
			kernel_io(asked, 0, (void *)address, asked->length);

		if (moved != -EFAULT)
			return moved;
	}
	return move_through_area(files, asked);
}

static int copy_buffers(struct files *files, struct staging_area *area,
			const struct request *request)
{
	const struct sroce_dio_request *asked = &request->asked;
	uint64_t to = asked->buffer->iova + asked->buffer_offset;
	uint64_t from = request->source->iova + asked->offset;
	struct ibv_mr *to_mr, *from_mr;
	int err = get_local_mr(files, asked->buffer, &to_mr);

	err = err ?: get_local_mr(files, request->source, &from_mr);
	if (err &&
	    (asked->buffer->cuda.context || request->source->cuda.context))
		return buffer_copy_by_cuda(asked->buffer, to, request->source,
					   from, asked->length);
	for (uint64_t at = 0; !err && at < asked->length; at += AREA_SIZE) {
		uint32_t length = MIN(asked->length - at, AREA_SIZE);

		err = copy_by_device(files, area,
				     local_range(to_mr, to + at, length),
				     local_range(from_mr, from + at, length));
	}
	return err;
}

int staging_copy(struct files *files, const struct request *request)
{
	struct staging_area *area = take_area(files);
	int err;

	if (!area)
		return dio_cannot(ENOMEM, "allocate a staging area");
	err = copy_buffers(files, area, request);
	return_area(files, area);
	return err;
}

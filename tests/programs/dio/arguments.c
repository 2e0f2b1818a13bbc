// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Wrong arguments are refused, move nothing, and leave the handle usable. */

#include "rig.h"

static void refuse_options(struct rig *rig)
{
	struct {
		struct sroce_dio_options known;
		uint64_t newer;
	} grown = { rig->options, 1 };
	struct sroce_dio_options *o = &grown.known;
	struct sroce_dio *dio = NULL;
	char long_name[225] = {};

	EXPECT(sroce_dio_open(NULL, sizeof(*o), &dio), -EINVAL);
	EXPECT(sroce_dio_open(o, 8, &dio), -EINVAL);
	EXPECT(sroce_dio_open(o, sizeof(grown), &dio), -E2BIG);
	o->queue_depth = SROCE_DIO_MAX_QUEUE_DEPTH + 1;
	EXPECT(sroce_dio_open(o, sizeof(*o), &dio), -EINVAL);
	o->queue_depth = 0;
	o->queues = SROCE_DIO_MAX_QUEUES + 1;
	EXPECT(sroce_dio_open(o, sizeof(*o), &dio), -EINVAL);
	o->queues = 0;
	o->host_nqn = memset(long_name, 'n', sizeof(long_name) - 1);
	EXPECT(sroce_dio_open(o, sizeof(*o), &dio), -EINVAL);
	CHECK(!dio && strstr(sroce_dio_last_error(), "NQN"));

	o->host_nqn = NULL;
	grown.newer = 0;
	EXPECT(sroce_dio_open(o, sizeof(grown), &dio), 0);
	EXPECT(sroce_dio_read(dio, rig->buffer, 0, 0, 1), -EINVAL);
	EXPECT(sroce_dio_reconnect(dio), -EISCONN);
	sroce_dio_close(dio);
}

static void refuse_buffers(struct rig *rig)
{
	static const char constant[] = "in memory that cannot be written";
	struct sroce_dio_buffer *buffer;
	void *text = (void *)constant;

	EXPECT(sroce_dio_register(rig->dio, text, 0, 0, &buffer), -EINVAL);
	EXPECT(sroce_dio_register(rig->dio, text, 1, 2, &buffer), -EINVAL);
	EXPECT(sroce_dio_register(rig->dio, NULL, 1, 0, &buffer), -EFAULT);
	CHECK(sroce_dio_register_dmabuf(rig->dio, -1, 0, 1, 0, &buffer) < 0);

	EXPECT(sroce_dio_register(rig->dio, text, sizeof(constant),
				  SROCE_DIO_SOURCE_ONLY, &buffer),
	       0);
	EXPECT(sroce_dio_read(rig->dio, buffer, 0, 0, 1), -EACCES);
	EXPECT(sroce_dio_copy(rig->dio, buffer, 0, rig->buffer, 0, 1), -EACCES);
	EXPECT(sroce_dio_write(rig->dio, buffer, 0, 9, sizeof(constant)), 0);
	memcpy(rig->disk_model + 9, constant, sizeof(constant));
	EXPECT(sroce_dio_deregister(buffer), 0);
}

static void refuse_ranges(struct rig *rig)
{
	struct sroce_dio_buffer *buffer = rig->buffer;
	struct sroce_dio *dio = rig->dio;

	EXPECT(sroce_dio_read(NULL, buffer, 0, 0, 1), -EINVAL);
	EXPECT(sroce_dio_read(dio, NULL, 0, 0, 1), -EINVAL);
	EXPECT(sroce_dio_read(dio, buffer, BUFFER_SIZE - 1, 0, 2), -ERANGE);
	EXPECT(sroce_dio_read(dio, buffer, UINT64_MAX, 0, 2), -ERANGE);
	EXPECT(sroce_dio_write(dio, buffer, 0, rig->info.size - 1, 2), -ERANGE);
	EXPECT(sroce_dio_write(dio, buffer, 0, UINT64_MAX, 2), -ERANGE);
	EXPECT(sroce_dio_write(dio, buffer, 1, 1, UINT64_MAX), -ERANGE);
	EXPECT(sroce_dio_copy(dio, buffer, 9, buffer, 0, 10), -EINVAL);
}

/* A good write comes first in each batch, and must not happen. */
static void refuse_batches(struct rig *rig)
{
	struct {
		struct sroce_dio_request known;
		uint64_t newer;
	} batch[2] = { { rig_request(rig, SROCE_DIO_WRITE, 0, 0, 8192), 0 } };
	struct sroce_dio_request *first = &batch[0].known;
	struct sroce_dio_request *second = &batch[1].known;
	struct sroce_dio_completion done;
	const size_t size = sizeof(*batch);

	EXPECT(sroce_dio_submit(rig->dio, first, size, 2), -EINVAL);
	*second = rig_request(rig, SROCE_DIO_FLUSH, 0, 0, 1);
	EXPECT(sroce_dio_submit(rig->dio, first, size, 2), -EINVAL);
	*second = rig_request(rig, SROCE_DIO_READ, 0, rig->info.size, 1);
	EXPECT(sroce_dio_submit(rig->dio, first, size, 2), -ERANGE);
	second->offset = 0;
	batch[1].newer = 1;
	EXPECT(sroce_dio_submit(rig->dio, first, size, 2), -E2BIG);
	first->flags = 1;
	EXPECT(sroce_dio_submit(rig->dio, first, size, 1), -EINVAL);

	EXPECT(sroce_dio_wait(rig->dio, &done, sizeof(done), 2, 1, 0), -EINVAL);
	EXPECT(sroce_dio_wait(rig->dio, &done, sizeof(done), 1, 1, -1), 0);
}

void test_arguments(struct rig *rig)
{
	struct {
		struct sroce_dio_info known;
		uint64_t newer;
	} info = { .newer = 1 };

	refuse_options(rig);
	refuse_buffers(rig);
	refuse_ranges(rig);
	refuse_batches(rig);
	EXPECT(sroce_dio_get_info(rig->dio, &info.known, 4), -EINVAL);
	EXPECT(sroce_dio_get_info(rig->dio, &info.known, sizeof(info)), 0);
	CHECK(info.known.size == rig->info.size && !info.newer);
	EXPECT(sroce_dio_flush(rig->dio), 0);
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The kernel's target is spoiled in the middle of a batch, and then mended. */

#include <unistd.h>

#include "rig.h"

#define READS 128
#define LENGTH (BUFFER_SIZE / READS)

/* Returns the error. The batch is too long to end between our calls. */
static int spoil_a_batch(struct rig *rig)
{
	struct sroce_dio_request requests[READS];
	struct sroce_dio_completion done;
	int error = 0;

	for (int i = 0; i < READS; i++) {
		requests[i] = rig_request(rig, SROCE_DIO_READ, i * LENGTH,
					  i * LENGTH + 1, LENGTH - 2);
		requests[i].tag = i;
	}
	EXPECT(sroce_dio_submit(rig->dio, requests, sizeof(*requests), READS),
	       0);
	for (int i = 0; i < READS; i++) {
		const struct sroce_dio_request *request;

		EXPECT(sroce_dio_wait(rig->dio, &done, sizeof(done), 1, 1, -1),
		       1);
		if (!i) {
			EXPECT(done.status, 0);
			EXPECT(system(rig->spoil), 0);
		}
		request = &requests[done.tag];
		error = error ?: done.status;
		CHECK(done.status ||
		      !memcmp(rig->bytes + request->buffer_offset,
			      rig->disk + request->offset, request->length));
	}
	return error;
}

/* The buffer is ours from the moment of the error, and still registered. */
static void recover(struct rig *rig)
{
	struct sroce_dio_request read =
		rig_request(rig, SROCE_DIO_READ, 1, 2, 50000);

	memcpy(rig->bytes, rig->bytes_model, BUFFER_SIZE);
	EXPECT(sroce_dio_read(rig->dio, rig->buffer, 0, 0, 1), -ENOTCONN);
	CHECK(sroce_dio_reconnect(rig->dio) < 0);
	EXPECT(system(rig->mend), 0);
	EXPECT(sroce_dio_reconnect(rig->dio), 0);
	EXPECT(sroce_dio_read(rig->dio, rig->buffer, read.buffer_offset,
			      read.offset, read.length),
	       0);
	rig_model(rig, &read);
}

void test_lost_namespace(struct rig *rig)
{
	CHECK(spoil_a_batch(rig) < 0);
	CHECK(strstr(sroce_dio_last_error(), "failed a command"));
	recover(rig);
}

void test_lost_target(struct rig *rig)
{
	EXPECT(spoil_a_batch(rig), -ECONNRESET);
	recover(rig);
}

/* It makes no request, so only keep-alives can notice. */
void await_disconnection(struct sroce_dio *dio, const char *reason)
{
	struct sroce_dio_info info;

	do {
		usleep(10000);
		EXPECT(sroce_dio_get_info(dio, &info, sizeof(info)), 0);
	} while (info.connected);
	EXPECT(sroce_dio_flush(dio), -ENOTCONN);
	CHECK(strstr(sroce_dio_last_error(), reason));
}

void test_idle_handle(struct rig *rig)
{
	struct sroce_dio_options options = rig->options;
	struct sroce_dio *dio;

	options.keep_alive_ms = 10;
	EXPECT(sroce_dio_open(&options, sizeof(options), &dio), 0);
	usleep(100000);
	EXPECT(sroce_dio_flush(dio), 0);
	EXPECT(system(rig->spoil), 0);
	await_disconnection(dio, "not connected");
	EXPECT(sroce_dio_flush(rig->dio), -ECONNRESET);
	recover(rig);
	EXPECT(sroce_dio_reconnect(dio), 0);
	EXPECT(sroce_dio_flush(dio), 0);
	sroce_dio_close(dio);
}

/* The spoiled drive can neither read nor write its second half. */
void test_failed_commands(struct rig *rig)
{
	uint64_t half = rig->info.size / 2;
	struct sroce_dio_request batch[] = {
		rig_request(rig, SROCE_DIO_READ, 0, 7, MIB),
		rig_request(rig, SROCE_DIO_READ, MIB, half - MIB, 2 * MIB),
		{ .operation = SROCE_DIO_FLUSH },
		rig_request(rig, SROCE_DIO_WRITE, 3 * MIB, half + MIB, 65536),
		rig_request(rig, SROCE_DIO_WRITE, 3 * MIB, 2 * MIB + 1, 70000),
		{ .operation = SROCE_DIO_FLUSH },
	};
	const int statuses[] = { 0, -EIO, 0, -ENOSPC, 0, -ENOSPC };
	struct sroce_dio_completion done;

	EXPECT(system(rig->spoil), 0);
	for (size_t i = 0; i < ARRAY_SIZE(batch); i++)
		batch[i].tag = i;
	EXPECT(sroce_dio_submit(rig->dio, batch, sizeof(*batch),
				ARRAY_SIZE(batch)),
	       0);
	for (size_t i = 0; i < ARRAY_SIZE(batch); i++) {
		EXPECT(sroce_dio_wait(rig->dio, &done, sizeof(done), 1, 1, -1),
		       1);
		EXPECT(done.status, statuses[done.tag]);
		EXPECT(done.length, done.status ? 0 : batch[done.tag].length);
	}
	EXPECT(sroce_dio_flush(rig->dio), 0);

	/* A program that reconnects after any failure still can. */
	EXPECT(system(rig->mend), 0);
	EXPECT(sroce_dio_reconnect(rig->dio), 0);
	EXPECT(sroce_dio_reconnect(rig->dio), -EISCONN);
	memset(rig->disk_model + half, 0, half);
	memcpy(rig->bytes + MIB, rig->bytes_model + MIB, 2 * MIB);
	rig_model(rig, &batch[0]);
	rig_model(rig, &batch[4]);
}

/* The other drive has the same size, name and address. */
void test_replaced_drive(struct rig *rig)
{
	EXPECT(system(rig->spoil), 0);
	CHECK(sroce_dio_read(rig->dio, rig->buffer, 0, 0, 1) < 0);
	EXPECT(sroce_dio_reconnect(rig->dio), -ESTALE);
	EXPECT(sroce_dio_write(rig->dio, rig->buffer, 0, 0, MIB), -ENOTCONN);
	recover(rig);
}

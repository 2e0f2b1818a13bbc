// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The kernel's target is spoiled in the middle of a batch, and then mended. */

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

void test_failed_command(struct rig *rig)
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

/* The other drive has the same size, name and address. */
void test_replaced_drive(struct rig *rig)
{
	EXPECT(system(rig->spoil), 0);
	CHECK(sroce_dio_read(rig->dio, rig->buffer, 0, 0, 1) < 0);
	EXPECT(sroce_dio_reconnect(rig->dio), -ESTALE);
	EXPECT(sroce_dio_write(rig->dio, rig->buffer, 0, 0, MIB), -ENOTCONN);
	recover(rig);
}

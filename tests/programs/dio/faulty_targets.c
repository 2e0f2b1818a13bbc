// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A target that breaks the protocol gets an error, and loses its access. */

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "mock.h"

#define FIRST_PORT 5000

static const int errors[] = {
	[WANTS_AUTHENTICATION] = EACCES, [NEVER_READY] = ETIMEDOUT,
	[NO_KEYED_SGLS] = EPROTO,	 [TINY_BLOCKS] = EPROTO,
	[HUGE_BLOCKS] = EOPNOTSUPP,	 [HUGE_NAMESPACE] = EOPNOTSUPP,
	[METADATA] = EOPNOTSUPP,	 [FORMAT_OUT_OF_RANGE] = EPROTO,
	[SHORT_UUID] = EPROTO,		 [UUID_PAST_THE_END] = EPROTO,
	[IGNORES_PROBES] = ETIMEDOUT,	 [MEDIA_ERROR] = EIO,
	[SILENCE] = ETIMEDOUT,		 [SHORT_REPLY] = EPROTO,
	[LONG_REPLY] = ECONNRESET,	 [IDLE_SLOT] = EPROTO,
	[SLOT_OUT_OF_RANGE] = EPROTO,	 [OLD_GENERATION] = EPROTO,
	[WRONG_QUEUE] = EPROTO,
};

static void fail_a_read(struct sroce_dio *dio, struct mock *mock)
{
	static char bytes[4096];
	struct sroce_dio_buffer *buffer;
	struct sroce_dio_info info;

	EXPECT(sroce_dio_get_info(dio, &info, sizeof(info)), 0);
	EXPECT(info.max_transfer, 8 * MIB);
	EXPECT(info.queue_depth, 3);
	EXPECT(sroce_dio_register(dio, bytes, sizeof(bytes), 0, &buffer), 0);
	EXPECT(sroce_dio_read(dio, buffer, 0, 0, sizeof(bytes)),
	       -errors[mock->fault]);

	EXPECT(pthread_join(mock->thread, NULL), 0);
	EXPECT(sroce_dio_get_info(dio, &info, sizeof(info)), 0);
	EXPECT(info.connected, mock->fault == MEDIA_ERROR);
	if (info.connected)
		return;
	/* The key that worked before the error does not work after it. */
	CHECK(!mock_fill(mock, 'b'));
	EXPECT(bytes[0], 'a');
}

static void meet(struct sroce_dio_options options, enum fault fault)
{
	static struct mock mock;
	struct sroce_dio *dio;

	options.subsystem_nqn = "mock";
	options.port = FIRST_PORT + fault;
	if (errors[fault] == ETIMEDOUT)
		options.timeout_ms = 3000;
	options.keep_alive_ms = fault == IGNORES_PROBES ? 10 : UINT32_MAX;
	mock.fault = fault;
	mock_start(&mock, options.address, options.port);
	EXPECT(sroce_dio_open(&options, sizeof(options), &dio),
	       fault < IGNORES_PROBES ? -errors[fault] : 0);
	if (fault == IGNORES_PROBES)
		await_disconnection(dio, "a command took over");
	if (fault >= MEDIA_ERROR)
		fail_a_read(dio, &mock);
	printf("fault %d: %s\n", fault, sroce_dio_last_error());
}

/* A mock is never cleaned up, so each has a process. Timeouts pass together. */
void test_mock_targets(struct rig *rig)
{
	int status;

	for (size_t fault = 0; fault < ARRAY_SIZE(errors); fault++) {
		pid_t child = fork();

		CHECK(child >= 0);
		if (!child) {
			meet(rig->options, fault);
			exit(EXIT_SUCCESS);
		}
		if (errors[fault] == ETIMEDOUT)
			continue;
		EXPECT(waitpid(child, &status, 0), child);
		EXPECT(status, 0);
	}
	while (wait(&status) > 0)
		EXPECT(status, 0);
}

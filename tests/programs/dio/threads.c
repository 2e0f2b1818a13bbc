// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Threads share a handle and a buffer. Each has its own stripe of the storage. */

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "rig.h"

#define THREADS 6
/* It is odd, so that neighbours share a block of a namespace. */
#define STRIPE (BUFFER_SIZE / THREADS | 1)
#define LONGEST 150000
#define ROUNDS 25
#define RESTARTS 2

struct worker {
	struct rig *rig;
	pthread_t thread;
	unsigned int index, seed;
	atomic_uint rounds;
	atomic_llong result; /* of its submitted request */
};

#define PENDING INT64_MIN

static struct worker workers[THREADS];
static atomic_bool stopping;

/* It may collect other threads' completions, and they its own. */
static int64_t submit_and_wait(struct worker *worker,
			       struct sroce_dio_request *request)
{
	struct sroce_dio *dio = worker->rig->dio;
	struct sroce_dio_completion done;
	int err;

	request->tag = worker->index;
	worker->result = PENDING;
	err = sroce_dio_submit(dio, request, sizeof(*request), 1);
	while (!err && worker->result == PENDING) {
		int count = sroce_dio_wait(dio, &done, sizeof(done), 1, 1, 5);

		CHECK(count >= 0);
		if (count)
			workers[done.tag].result = done.status ?:
							   (int64_t)done.length;
		else
			usleep(1000);
	}
	return err ?: worker->result;
}

static void transfer(struct worker *worker, struct sroce_dio_request *request)
{
	struct rig *rig = worker->rig;

	for (;;) {
		int64_t result = worker->index % 2 ?
					 submit_and_wait(worker, request) :
					 rig_run(rig, request);

		/* Only a namespace leaves reconnecting to its caller. */
		if (result >= 0 || !rig->spoil || rig->file) {
			EXPECT(result, request->length);
			return;
		}
		CHECK(result == -ECONNRESET || result == -ENOTCONN);
		if (sroce_dio_reconnect(rig->dio))
			usleep(50000);
	}
}

static void run_round(struct worker *worker)
{
	uint64_t start = worker->index * (STRIPE - 2);
	uint64_t length = 1 + rand_r(&worker->seed) % LONGEST;
	uint64_t room = STRIPE - 2 - length;
	/* Its first or last bytes, or any */
	uint64_t places[] = { 0, room, rand_r(&worker->seed) % room };
	struct rig *rig = worker->rig;
	struct sroce_dio_request request = rig_request(
		rig,
		rand_r(&worker->seed) % 2 ? SROCE_DIO_READ : SROCE_DIO_WRITE,
		start + rand_r(&worker->seed) % room,
		start + places[rand_r(&worker->seed) % ARRAY_SIZE(places)],
		length);

	transfer(worker, &request);
	rig_model(rig, &request);
	CHECK(!memcmp(rig->bytes + request.buffer_offset,
		      rig->disk_model + request.offset, length));
	worker->rounds++;
}

static void *work(void *worker)
{
	while (!stopping)
		run_round(worker);
	return NULL;
}

static void await_rounds(unsigned int more)
{
	unsigned int goals[THREADS];

	for (int i = 0; i < THREADS; i++)
		goals[i] = workers[i].rounds + more;
	for (int i = 0; i < THREADS; i++)
		while (workers[i].rounds < goals[i])
			usleep(10000);
}

static void start_workers(struct rig *rig)
{
	stopping = false;
	for (unsigned int i = 0; i < THREADS; i++) {
		workers[i].rig = rig;
		workers[i].index = i;
		workers[i].seed = i;
		EXPECT(pthread_create(&workers[i].thread, NULL, work,
				      &workers[i]),
		       0);
	}
}

static void stop_workers(void)
{
	stopping = true;
	for (int i = 0; i < THREADS; i++)
		EXPECT(pthread_join(workers[i].thread, NULL), 0);
}

void test_threads(struct rig *rig)
{
	start_workers(rig);
	await_rounds(ROUNDS);
	stop_workers();
}

/* The server goes away while all of them are busy. */
void test_threads_and_restarts(struct rig *rig)
{
	start_workers(rig);
	await_rounds(3);
	for (int i = 0; i < RESTARTS; i++) {
		EXPECT(system(rig->spoil), 0);
		EXPECT(system(rig->mend), 0);
		await_rounds(3);
	}
	stop_workers();
}

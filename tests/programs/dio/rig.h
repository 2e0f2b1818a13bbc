/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A handle, a buffer, and a model of what it and the storage should hold. */
#ifndef DIO_TEST_RIG_H
#define DIO_TEST_RIG_H

#include <errno.h>
#include <sroce-dio.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define MIB (1024 * 1024)
#define BUFFER_SIZE (4 * MIB)

#define EXPECT(got, wanted) expect(got, wanted, #got, __FILE__, __LINE__)
#define CHECK(condition) EXPECT(!!(condition), 1)

struct rig {
	struct sroce_dio_options options;
	const char *memory, *backing;
	const char *path; /* to the backing file, in place of a target */
	bool is_staged; /* as that should be */
	const char *spoil, *mend; /* shell commands that act on the target */

	struct sroce_dio *dio;
	struct sroce_dio_info info;
	struct sroce_dio_file *file;
	int fd;
	struct sroce_dio_buffer *buffer;
	char *bytes, *disk; /* the buffer and the backing file, as they are */
	char *bytes_model, *disk_model;
};

/* rig.c */
void expect(long long got, long long wanted, const char *what, const char *file,
	    int line);
void rig_open(struct rig *rig);
struct sroce_dio_stats rig_stats(struct rig *rig);
struct sroce_dio_request rig_request(struct rig *rig, uint32_t operation,
				     uint64_t buffer_offset, uint64_t offset,
				     uint64_t length);
/* Runs a request alone, and returns its length or error. */
int64_t rig_run(struct rig *rig, const struct sroce_dio_request *request);
void rig_model(struct rig *rig, const struct sroce_dio_request *request);
void rig_check(struct rig *rig);

/* failures.c */
void await_disconnection(struct sroce_dio *dio, const char *reason);

/* The cases */
void test_threads(struct rig *rig);
void test_threads_and_restarts(struct rig *rig);
void test_file_ranges(struct rig *rig);
void test_file_ends(struct rig *rig);
void test_file_cache(struct rig *rig);
void test_mapped_file(struct rig *rig);
void test_both_ways(struct rig *rig);
void test_file_arguments(struct rig *rig);
void test_full_disk(struct rig *rig);
void test_permissions(struct rig *rig);
void test_stale_handle(struct rig *rig);
void test_dead_server(struct rig *rig);
void test_unpinned(struct rig *rig);
void test_idle_handle(struct rig *rig);
void test_lost_namespace(struct rig *rig);
void test_alignments(struct rig *rig);
void test_batches(struct rig *rig);
void test_copies(struct rig *rig);
void test_arguments(struct rig *rig);
void test_failed_commands(struct rig *rig);
void test_lost_target(struct rig *rig);
void test_replaced_drive(struct rig *rig);
void test_mock_targets(struct rig *rig);

#endif

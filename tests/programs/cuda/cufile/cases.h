/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A cuFile program. It knows NVIDIA's header, and nothing of sroce. */
#ifndef CUFILE_TEST_CASES_H
#define CUFILE_TEST_CASES_H

#include <cufile.h>

#include "../rig.h"

#define EXPECT_STATUS(call, wanted) EXPECT((call).err, wanted)
#define MUST(call) EXPECT_STATUS(call, CU_FILE_SUCCESS)

extern struct rig rig;
extern CUfileHandle_t handle;

/* main.c */
CUfileError_t register_fd(CUfileHandle_t *registered, int fd);

/* data.c */
void test_ranges(void);
void test_threads(void);
void test_end_of_file(void);

/* batches.c */
CUfileIOParams_t batch_entry(bool writes, struct range range);
void test_batches(void);
void test_batch_ends(void);
void test_stalled_batch(void);

/* errors.c */
void test_driver(void);
void test_errors(void);

#endif

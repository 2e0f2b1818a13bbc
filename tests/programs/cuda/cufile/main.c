// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Runs the cases, and prints how many bytes they moved. */

#include <err.h>
#include <stdio.h>

#include "cases.h"

struct rig rig;
CUfileHandle_t handle;

CUfileError_t register_fd(CUfileHandle_t *registered, int fd)
{
	CUfileDescr_t description = {
		.type = CU_FILE_HANDLE_TYPE_OPAQUE_FD,
		.handle.fd = fd,
	};

	return cuFileHandleRegister(registered, &description);
}

static void test_transfers(void)
{
	test_ranges();
	test_threads();
	test_batches();
}

static void test_all(void)
{
	test_driver();
	MUST(cuFileDriverOpen());
	MUST(register_fd(&handle, rig.fd));
	test_transfers();
	MUST(cuFileBufRegister(rig.memory, MEMORY_SIZE, 0));
	test_transfers();
	test_errors();
	test_batch_ends();
	test_stalled_batch();
	test_end_of_file();
	MUST(cuFileBufDeregister(rig.memory));
	cuFileHandleDeregister(handle);
	MUST(cuFileDriverClose());
}

int main(int argc, char **argv)
{
	unsigned int descriptors;

	if (argc != 4)
		errx(2, "usage: sroce-cufile-test KIND PATH BACKING");
	rig_open(&rig, argv + 1);
	test_all();
	/* librdmacm keeps what it first opened, so only a second run shows leaks. */
	descriptors = rig_count_descriptors();
	test_all();
	EXPECT(rig_count_descriptors(), descriptors);
	printf("moved %zu\n", rig.moved);
	rig_close(&rig);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Calls cuFile as kvikio does: it loads the library by name, never opens or
 * closes the driver, and registers no memory.
 */

#include <cufile.h>
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>

#include "rig.h"

#define ENTRIES 4

/* Through two macros, so that cufile.h's own renaming applies. */
#define NAME_OF(name) #name
#define CALL(name) ((typeof(name) *)find(NAME_OF(name)))
#define MUST(call) EXPECT((call).err, CU_FILE_SUCCESS)

static struct rig rig;
static void *library;

static void *find(const char *name)
{
	void *symbol = dlsym(library, name);

	if (!symbol)
		errx(1, "%s", dlerror());
	return symbol;
}

static void load(void)
{
	CUfileDrvProps_t properties;
	int version;

	library = dlopen("libcufile.so.0", RTLD_LAZY | RTLD_LOCAL);
	if (!library)
		errx(1, "%s", dlerror());
	MUST(CALL(cuFileGetVersion)(&version));
	/* It takes that to mean batches, and no streams. */
	EXPECT(version >= 1060 && version < 1070, true);
	MUST(CALL(cuFileDriverGetProperties)(&properties));
	EXPECT(properties.max_batch_io_size > ENTRIES, true);
}

static void read_in_a_batch(CUfileHandle_t handle)
{
	CUfileIOParams_t entries[ENTRIES];
	CUfileIOEvents_t events[ENTRIES];
	unsigned int count = ENTRIES;
	CUfileBatchHandle_t batch;

	for (unsigned int i = 0; i < ENTRIES; i++) {
		struct range range = rig_slice(i, ENTRIES);

		entries[i] = (CUfileIOParams_t){
			.mode = CUFILE_BATCH,
			.opcode = CUFILE_READ,
			.fh = handle,
			.u.batch = { rig.memory, range.in_file, range.in_memory,
				     range.length },
		};
		rig_model(&rig, false, range);
	}
	MUST(CALL(cuFileBatchIOSetUp)(&batch, ENTRIES));
	MUST(CALL(cuFileBatchIOSubmit)(batch, ENTRIES, entries, 0));
	MUST(CALL(cuFileBatchIOGetStatus)(batch, ENTRIES, &count, events,
					  NULL));
	EXPECT(count, ENTRIES);
	CALL(cuFileBatchIODestroy)(batch);
}

int main(int argc, char **argv)
{
	CUfileDescr_t description = { .type = CU_FILE_HANDLE_TYPE_OPAQUE_FD };
	struct range all = { 0, 0, MEMORY_SIZE };
	CUfileHandle_t handle;

	if (argc != 4)
		errx(2, "usage: sroce-cufile-dlopen KIND PATH BACKING");
	load();
	rig_open(&rig, argv + 1);
	description.handle.fd = rig.fd;
	MUST(CALL(cuFileHandleRegister)(&handle, &description));
	EXPECT(CALL(cuFileWrite)(handle, rig.memory, all.length, 0, 0),
	       rig_model(&rig, true, all));
	read_in_a_batch(handle);
	rig_check(&rig);
	CALL(cuFileHandleDeregister)(handle);
	printf("moved %zu\n", rig.moved);
	rig_close(&rig);
	return dlclose(library);
}

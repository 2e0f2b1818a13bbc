// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Registers the provider with a libibverbs whose private ABI we know. */

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include <sroce-abi.h>

#include "driver.h"
#include "plugin.h"
#include "probe.h"
#include "release.h"

struct verbs_context *sroce_lib_context_alloc(struct ibv_device *device,
					      int cmd_fd,
					      const struct sroce_verbs *verbs)
{
	struct verbs_context *context;

	context = _verbs_init_and_alloc_context(
		device, cmd_fd, SROCE_LIB_CONTEXT_SIZE, NULL, SROCE_DRIVER_ID);
	if (context)
		sroce_lib_context_set_verbs(context, verbs);
	return context;
}

/* It grows at its front, and has the public part at its end. */
struct verbs_context *sroce_lib_context_of(struct ibv_context *ibv)
{
	return (void *)(ibv + 1) - verbs_get_ctx(ibv)->sz;
}

void sroce_lib_context_free(struct verbs_context *context)
{
	verbs_uninit_context(context);
	free(context);
}

static struct sroce_lib_device *sroce_lib_device_alloc(void *sysfs)
{
	return calloc(1, sizeof(struct sroce_lib_device));
}

static void sroce_lib_device_free(struct sroce_lib_device *device)
{
	free(device);
}

/* Not by name: udev and users rename devices. */
static const struct sroce_lib_match sroce_lib_matches[] = {
	{
		.method = SROCE_LIB_MATCH_BY_DRIVER_ID,
		.driver_id = SROCE_DRIVER_ID,
	},
	{},
};

static struct sroce_lib_driver sroce_lib_driver = {
	.name = "sroce",
	.oldest_module_abi = SROCE_ABI_VERSION,
	.newest_module_abi = SROCE_ABI_VERSION,
	.matches = sroce_lib_matches,
	.alloc_device = sroce_lib_device_alloc,
	.free_device = sroce_lib_device_free,
};

/*
 * Chooses the layout to use. A release that we have not read must show that it
 * has the private ABI of one that we have.
 */
static bool sroce_lib_identify(void)
{
	char path[PATH_MAX];
	/* A public function's address may be a stub in the program itself. */
	unsigned int named = sroce_lib_release_named(verbs_set_ops, path);
	const char *difference;

	if (named && named < SROCE_LIB_OLDEST_RELEASE) {
		fprintf(stderr,
			"sroce: %s is too old: the provider needs rdma-core %u or later\n",
			path, SROCE_LIB_OLDEST_RELEASE);
		return false;
	}
	if (named && named <= SROCE_LIB_NEWEST_RELEASE &&
	    sroce_lib_registrar(named)) {
		sroce_lib_release = named;
		return true;
	}

	difference = sroce_lib_probe();
	if (difference)
		fprintf(stderr,
			"sroce: %s differs from rdma-core %u to %u in %s: use one of those releases, or a newer sroce\n",
			path, SROCE_LIB_OLDEST_RELEASE,
			SROCE_LIB_NEWEST_RELEASE, difference);
	return !difference;
}

void sroce_lib_register(sroce_lib_open_fn *open_context,
			sroce_lib_import_fn *import_context)
{
	if (!sroce_lib_identify())
		return;
	sroce_lib_driver.open_context = open_context;
	sroce_lib_driver.import_context = import_context;
	sroce_lib_registrar(sroce_lib_release)(&sroce_lib_driver);
}

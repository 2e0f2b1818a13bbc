/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What libibverbs wants to be told about a provider, and its private functions
 * for that. It is not included outside this folder.
 */
#ifndef SROCE_LIB_PLUGIN_H
#define SROCE_LIB_PLUGIN_H

#include "objects.h"

/* A list of these ends with a zeroed one. */
struct sroce_lib_match {
	void *cookie;
	uint64_t driver_id;
	uint16_t pci_ids[2];
	uint8_t method;
};

#define SROCE_LIB_MATCH_BY_DRIVER_ID 3

struct sroce_lib_driver {
	const char *name;
	uint32_t oldest_module_abi;
	uint32_t newest_module_abi;
	const struct sroce_lib_match *matches;
	void *unused0[2];
	struct verbs_context *(*open_context)(struct ibv_device *device,
					      int cmd_fd, void *private_data);
	struct verbs_context *(*import_context)(struct ibv_device *device,
						int cmd_fd);
	struct sroce_lib_device *(*alloc_device)(void *sysfs);
	void (*free_device)(struct sroce_lib_device *device);
};

typedef void sroce_lib_register_fn(const struct sroce_lib_driver *driver);

void *_verbs_init_and_alloc_context(struct ibv_device *device, int cmd_fd,
				    size_t size, void *offset_of_context,
				    uint32_t driver_id);
struct ibv_context *verbs_open_device(struct ibv_device *device,
				      void *private_data);
void verbs_uninit_context(struct verbs_context *context);
void verbs_set_ops(struct verbs_context *context, const void *slots);

#endif /* SROCE_LIB_PLUGIN_H */

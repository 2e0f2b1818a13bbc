/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* How the provider plugs into libibverbs, and makes its contexts. */
#ifndef SROCE_LIB_DRIVER_H
#define SROCE_LIB_DRIVER_H

#include "layout.h"

typedef struct verbs_context *sroce_lib_open_fn(struct ibv_device *device,
						int cmd_fd, void *private_data);
typedef struct verbs_context *sroce_lib_import_fn(struct ibv_device *device,
						  int cmd_fd);

/*
 * Offers the provider for sroce devices, unless the loaded library's private
 * ABI is unknown. ibv_open_device() then calls open_context, which owns cmd_fd,
 * and ibv_import_device() calls import_context.
 */
void sroce_lib_register(sroce_lib_open_fn *open_context,
			sroce_lib_import_fn *import_context);

/*
 * Takes over cmd_fd, and closes it on failure. The result has the loaded
 * library's layout, not that of our headers: only pass it on.
 */
struct verbs_context *sroce_lib_context_alloc(struct ibv_device *device,
					      int cmd_fd,
					      const struct sroce_verbs *verbs);
struct verbs_context *sroce_lib_context_of(struct ibv_context *ibv);
void sroce_lib_context_free(struct verbs_context *context);

#endif /* SROCE_LIB_DRIVER_H */

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Memory regions and windows. */
#ifndef SROCE_MEMORY_H
#define SROCE_MEMORY_H

#include "abi/objects.h"

struct ibv_mr *sroce_mr_register(struct ibv_pd *pd, void *addr, size_t length,
				 uint64_t iova, int access);
struct ibv_mr *sroce_mr_register_dmabuf(struct ibv_pd *pd, uint64_t offset,
					size_t length, uint64_t iova, int fd,
					int access);
int sroce_mr_reregister(struct sroce_lib_mr *mr, int flags, struct ibv_pd *pd,
			void *addr, size_t length, int access);
int sroce_mr_deregister(struct sroce_lib_mr *mr);
struct ibv_mr *sroce_mr_import(struct ibv_pd *pd, uint32_t handle);
void sroce_mr_unimport(struct ibv_mr *mr);

struct ibv_mw *sroce_mw_alloc(struct ibv_pd *pd, enum ibv_mw_type type);
int sroce_mw_dealloc(struct ibv_mw *mw);

#endif /* SROCE_MEMORY_H */

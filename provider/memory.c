// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory regions and windows. All their state is in the module. */

#include "abi/commands.h"
#include "memory.h"
#include "util.h"

struct ibv_mr *sroce_mr_register(struct ibv_pd *pd, void *addr, size_t length,
				 uint64_t iova, int access)
{
	struct sroce_lib_mr *mr = calloc(1, sizeof(*mr));
	struct ib_uverbs_reg_mr_resp resp = {};
	struct sroce_lib_reg_mr_cmd cmd = {};
	int err;

	if (!mr)
		return NULL;

	err = ibv_cmd_reg_mr(pd, addr, length, iova, access, mr, &cmd,
			     sizeof(cmd), &resp, sizeof(resp));
	if (err)
		return sroce_create_fail(mr, err);
	return &mr->ibv;
}

struct ibv_mr *sroce_mr_register_dmabuf(struct ibv_pd *pd, uint64_t offset,
					size_t length, uint64_t iova, int fd,
					int access)
{
	struct sroce_lib_mr *mr = calloc(1, sizeof(*mr));
	int err;

	if (!mr)
		return NULL;

	err = sroce_lib_reg_dmabuf_mr(pd, offset, length, iova, fd, access, mr);
	return err ? sroce_create_fail(mr, err) : &mr->ibv;
}

int sroce_mr_reregister(struct sroce_lib_mr *mr, int flags, struct ibv_pd *pd,
			void *addr, size_t length, int access)
{
	struct ib_uverbs_rereg_mr_resp resp = {};
	struct sroce_lib_rereg_mr_cmd cmd = {};

	return ibv_cmd_rereg_mr(mr, flags, addr, length, (uintptr_t)addr,
				access, pd, &cmd, sizeof(cmd), &resp,
				sizeof(resp));
}

int sroce_mr_deregister(struct sroce_lib_mr *mr)
{
	int err = ibv_cmd_dereg_mr(mr);

	if (!err)
		free(mr);
	return err;
}

struct ibv_mr *sroce_mr_import(struct ibv_pd *pd, uint32_t handle)
{
	struct sroce_lib_mr *mr = calloc(1, sizeof(*mr));
	int err;

	if (!mr)
		return NULL;

	err = ibv_cmd_query_mr(pd, mr, handle);
	return err ? sroce_create_fail(mr, err) : &mr->ibv;
}

void sroce_mr_unimport(struct ibv_mr *mr)
{
	free(container_of(mr, struct sroce_lib_mr, ibv));
}

struct ibv_mw *sroce_mw_alloc(struct ibv_pd *pd, enum ibv_mw_type type)
{
	struct ibv_mw *mw = calloc(1, sizeof(*mw));
	struct ib_uverbs_alloc_mw_resp resp = {};
	struct sroce_lib_alloc_mw_cmd cmd = {};
	int err;

	if (!mw)
		return NULL;

	err = ibv_cmd_alloc_mw(pd, type, mw, &cmd, sizeof(cmd), &resp,
			       sizeof(resp));
	return err ? sroce_create_fail(mw, err) : mw;
}

int sroce_mw_dealloc(struct ibv_mw *mw)
{
	int err = ibv_cmd_dealloc_mw(mw);

	if (!err)
		free(mw);
	return err;
}

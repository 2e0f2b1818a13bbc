// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The commands that have gained an argument, which we leave empty. Each is
 * declared in both forms, under the one symbol that the library has.
 */

#include "commands.h"
#include "release.h"

int get_context_39(struct verbs_context *context, void *cmd, size_t cmd_size,
		   void *resp, size_t resp_size) __asm__("ibv_cmd_get_context");
int get_context_57(struct verbs_context *context, void *cmd, size_t cmd_size,
		   void *fds, void *resp,
		   size_t resp_size) __asm__("ibv_cmd_get_context");

int sroce_lib_get_context(struct verbs_context *context,
			  struct sroce_lib_get_context_resp *resp)
{
	struct sroce_lib_get_context_cmd cmd = {};

	if (sroce_lib_release < 57)
		return get_context_39(context, &cmd, sizeof(cmd), resp,
				      sizeof(*resp));
	return get_context_57(context, &cmd, sizeof(cmd), NULL, resp,
			      sizeof(*resp));
}

int reg_dmabuf_39(struct ibv_pd *pd, uint64_t offset, size_t length,
		  uint64_t iova, int fd, int access,
		  struct sroce_lib_mr *mr) __asm__("ibv_cmd_reg_dmabuf_mr");
int reg_dmabuf_54(struct ibv_pd *pd, uint64_t offset, size_t length,
		  uint64_t iova, int fd, int access, struct sroce_lib_mr *mr,
		  void *driver_attrs) __asm__("ibv_cmd_reg_dmabuf_mr");

int sroce_lib_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length,
			    uint64_t iova, int fd, int access,
			    struct sroce_lib_mr *mr)
{
	if (sroce_lib_release < 54)
		return reg_dmabuf_39(pd, offset, length, iova, fd, access, mr);
	return reg_dmabuf_54(pd, offset, length, iova, fd, access, mr, NULL);
}

int create_cq_39(struct ibv_context *context,
		 const struct ibv_cq_init_attr_ex *init,
		 struct sroce_lib_cq *cq, void *cmd, size_t cmd_size,
		 void *resp, size_t resp_size,
		 uint32_t options) __asm__("ibv_cmd_create_cq_ex");
int create_cq_59(struct ibv_context *context,
		 const struct ibv_cq_init_attr_ex *init, void *buffer,
		 struct sroce_lib_cq *cq, void *cmd, size_t cmd_size,
		 void *resp, size_t resp_size,
		 uint32_t options) __asm__("ibv_cmd_create_cq_ex");

int sroce_lib_create_cq(struct ibv_context *context,
			const struct ibv_cq_init_attr_ex *init,
			struct sroce_lib_cq *cq,
			struct sroce_lib_ex_create_cq_resp *resp)
{
	struct sroce_lib_ex_create_cq_cmd cmd = {};

	if (sroce_lib_release < 59)
		return create_cq_39(context, init, cq, &cmd, sizeof(cmd), resp,
				    sizeof(*resp), 0);
	return create_cq_59(context, init, NULL, cq, &cmd, sizeof(cmd), resp,
			    sizeof(*resp), 0);
}

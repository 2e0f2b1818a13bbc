/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The private functions of libibverbs that send a command to the kernel, and
 * the buffers that they work in. Each returns 0 or a positive errno value.
 */
#ifndef SROCE_LIB_COMMANDS_H
#define SROCE_LIB_COMMANDS_H

#include <rdma/ib_user_verbs.h>

#include <sroce-abi.h>

#include "objects.h"

/* Defines room for a command of the kernel's. The library fills it in. */
#define SROCE_LIB_COMMAND(name)                  \
	struct sroce_lib_##name##_cmd {          \
		struct ib_uverbs_cmd_hdr header; \
		struct ib_uverbs_##name body;    \
	}

SROCE_LIB_COMMAND(get_context);
SROCE_LIB_COMMAND(query_port);
SROCE_LIB_COMMAND(alloc_pd);
SROCE_LIB_COMMAND(reg_mr);
SROCE_LIB_COMMAND(create_cq);
SROCE_LIB_COMMAND(create_qp);
SROCE_LIB_COMMAND(query_qp);
SROCE_LIB_COMMAND(modify_qp);

/*
 * Defines room for the RDMA core's response and, with no gap, the module's.
 * The core's structure ends in a flexible array, so it cannot be a member.
 */
#define SROCE_LIB_RESPONSE(name, module_type)                      \
	struct sroce_lib_##name##_resp {                           \
		char core[sizeof(struct ib_uverbs_##name##_resp)]; \
		module_type module;                                \
	}

SROCE_LIB_RESPONSE(get_context, struct sroce_alloc_ucontext_resp);
SROCE_LIB_RESPONSE(create_ah, struct sroce_create_ah_resp);
SROCE_LIB_RESPONSE(create_cq, struct sroce_create_cq_resp);
SROCE_LIB_RESPONSE(create_qp, struct sroce_create_qp_resp);

int ibv_cmd_get_context(struct verbs_context *context, void *cmd,
			size_t cmd_size, void *resp, size_t resp_size);
int ibv_cmd_query_device_any(struct ibv_context *context,
			     const struct ibv_query_device_ex_input *input,
			     struct ibv_device_attr_ex *attr, size_t attr_size,
			     void *resp, size_t *resp_size);
int ibv_cmd_query_port(struct ibv_context *context, uint8_t port,
		       struct ibv_port_attr *attr, void *cmd, size_t cmd_size);

int ibv_cmd_alloc_pd(struct ibv_context *context, struct ibv_pd *pd, void *cmd,
		     size_t cmd_size, void *resp, size_t resp_size);
int ibv_cmd_dealloc_pd(struct ibv_pd *pd);

int ibv_cmd_reg_mr(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
		   int access, struct sroce_lib_mr *mr, void *cmd,
		   size_t cmd_size, void *resp, size_t resp_size);
int ibv_cmd_dereg_mr(struct sroce_lib_mr *mr);

int ibv_cmd_create_ah(struct ibv_pd *pd, struct ibv_ah *ah,
		      struct ibv_ah_attr *attr, void *resp, size_t resp_size);
int ibv_cmd_destroy_ah(struct ibv_ah *ah);

int ibv_cmd_create_cq(struct ibv_context *context, int entries,
		      struct ibv_comp_channel *channel, int vector,
		      struct ibv_cq *cq, void *cmd, size_t cmd_size, void *resp,
		      size_t resp_size);
int ibv_cmd_destroy_cq(struct ibv_cq *cq);

/* Replaces init->cap with what the kernel granted. */
int ibv_cmd_create_qp(struct ibv_pd *pd, struct ibv_qp *qp,
		      struct ibv_qp_init_attr *init, void *cmd, size_t cmd_size,
		      void *resp, size_t resp_size);
int ibv_cmd_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
		     struct ibv_qp_init_attr *init, void *cmd, size_t cmd_size);
int ibv_cmd_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
		      void *cmd, size_t cmd_size);
int ibv_cmd_destroy_qp(struct ibv_qp *qp);
int ibv_cmd_post_send(struct ibv_qp *qp, struct ibv_send_wr *wr,
		      struct ibv_send_wr **bad_wr);

#endif /* SROCE_LIB_COMMANDS_H */

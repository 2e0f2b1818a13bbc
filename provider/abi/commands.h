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

/* Defines a buffer for a command of the kernel's. The library fills it in. */
#define SROCE_LIB_COMMAND(name)                  \
	struct sroce_lib_##name##_cmd {          \
		struct ib_uverbs_cmd_hdr header; \
		struct ib_uverbs_##name body;    \
	}

SROCE_LIB_COMMAND(get_context);
SROCE_LIB_COMMAND(query_port);
SROCE_LIB_COMMAND(alloc_pd);
SROCE_LIB_COMMAND(reg_mr);
SROCE_LIB_COMMAND(rereg_mr);
SROCE_LIB_COMMAND(alloc_mw);
SROCE_LIB_COMMAND(open_xrcd);
SROCE_LIB_COMMAND(resize_cq);
SROCE_LIB_COMMAND(create_xsrq);
SROCE_LIB_COMMAND(modify_srq);
SROCE_LIB_COMMAND(query_srq);
SROCE_LIB_COMMAND(open_qp);
SROCE_LIB_COMMAND(create_qp);
SROCE_LIB_COMMAND(query_qp);
SROCE_LIB_COMMAND(post_send);

/* The same for an extended command, which has a longer header. */
#define SROCE_LIB_EX_COMMAND(name)                     \
	struct sroce_lib_ex_##name##_cmd {             \
		struct ib_uverbs_cmd_hdr header;       \
		struct ib_uverbs_ex_cmd_hdr ex_header; \
		struct ib_uverbs_ex_##name body;       \
	}

SROCE_LIB_EX_COMMAND(create_cq);
SROCE_LIB_EX_COMMAND(modify_cq);
SROCE_LIB_EX_COMMAND(modify_qp);

/*
 * Defines a buffer for the RDMA core's response and, with no gap, the module's.
 * The core's structure ends in a flexible array, so it cannot be a member.
 */
#define SROCE_LIB_RESPONSE(name, module_type)                      \
	struct sroce_lib_##name##_resp {                           \
		char core[sizeof(struct ib_uverbs_##name##_resp)]; \
		module_type module;                                \
	}

SROCE_LIB_RESPONSE(get_context, struct sroce_alloc_ucontext_resp);
SROCE_LIB_RESPONSE(create_ah, struct sroce_create_ah_resp);
SROCE_LIB_RESPONSE(ex_create_cq, struct sroce_create_cq_resp);
SROCE_LIB_RESPONSE(resize_cq, struct sroce_resize_cq_resp);
SROCE_LIB_RESPONSE(create_srq, struct sroce_create_srq_resp);
SROCE_LIB_RESPONSE(create_qp, struct sroce_create_qp_resp);

/* These three are commands.c's, since releases differ in them. */
int sroce_lib_get_context(struct verbs_context *context,
			  struct sroce_lib_get_context_resp *resp);
int sroce_lib_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length,
			    uint64_t iova, int fd, int access,
			    struct sroce_lib_mr *mr);
int sroce_lib_create_cq(struct ibv_context *context,
			const struct ibv_cq_init_attr_ex *init,
			struct sroce_lib_cq *cq,
			struct sroce_lib_ex_create_cq_resp *resp);

int ibv_cmd_query_context(struct ibv_context *context, void *driver_attrs);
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
int ibv_cmd_rereg_mr(struct sroce_lib_mr *mr, uint32_t flags, void *addr,
		     size_t length, uint64_t iova, int access,
		     struct ibv_pd *pd, void *cmd, size_t cmd_size, void *resp,
		     size_t resp_size);
int ibv_cmd_advise_mr(struct ibv_pd *pd, enum ibv_advise_mr_advice advice,
		      uint32_t flags, struct ibv_sge *list, uint32_t count);
int ibv_cmd_query_mr(struct ibv_pd *pd, struct sroce_lib_mr *mr,
		     uint32_t handle);
int ibv_cmd_dereg_mr(struct sroce_lib_mr *mr);

int ibv_cmd_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type,
		     struct ibv_mw *mw, void *cmd, size_t cmd_size, void *resp,
		     size_t resp_size);
int ibv_cmd_dealloc_mw(struct ibv_mw *mw);

int ibv_cmd_open_xrcd(struct ibv_context *context, struct sroce_lib_xrcd *xrcd,
		      int xrcd_size, struct ibv_xrcd_init_attr *init, void *cmd,
		      size_t cmd_size, void *resp, size_t resp_size);
int ibv_cmd_close_xrcd(struct sroce_lib_xrcd *xrcd);

int ibv_cmd_create_ah(struct ibv_pd *pd, struct ibv_ah *ah,
		      struct ibv_ah_attr *attr, void *resp, size_t resp_size);
int ibv_cmd_destroy_ah(struct ibv_ah *ah);

int ibv_cmd_resize_cq(struct ibv_cq *cq, int entries, void *cmd,
		      size_t cmd_size, void *resp, size_t resp_size);
int ibv_cmd_modify_cq(struct ibv_cq *cq, struct ibv_modify_cq_attr *attr,
		      void *cmd, size_t cmd_size);
int ibv_cmd_destroy_cq(struct ibv_cq *cq);

/* Replaces init->attr with what the kernel granted. */
int ibv_cmd_create_srq_ex(struct ibv_context *context,
			  struct sroce_lib_srq *srq,
			  struct ibv_srq_init_attr_ex *init, void *cmd,
			  size_t cmd_size, void *resp, size_t resp_size);
int ibv_cmd_modify_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr, int mask,
		       void *cmd, size_t cmd_size);
int ibv_cmd_query_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr, void *cmd,
		      size_t cmd_size);
int ibv_cmd_destroy_srq(struct ibv_srq *srq);

/* Replaces init->cap with what the kernel granted. */
int ibv_cmd_create_qp_ex(struct ibv_context *context, struct sroce_lib_qp *qp,
			 struct ibv_qp_init_attr_ex *init, void *cmd,
			 size_t cmd_size, void *resp, size_t resp_size);
int ibv_cmd_open_qp(struct ibv_context *context, struct sroce_lib_qp *qp,
		    int qp_size, struct ibv_qp_open_attr *attr, void *cmd,
		    size_t cmd_size, void *resp, size_t resp_size);
int ibv_cmd_attach_mcast(struct ibv_qp *qp, const union ibv_gid *gid,
			 uint16_t lid);
int ibv_cmd_detach_mcast(struct ibv_qp *qp, const union ibv_gid *gid,
			 uint16_t lid);
int ibv_cmd_modify_qp_ex(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
			 void *cmd, size_t cmd_size, void *resp,
			 size_t resp_size);
int ibv_cmd_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
		     struct ibv_qp_init_attr *init, void *cmd, size_t cmd_size);
int ibv_cmd_destroy_qp(struct ibv_qp *qp);
int ibv_cmd_post_send(struct ibv_qp *qp, struct ibv_send_wr *wr,
		      struct ibv_send_wr **bad_wr);

#endif /* SROCE_LIB_COMMANDS_H */

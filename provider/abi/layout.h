/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Where the loaded libibverbs expects each operation. That is layout.c's secret;
 * the rest of the provider uses names.
 */
#ifndef SROCE_LIB_LAYOUT_H
#define SROCE_LIB_LAYOUT_H

#include "objects.h"

/* The library's table of operations is at most this many pointers. */
#define SROCE_LIB_SLOTS 256
/* Its context is at most this large, however old our headers are. */
#define SROCE_LIB_CONTEXT_SIZE 2048

/* A verb that is not here fails in the library, with EOPNOTSUPP. */
struct sroce_verbs {
	void (*free_context)(struct ibv_context *context);
	int (*query_device_ex)(struct ibv_context *context,
			       const struct ibv_query_device_ex_input *input,
			       struct ibv_device_attr_ex *attr, size_t size);
	int (*query_rt_values)(struct ibv_context *context,
			       struct ibv_values_ex *values);
	int (*query_port)(struct ibv_context *context, uint8_t port,
			  struct ibv_port_attr *attr);

	struct ibv_pd *(*alloc_pd)(struct ibv_context *context);
	int (*dealloc_pd)(struct ibv_pd *pd);
	struct ibv_pd *(*import_pd)(struct ibv_context *context,
				    uint32_t handle);
	void (*unimport_pd)(struct ibv_pd *pd);
	struct ibv_td *(*alloc_td)(struct ibv_context *context,
				   struct ibv_td_init_attr *init);
	int (*dealloc_td)(struct ibv_td *td);
	struct ibv_pd *(*alloc_parent_domain)(
		struct ibv_context *context,
		struct ibv_parent_domain_init_attr *init);

	struct ibv_mr *(*reg_mr)(struct ibv_pd *pd, void *addr, size_t length,
				 uint64_t iova, int access);
	struct ibv_mr *(*reg_dmabuf_mr)(struct ibv_pd *pd, uint64_t offset,
					size_t length, uint64_t iova, int fd,
					int access);
	int (*rereg_mr)(struct sroce_lib_mr *mr, int flags, struct ibv_pd *pd,
			void *addr, size_t length, int access);
	int (*advise_mr)(struct ibv_pd *pd, enum ibv_advise_mr_advice advice,
			 uint32_t flags, struct ibv_sge *list, uint32_t count);
	int (*dereg_mr)(struct sroce_lib_mr *mr);
	struct ibv_mr *(*import_mr)(struct ibv_pd *pd, uint32_t handle);
	void (*unimport_mr)(struct ibv_mr *mr);
	struct ibv_mw *(*alloc_mw)(struct ibv_pd *pd, enum ibv_mw_type type);
	int (*bind_mw)(struct ibv_qp *qp, struct ibv_mw *mw,
		       struct ibv_mw_bind *bind);
	int (*dealloc_mw)(struct ibv_mw *mw);

	struct ibv_ah *(*create_ah)(struct ibv_pd *pd,
				    struct ibv_ah_attr *attr);
	int (*destroy_ah)(struct ibv_ah *ah);

	struct ibv_cq *(*create_cq)(struct ibv_context *context, int entries,
				    struct ibv_comp_channel *channel,
				    int vector);
	struct ibv_cq_ex *(*create_cq_ex)(struct ibv_context *context,
					  struct ibv_cq_init_attr_ex *init);
	int (*resize_cq)(struct ibv_cq *cq, int entries);
	int (*modify_cq)(struct ibv_cq *cq, struct ibv_modify_cq_attr *attr);
	int (*destroy_cq)(struct ibv_cq *cq);
	int (*poll_cq)(struct ibv_cq *cq, int capacity, struct ibv_wc *wc);
	int (*req_notify_cq)(struct ibv_cq *cq, int solicited_only);

	struct ibv_xrcd *(*open_xrcd)(struct ibv_context *context,
				      struct ibv_xrcd_init_attr *init);
	int (*close_xrcd)(struct ibv_xrcd *xrcd);
	struct ibv_srq *(*create_srq)(struct ibv_pd *pd,
				      struct ibv_srq_init_attr *init);
	struct ibv_srq *(*create_srq_ex)(struct ibv_context *context,
					 struct ibv_srq_init_attr_ex *init);
	int (*get_srq_num)(struct ibv_srq *srq, uint32_t *number);
	int (*modify_srq)(struct ibv_srq *srq, struct ibv_srq_attr *attr,
			  int mask);
	int (*query_srq)(struct ibv_srq *srq, struct ibv_srq_attr *attr);
	int (*destroy_srq)(struct ibv_srq *srq);
	int (*post_srq_recv)(struct ibv_srq *srq, struct ibv_recv_wr *wr,
			     struct ibv_recv_wr **bad_wr);

	struct ibv_qp *(*create_qp_ex)(struct ibv_context *context,
				       struct ibv_qp_init_attr_ex *init);
	struct ibv_qp *(*open_qp)(struct ibv_context *context,
				  struct ibv_qp_open_attr *attr);
	int (*attach_mcast)(struct ibv_qp *qp, const union ibv_gid *gid,
			    uint16_t lid);
	int (*detach_mcast)(struct ibv_qp *qp, const union ibv_gid *gid,
			    uint16_t lid);
	int (*modify_qp_rate_limit)(struct ibv_qp *qp,
				    struct ibv_qp_rate_limit_attr *attr);
	struct ibv_qp *(*create_qp)(struct ibv_pd *pd,
				    struct ibv_qp_init_attr *init);
	int (*query_qp)(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
			struct ibv_qp_init_attr *init);
	int (*query_qp_data_in_order)(struct ibv_qp *qp, enum ibv_wr_opcode op,
				      uint32_t flags);
	int (*modify_qp)(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask);
	int (*destroy_qp)(struct ibv_qp *qp);
	int (*post_send)(struct ibv_qp *qp, struct ibv_send_wr *wr,
			 struct ibv_send_wr **bad_wr);
	int (*post_recv)(struct ibv_qp *qp, struct ibv_recv_wr *wr,
			 struct ibv_recv_wr **bad_wr);
};

/* Adds the verbs that are set, and leaves the others as they are. */
void sroce_lib_context_set_verbs(struct verbs_context *context,
				 const struct sroce_verbs *verbs);

/* The public part of a context that the library has just initialised. */
struct ibv_context *sroce_lib_context_public(struct verbs_context *context);

/* The bits of enum ibv_qp_create_send_ops_flags that have no function here. */
uint64_t sroce_lib_missing_send_ops(void);
/* Says that the QP has the ibv_wr_*() functions, and sets the newer ones. */
void sroce_lib_qp_extend(struct sroce_lib_qp *qp,
			 sroce_lib_atomic_write_fn *atomic_write,
			 sroce_lib_flush_fn *flush);

#endif /* SROCE_LIB_LAYOUT_H */

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The objects that a provider allocates and libibverbs fills in. Behind the
 * public structure the library expects private fields: only it uses them, but
 * they must be there, and start as zero.
 */
#ifndef SROCE_LIB_OBJECTS_H
#define SROCE_LIB_OBJECTS_H

#include <infiniband/verbs.h>

struct sroce_lib_device {
	struct ibv_device ibv;
	const void *driver;
	int references;
	void *list[2];
	void *sysfs;
	uint64_t kernel_features;
};

struct sroce_lib_mr {
	struct ibv_mr ibv;
	int kind;
	int access;
};

struct sroce_lib_cq {
	union {
		struct ibv_cq ibv;
		struct ibv_cq_ex ibv_ex;
	};
};

struct sroce_lib_xrcd {
	struct ibv_xrcd ibv;
	uint32_t extensions;
	uint32_t handle;
};

struct sroce_lib_srq {
	struct ibv_srq ibv;
	enum ibv_srq_type type;
	struct sroce_lib_xrcd *xrcd;
	struct ibv_cq *cq;
	uint32_t number;
};

struct sroce_lib_qp_private {
	uint32_t extensions; /* ibv_qp_to_qp_ex() reads this on any QP */
	void *xrcd;
};

typedef void sroce_lib_atomic_write_fn(struct ibv_qp_ex *qp, uint32_t rkey,
				       uint64_t addr, const void *bytes);
typedef void sroce_lib_flush_fn(struct ibv_qp_ex *qp, uint32_t rkey,
				uint64_t addr, size_t length, uint8_t type,
				uint8_t level);

struct sroce_lib_qp {
	union {
		struct ibv_qp ibv;
		struct ibv_qp_ex ibv_ex;
		/* Releases 44 and 45 added functions, which our headers may lack. */
		struct {
			char shared[offsetof(struct ibv_qp_ex, wr_abort) +
				    sizeof(void *)];
			union {
				struct sroce_lib_qp_private until_43;
				struct {
					sroce_lib_atomic_write_fn
						*wr_atomic_write;
					struct sroce_lib_qp_private own;
				} in_44;
				struct {
					sroce_lib_atomic_write_fn
						*wr_atomic_write;
					sroce_lib_flush_fn *wr_flush;
					struct sroce_lib_qp_private own;
				} since_45;
			};
		};
	};
};

#endif /* SROCE_LIB_OBJECTS_H */

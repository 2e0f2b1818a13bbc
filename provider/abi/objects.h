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

/* In a QP's extensions: it has the ibv_wr_*() functions. */
#define SROCE_LIB_QP_EX 0x2

struct sroce_lib_qp {
	union {
		struct ibv_qp ibv;
		struct ibv_qp_ex ibv_ex;
	};
	uint32_t extensions; /* ibv_qp_to_qp_ex() reads this on any QP */
	void *xrcd;
};

#endif /* SROCE_LIB_OBJECTS_H */

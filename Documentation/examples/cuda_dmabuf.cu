// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * RDMA into GPU memory. It exports a CUDA allocation as a dma-buf, registers
 * that, WRITEs to it through a QP that is connected to itself, and has a CUDA
 * kernel check the result. A remote peer would use the same address and rkey.
 *
 * It needs NVIDIA's open kernel modules, and a GPU with GPUDirect RDMA.
 */

#include <err.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <cuda.h>
#include <infiniband/verbs.h>

#define BYTES (2 << 20)
#define WORDS (BYTES / sizeof(uint32_t))
#define THREADS 256
#define ACCESS (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE)

/* CUDA's and the verbs' calls return 0, or an error number of their own. */
#define must(call)                                                 \
	do {                                                       \
		int error = (call);                                \
		if (error)                                         \
			errx(1, "%s: error %d", #call, error); \
	} while (0)

template <typename T> static T *made(T *object, const char *what)
{
	if (!object)
		err(1, "cannot %s", what);
	return object;
}

static __host__ __device__ uint32_t pattern(uint32_t index)
{
	return (index + 1) * 2654435761U;
}

static __device__ unsigned int wrong_words;

static __global__ void verify(const uint32_t *words)
{
	uint32_t index = blockIdx.x * blockDim.x + threadIdx.x;

	if (words[index] != pattern(index))
		atomicAdd(&wrong_words, 1);
}

static struct ibv_pd *open_link(const char *name)
{
	struct ibv_device **device = ibv_get_device_list(NULL);

	while (device && *device && strcmp(ibv_get_device_name(*device), name))
		device++;
	if (!device || !*device)
		errx(1, "no RDMA device %s", name);
	return made(ibv_alloc_pd(made(ibv_open_device(*device), "open it")),
		    "allocate a PD");
}

static struct ibv_mr *register_gpu_memory(struct ibv_pd *pd, void *words)
{
	CUdeviceptr address = (CUdeviceptr)words;
	struct ibv_mr *mr;
	int fd;

	must(cuMemGetHandleForAddressRange(
		&fd, address, BYTES, CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD, 0));
	mr = made(ibv_reg_dmabuf_mr(pd, 0, BYTES, address, fd, ACCESS),
		  "register the dma-buf");
	close(fd); /* The region has its own reference. */
	return mr;
}

static struct ibv_qp *create_qp(struct ibv_pd *pd)
{
	struct ibv_qp_init_attr init = {};

	init.send_cq = made(ibv_create_cq(pd->context, 1, NULL, NULL, 0),
			    "create a CQ");
	init.recv_cq = init.send_cq;
	init.cap.max_send_wr = 1;
	init.cap.max_send_sge = 1;
	init.qp_type = IBV_QPT_RC;
	init.sq_sig_all = 1;
	return made(ibv_create_qp(pd, &init), "create a QP");
}

static void connect_to_itself(struct ibv_qp *qp, int gid_index)
{
	struct ibv_qp_attr attr = {};

	attr.qp_state = IBV_QPS_INIT;
	attr.port_num = 1;
	attr.qp_access_flags = ACCESS;
	must(ibv_modify_qp(qp, &attr,
			   IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
				   IBV_QP_ACCESS_FLAGS));

	attr.qp_state = IBV_QPS_RTR;
	attr.path_mtu = IBV_MTU_1024;
	attr.dest_qp_num = qp->qp_num;
	attr.ah_attr.is_global = 1;
	attr.ah_attr.port_num = 1;
	attr.ah_attr.grh.sgid_index = gid_index;
	attr.ah_attr.grh.hop_limit = 64;
	must(ibv_query_gid(qp->context, 1, gid_index, &attr.ah_attr.grh.dgid));
	must(ibv_modify_qp(qp, &attr,
			   IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU |
				   IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				   IBV_QP_MAX_DEST_RD_ATOMIC |
				   IBV_QP_MIN_RNR_TIMER));

	attr.qp_state = IBV_QPS_RTS;
	attr.timeout = 18;
	attr.retry_cnt = 7;
	must(ibv_modify_qp(qp, &attr,
			   IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT |
				   IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
				   IBV_QP_MAX_QP_RD_ATOMIC));
}

static void write_pattern(struct ibv_qp *qp, void *address, uint32_t rkey)
{
	static uint32_t source[WORDS];
	struct ibv_mr *mr =
		made(ibv_reg_mr(qp->pd, source, BYTES, 0), "register RAM");
	struct ibv_sge sge = { (uintptr_t)source, BYTES, mr->lkey };
	struct ibv_send_wr wr = {}, *bad;
	struct ibv_wc wc;
	int polled;

	for (uint32_t index = 0; index < WORDS; index++)
		source[index] = pattern(index);
	wr.opcode = IBV_WR_RDMA_WRITE;
	wr.sg_list = &sge;
	wr.num_sge = 1;
	wr.wr.rdma.remote_addr = (uintptr_t)address;
	wr.wr.rdma.rkey = rkey;
	must(ibv_post_send(qp, &wr, &bad));
	do
		polled = ibv_poll_cq(qp->send_cq, 1, &wc);
	while (!polled);
	if (polled < 0)
		errx(1, "cannot poll the CQ");
	if (wc.status)
		errx(1, "the WRITE failed: %s", ibv_wc_status_str(wc.status));
	must(ibv_dereg_mr(mr));
}

int main(int argc, char **argv)
{
	unsigned int wrong;
	struct ibv_qp *qp;
	struct ibv_mr *mr;
	uint32_t *words;

	if (argc != 3)
		errx(2, "usage: cuda-dmabuf RDMA-DEVICE GID-INDEX");
	qp = create_qp(open_link(argv[1]));
	connect_to_itself(qp, atoi(argv[2]));
	must(cudaMalloc(&words, BYTES));
	mr = register_gpu_memory(qp->pd, words);
	write_pattern(qp, words, mr->rkey);

	/* A kernel that starts after the completion sees all of the WRITE. */
	verify<<<WORDS / THREADS, THREADS>>>(words);
	must(cudaGetLastError());
	must(cudaMemcpyFromSymbol(&wrong, wrong_words, sizeof(wrong)));
	printf("%u of %zu words are wrong in GPU memory\n", wrong, WORDS);

	must(ibv_dereg_mr(mr));
	must(cudaFree(words));
	return wrong != 0;
}

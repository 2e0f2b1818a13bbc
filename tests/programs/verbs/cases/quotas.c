// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * An unprivileged user gets an error at each of its limits, and carries on.
 * The cgroup must exist, with the memory and rdma controllers.
 */

#include <unistd.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "harness.h"

#define CGROUP "/sys/fs/cgroup/verbs/"
#define OBJECTS 16
#define TABLE_SPAN (2 * MIB)
#define TABLES 256

static void join_cgroup(const char *limit, const char *value)
{
	file_write(limit, value);
	file_write(CGROUP "cgroup.procs", "0");
}

/* The library's commands go on working, but no capability is left. */
static void become_nobody(void)
{
	check_equal(seteuid(NOBODY), 0);
}

static void locked_memory(void)
{
	struct rlimit limit = { .rlim_max = RLIM_INFINITY };
	struct ibv_mr *mr;
	void *more = memory_map(2 * PAGE);

	pair_connect();
	limit.rlim_cur = 2 * setup.memory_size + PAGE;
	check_equal(setrlimit(RLIMIT_MEMLOCK, &limit), 0);
	become_nobody();
	check_refused(ibv_reg_mr(client.pd, more, PAGE + 1, 0), ENOMEM);
	mr = check_made(ibv_reg_mr(client.pd, more, PAGE, 0));
	/* The limit is the process's, on all devices together. */
	check_refused(ibv_reg_mr(server.pd, more, 1, 0), ENOMEM);
	check(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, more,
			   2 * PAGE, 0),
	      "the region grew");
	check_equal(errno, ENOMEM);
	check_equal(ibv_dereg_mr(mr), 0);
	transfer_run(IBV_WR_SEND, 3000);
}

static void rdma_cgroup(void)
{
	struct ibv_qp_init_attr qp = { .qp_type = IBV_QPT_RC };
	struct ibv_ah_attr path = host_path(&client, server.gid);
	struct ibv_pd *pd, *last = NULL;
	char limits[128];
	int made = 0;

	pair_connect();
	snprintf(limits, sizeof(limits), "%s hca_handle=0 hca_object=%d",
		 ibv_get_device_name(client.device), OBJECTS);
	join_cgroup(CGROUP "rdma.max", limits);
	check(!ibv_open_device(client.device), "the device was opened");
	become_nobody();
	for (; made <= OBJECTS && (pd = ibv_alloc_pd(client.context)); made++)
		last = pd;
	check_equal(made, OBJECTS);

	qp.send_cq = client.send_cq;
	qp.recv_cq = client.recv_cq;
	check_refused(ibv_create_qp(last, &qp), EAGAIN);
	check_refused(ibv_create_cq(client.context, 1, NULL, NULL, 0), EAGAIN);
	check_refused(srq_try_create(last, 1, 1), EAGAIN);
	check_refused(ibv_reg_mr(last, client.memory.bytes, 1, 0), EAGAIN);
	check_refused(ibv_alloc_mw(last, IBV_MW_TYPE_2), EAGAIN);
	check_refused(ibv_create_ah(last, &path), EAGAIN);
	check_equal(ibv_dealloc_pd(last), 0);
	check_made(ibv_alloc_pd(client.context));
	transfer_run(IBV_WR_SEND, 3000);
}

/* Each of these asks for more than the limit, and must not get us killed. */
static void memory_cgroup(void)
{
	const struct ibv_device_attr *most = &server.limits;
	struct ibv_srq_attr larger = { .max_wr = most->max_srq_wr };
	struct ibv_qp_init_attr qp = { .qp_type = IBV_QPT_RC };

	server.srq = check_made(srq_try_create(server.pd, 1, most->max_sge));
	pair_connect();
	qp.send_cq = server.send_cq;
	qp.recv_cq = server.recv_cq;
	join_cgroup(CGROUP "memory.max", "4M");
	become_nobody();

	/* What a failure took is free at once, for the mapping after it. */
	for (int i = 0; i < 8; i++) {
		check_refused(ibv_create_cq(server.context, 128 * KIB, NULL,
					    NULL, 0),
			      ENOMEM);
		munmap(memset(memory_map(MIB), 1, MIB), MIB);
	}
	check_equal(ibv_resize_cq(server.recv_cq, 128 * KIB), ENOMEM);
	check_refused(srq_try_create(server.pd, larger.max_wr, most->max_sge),
		      ENOMEM);
	check_equal(ibv_modify_srq(server.srq, &larger, IBV_SRQ_MAX_WR),
		    ENOMEM);
	/* The ring fits, but not the module's copy beside it. */
	qp.cap = (struct ibv_qp_cap){ 4 * KIB, 1, most->max_sge, 1, 0 };
	check_refused(ibv_create_qp(server.pd, &qp), ENOMEM);
	/* An on-demand region takes memory only for the pages that it uses. */
	if (host_pages_on_demand(&server))
		check_equal(ibv_dereg_mr(check_made(ibv_reg_mr(
				    server.pd, server.memory.bytes, 4ULL * GIB,
				    IBV_ACCESS_ON_DEMAND))),
			    0);
	transfer_run(IBV_WR_SEND, 3000);
}

static void connect_to_count_paging(void)
{
	if (!host_pages_on_demand(&server))
		skip("this kernel has no on-demand paging");
	pair_connect();
	join_cgroup(CGROUP "memory.max", "max");
}

/* A worker makes them, on behalf of a peer that reads absent pages. */
static void page_tables_are_charged(void)
{
	size_t size = (size_t)TABLES * TABLE_SPAN;
	struct transfer t;
	struct ibv_mr *mr;
	long long before;

	connect_to_count_paging();
	mr = check_made(
		ibv_reg_mr(server.pd, memory_map(size), size,
			   IBV_ACCESS_ON_DEMAND | IBV_ACCESS_REMOTE_READ));
	transfer_init(&t, IBV_WR_RDMA_READ, 1);
	before = file_number(CGROUP "memory.current", "");
	for (size_t at = 0; at < size; at += TABLE_SPAN) {
		t.remote[0] = (struct ibv_sge){ (uintptr_t)mr->addr + at, 1,
						mr->rkey };
		transfer_post(&t);
		transfer_await_send(&t);
	}
	*memory_model(t.local[0].addr) = 0;
	/* Each CPU is charged some pages ahead. */
	check(file_number(CGROUP "memory.current", "") - before >=
		      TABLES / 2 * PAGE,
	      "the tables were not charged");
	check_equal(ibv_dereg_mr(mr), 0);
}

static long long charged_besides_page_tables(void)
{
	return file_number(CGROUP "memory.current", "") -
	       file_number("/proc/self/status", "VmPTE:") * KIB;
}

/*
 * Reading maps the page of zeroes, so the module's pointers are all the cost.
 * They come in nodes of 64, so one page in 64 costs as much as all would.
 */
static void mirror_is_charged(void)
{
	struct ibv_sge page = { (uintptr_t)memory_map(GIB), PAGE, 0 };
	struct ibv_mr *mr;
	long long before;

	connect_to_count_paging();
	mr = check_made(
		ibv_reg_mr(server.pd, NULL, SIZE_MAX, IBV_ACCESS_ON_DEMAND));
	page.lkey = mr->lkey;
	before = charged_besides_page_tables();
	for (size_t i = 0; i < GIB / PAGE / 64; i++, page.addr += 64 * PAGE)
		check_equal(ibv_advise_mr(server.pd,
					  IBV_ADVISE_MR_ADVICE_PREFETCH,
					  IBV_ADVISE_MR_FLAG_FLUSH, &page, 1),
			    0);
	check(charged_besides_page_tables() - before >=
		      GIB / PAGE * (long long)sizeof(void *) / 2,
	      "the pointers were not charged");
	check_equal(ibv_dereg_mr(mr), 0);
}

/* The new ring could not be mapped, so the old one has to stay. */
static void address_space(void)
{
	struct ibv_srq_attr larger = { .max_wr = server.limits.max_srq_wr };
	struct rlimit limit = { .rlim_max = RLIM_INFINITY };

	server.srq = check_made(srq_try_create(server.pd, 1, 1));
	pair_connect();
	limit.rlim_cur = file_number("/proc/self/status", "VmSize:") * KIB +
			 larger.max_wr * sizeof(struct ibv_sge);
	check_equal(setrlimit(RLIMIT_AS, &limit), 0);
	check_equal(ibv_resize_cq(server.recv_cq, larger.max_wr), ENOMEM);
	check_equal(ibv_modify_srq(server.srq, &larger, IBV_SRQ_MAX_WR),
		    ENOMEM);
	transfer_run(IBV_WR_SEND, 3000);
}

const struct test_case quotas_cases[] = {
	CASE(locked_memory),
	CASE(rdma_cgroup),
	CASE(memory_cgroup),
	CASE(page_tables_are_charged),
	CASE(mirror_is_charged),
	CASE(address_space),
	{},
};

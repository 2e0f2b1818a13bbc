// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Parent domains and thread domains. */

#include <pthread.h>
#include <time.h>

#include "harness.h"

static struct ibv_td *td_alloc(const struct host *host)
{
	struct ibv_td_init_attr attr = {};

	return check_made(ibv_alloc_td(host->context, &attr));
}

static struct ibv_pd *parent_alloc(struct ibv_pd *pd, struct ibv_td *td)
{
	struct ibv_parent_domain_init_attr attr = { .pd = pd, .td = td };

	return check_made(ibv_alloc_parent_domain(pd->context, &attr));
}

/* What the hosts make from now on is in a parent domain. */
static void enter_domains(bool thread_domain)
{
	client.pd = parent_alloc(client.pd,
				 thread_domain ? td_alloc(&client) : NULL);
	server.pd = parent_alloc(server.pd,
				 thread_domain ? td_alloc(&server) : NULL);
	setup.cqs_in_domain = true;
}

static void traffic(int type)
{
	enter_domains(true);
	setup.type = type;
	setup.wr_api = type == IBV_QPT_RC;
	if (type == IBV_QPT_UD)
		server.srq = check_made(srq_try_create(server.pd, 8, 1));
	pair_connect();
	transfer_run(IBV_WR_SEND_WITH_IMM, 1000);
	if (type != IBV_QPT_UD)
		transfer_run_each_opcode(3000);
}

/* A key works on a parent domain's QP if it would on the inner PD's. */
static void protects_like_its_pd(void)
{
	struct ibv_pd *other = check_made(ibv_alloc_pd(server.context));
	struct transfer t;
	struct ibv_mr *mr;

	memory_create(&server, setup.memory_size);
	enter_domains(false);
	pair_connect();
	transfer_run_each_opcode(100);

	transfer_init(&t, IBV_WR_RDMA_WRITE, 100);
	mr = memory_register(parent_alloc(other, NULL), t.remote, FULL_ACCESS);
	t.remote[0].lkey = mr->rkey;
	transfer_refused(&t, IBV_WC_REM_ACCESS_ERR);
	check_equal(ibv_dereg_mr(mr), 0);
}

static void *poll_once(void *cq)
{
	struct ibv_wc wc;

	check_equal(ibv_poll_cq(cq, 1, &wc), 0);
	return NULL;
}

/* Between ibv_start_poll() and ibv_end_poll(), a CQ that has a lock holds it. */
static void locking(int thread_domain)
{
	struct ibv_poll_cq_attr attr = {};
	struct timespec deadline;
	struct ibv_cq_ex *cq;
	struct transfer t;
	pthread_t thread;

	enter_domains(thread_domain);
	pair_connect();
	transfer_init(&t, IBV_WR_SEND, 0);
	transfer_post(&t);
	transfer_await_send(&t);

	cq = (struct ibv_cq_ex *)server.recv_cq;
	check_equal(ibv_start_poll(cq, &attr), 0);
	check_equal(pthread_create(&thread, NULL, poll_once, cq), 0);
	let_stragglers_arrive();
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += thread_domain ? options.patience : 0;
	check_equal(pthread_timedjoin_np(thread, NULL, &deadline),
		    thread_domain ? 0 : ETIMEDOUT);
	ibv_end_poll(cq);
	if (!thread_domain)
		check_equal(pthread_join(thread, NULL), 0);
}

static void busy_while_used(void)
{
	struct ibv_pd *pd = check_made(ibv_alloc_pd(client.context));
	struct ibv_td *td = td_alloc(&client);
	struct ibv_pd *parent = parent_alloc(pd, td);
	struct ibv_cq_init_attr_ex cq_attr = {
		.cqe = 1,
		.comp_mask = IBV_CQ_INIT_ATTR_MASK_PD,
		.parent_domain = parent,
	};
	struct ibv_qp_init_attr qp_attr = { .qp_type = IBV_QPT_RC };
	struct ibv_srq *srq;
	struct ibv_cq *cq;
	struct ibv_qp *qp;

	check_equal(ibv_dealloc_pd(pd), EBUSY);
	check_equal(ibv_dealloc_td(td), EBUSY);

	cq = check_made(ibv_create_cq_ex(client.context, &cq_attr));
	check_equal(ibv_dealloc_pd(parent), EBUSY);
	check_equal(ibv_destroy_cq(cq), 0);

	srq = check_made(srq_try_create(parent, 1, 1));
	check_equal(ibv_dealloc_pd(parent), EBUSY);
	check_equal(ibv_destroy_srq(srq), 0);

	cq = check_made(ibv_create_cq(client.context, 1, NULL, NULL, 0));
	qp_attr.send_cq = cq;
	qp_attr.recv_cq = cq;
	qp = check_made(ibv_create_qp(parent, &qp_attr));
	check_equal(ibv_dealloc_pd(parent), EBUSY);
	check_equal(ibv_destroy_qp(qp), 0);
	check_equal(ibv_destroy_cq(cq), 0);

	check_equal(ibv_dealloc_pd(parent), 0);
	check_equal(ibv_dealloc_td(td), 0);
	/* The module still has it, or this would fail. */
	check_equal(ibv_dealloc_pd(pd), 0);
}

static void bad_attributes(void)
{
	struct ibv_parent_domain_init_attr parent = {};
	struct ibv_td_init_attr td = { .comp_mask = 1 };
	struct ibv_cq_init_attr_ex cq = {
		.cqe = 1,
		.comp_mask = IBV_CQ_INIT_ATTR_MASK_PD,
	};

	check_refused(ibv_alloc_td(client.context, &td), EINVAL);

	check_refused(ibv_alloc_parent_domain(client.context, &parent), EINVAL);
	parent.pd = server.pd;
	check_refused(ibv_alloc_parent_domain(client.context, &parent), EINVAL);
	parent.pd = client.pd;
	parent.td = td_alloc(&server);
	check_refused(ibv_alloc_parent_domain(client.context, &parent), EINVAL);
	parent.td = NULL;
	parent.comp_mask = 1 << 20;
	check_refused(ibv_alloc_parent_domain(client.context, &parent),
		      EOPNOTSUPP);

	check_refused(ibv_create_cq_ex(client.context, &cq), EINVAL);
	cq.parent_domain = client.pd;
	check_refused(ibv_create_cq_ex(client.context, &cq), EINVAL);
}

const struct test_case domains_cases[] = {
	CASE_WITH("rc", traffic, IBV_QPT_RC),
	CASE_WITH("ud_with_srq", traffic, IBV_QPT_UD),
	CASE_WITH("xrc", traffic, IBV_QPT_XRC_SEND),
	CASE(protects_like_its_pd),
	CASE_WITH("parent_domain_locks", locking, false),
	CASE_WITH("thread_domain_does_not", locking, true),
	CASE(busy_while_used),
	CASE(bad_attributes),
	{},
};

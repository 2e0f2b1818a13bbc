// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The flush operation: to global visibility, and never to persistence. */

#include "harness.h"

enum variant {
	RANGE,
	WHOLE_MR,
	PERSISTENT,
	MISSING_RIGHT,
	PAST_END,
};

#if HAVE_FLUSH
/* The kernel's capability, which libibverbs passes on without a name. */
#define BIT_FLUSH_GLOBAL (1ULL << 38)

static bool offers_flush(void)
{
	struct ibv_device_attr_ex attr;

	check_equal(ibv_query_device_ex(server.context, NULL, &attr), 0);
	return attr.device_cap_flags_ex & BIT_FLUSH_GLOBAL;
}

static void flush(int variant)
{
	struct ibv_qp_ex *qp;
	struct transfer t;
	struct ibv_mr *mr;
	struct ibv_wc wc;

	if (!offers_flush())
		skip("the RDMA core of this kernel lacks the operation");
	setup.wr_api = true;
	setup.access |= IBV_ACCESS_FLUSH_GLOBAL | IBV_ACCESS_FLUSH_PERSISTENT;
	pair_connect();
	transfer_init(&t, IBV_WR_RDMA_WRITE, 5000);
	mr = memory_register(server.pd, t.remote,
			     FULL_ACCESS | (variant == MISSING_RIGHT ?
						    0 :
						    IBV_ACCESS_FLUSH_GLOBAL));
	t.remote[0].lkey = mr->rkey;
	t.send.send_flags = 0;
	transfer_post(&t);
	transfer_model(&t);

	qp = ibv_qp_to_qp_ex(client.qp);
	ibv_wr_start(qp);
	qp->wr_id = 1;
	qp->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_flush(qp, mr->rkey, t.remote[0].addr,
		     t.length + (variant == PAST_END),
		     variant == PERSISTENT ? IBV_FLUSH_PERSISTENT :
					     IBV_FLUSH_GLOBAL,
		     variant == WHOLE_MR ? IBV_FLUSH_MR : IBV_FLUSH_RANGE);
	check_equal(ibv_wr_complete(qp), 0);
	wc = completion_expect(client.send_cq, 1,
			       variant < PERSISTENT ? IBV_WC_SUCCESS :
						      IBV_WC_REM_ACCESS_ERR);
	memory_check();
	if (variant < PERSISTENT) {
		check_equal(wc.opcode, IBV_WC_FLUSH);
		/* It takes one PSN, however long its range. */
		transfer_run_each_opcode(100);
	}
	check_equal(ibv_dereg_mr(mr), 0);
}
#else
static void flush(int variant)
{
	(void)variant;
	skip("this needs rdma-core 45");
}
#endif

const struct test_case flush_cases[] = {
	CASE_WITH("range", flush, RANGE),
	CASE_WITH("whole_mr", flush, WHOLE_MR),
	CASE_WITH("persistent", flush, PERSISTENT),
	CASE_WITH("missing_right", flush, MISSING_RIGHT),
	CASE_WITH("past_end", flush, PAST_END),
	{},
};

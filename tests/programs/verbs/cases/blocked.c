// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* For a path on which nothing gets from the client to the server. */

#include "harness.h"

static void nothing_arrives(int type)
{
	struct transfer t;

	setup.type = type;
	setup.ack_timeout = 10;
	setup.retry_count = 1;
	pair_connect();
	transfer_init(&t, IBV_WR_SEND, type == IBV_QPT_UD ? 1000 : 20 * KIB);
	transfer_post(&t);
	transfer_send_ends(&t, type == IBV_QPT_RC ? IBV_WC_RETRY_EXC_ERR :
						    IBV_WC_SUCCESS);
	completion_expect_none(server.recv_cq);
}

const struct test_case blocked_cases[] = {
	CASE_WITH("rc", nothing_arrives, IBV_QPT_RC),
	CASE_WITH("ud", nothing_arrives, IBV_QPT_UD),
	{},
};

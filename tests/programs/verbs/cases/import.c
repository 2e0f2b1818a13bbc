// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Importing a context, with its PDs and MRs. */

#include <unistd.h>
#include <sys/wait.h>

#include "harness.h"

/* The host goes on with imported objects. Returns it as it was. */
static struct host import(struct host *host)
{
	const struct ibv_mr *mr = host->memory.mr;
	struct host owner = *host;

	host->context =
		check_made(ibv_import_device(dup(owner.context->cmd_fd)));
	host->pd = check_made(ibv_import_pd(host->context, owner.pd->handle));
	host->memory.mr = check_made(ibv_import_mr(host->pd, mr->handle));
	host->channel = check_made(ibv_create_comp_channel(host->context));

	check_equal(host->context->num_comp_vectors,
		    owner.context->num_comp_vectors);
	check_equal(host->memory.mr->lkey, mr->lkey);
	check_equal(host->memory.mr->rkey, mr->rkey);
	check_equal(host->memory.mr->length, mr->length);
	return owner;
}

static void unimport(struct host *host, const struct host *owner)
{
	qp_destroy(host);
	check_equal(ibv_destroy_comp_channel(host->channel), 0);
	ibv_unimport_mr(host->memory.mr);
	ibv_unimport_pd(host->pd);
	check_equal(ibv_close_device(host->context), 0);
	*host = *owner;
}

static void create_memory(void)
{
	memory_create(&client, setup.memory_size);
	memory_create(&server, setup.memory_size);
}

/* The child's QPs move the parent's bytes, which the child has only copies of. */
static void other_process(void)
{
	struct transfer t;
	pid_t child;
	int status;

	create_memory();
	transfer_init(&t, IBV_WR_RDMA_WRITE, 5000);
	child = fork();
	if (!child) {
		struct host owners[] = { import(&client), import(&server) };

		pair_connect();
		transfer_post(&t);
		transfer_await_send(&t);
		memory_check();
		unimport(&client, &owners[0]);
		unimport(&server, &owners[1]);
		_exit(0);
	}
	check_equal(waitpid(child, &status, 0), child);
	check_equal(status, 0);
	transfer_model(&t);
	memory_check();

	pair_connect();
	transfer_run_each_opcode(100);
}

/* The importer then destroys the PD and the MR, as the case ends. */
static void outlives_the_owner(void)
{
	struct host owner;

	create_memory();
	owner = import(&server);
	check_equal(ibv_destroy_comp_channel(owner.channel), 0);
	check_equal(ibv_close_device(owner.context), 0);
	pair_connect();
	transfer_run_each_opcode(3000);
}

static void events_go_to_the_importer(void)
{
	struct transfer t;
	struct host owner;

	create_memory();
	owner = import(&server);
	pair_connect();
	transfer_init(&t, IBV_WR_RDMA_WRITE, 100);
	t.remote[0].lkey ^= 1;
	transfer_refused(&t, IBV_WC_REM_ACCESS_ERR);
	event_expect(&server, IBV_EVENT_QP_ACCESS_ERR, server.qp);
	event_expect_none(&owner);
	unimport(&server, &owner);
}

static void unknown_handles(void)
{
	struct ibv_pd *pd = check_made(ibv_alloc_pd(client.context));
	__u32 gone = pd->handle;
	struct host owner;

	create_memory();
	owner = import(&client);
	check_equal(ibv_dealloc_pd(pd), 0);
	check_refused(ibv_import_pd(client.context, gone), ENOENT);
	check_refused(ibv_import_pd(client.context, owner.memory.mr->handle),
		      ENOENT);
	check_refused(ibv_import_mr(client.pd, gone), ENOENT);
	check_refused(ibv_import_mr(client.pd, owner.pd->handle), EINVAL);
	unimport(&client, &owner);
}

const struct test_case import_cases[] = {
	CASE(other_process),
	CASE(outlives_the_owner),
	CASE(events_go_to_the_importer),
	CASE(unknown_handles),
	{},
};

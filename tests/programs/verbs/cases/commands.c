// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Commands and mappings that the provider would never ask for. */

#include <unistd.h>
#include <sys/mman.h>

#include "raw.h"

#define UNTOUCHED 0xa5
#define SPARE 16

/* The core's part of a command, and the sizes of the two parts' responses. */
struct command {
	const char *name;
	__u32 number;
	size_t size, core_response, response;
	__u64 body[RAW_MAX_BODY / sizeof(__u64)];
};

static __u8 response[256];

static struct command command_of(const char *name, __u32 number,
				 const void *body, size_t size,
				 size_t core_response, size_t response)
{
	struct command c = { name, number, size, core_response, response, {} };

	memcpy(c.body, body, size);
	return c;
}

#define COMMAND(type, NUMBER, module_response, ...)           \
	command_of(#type, IB_USER_VERBS_CMD_##NUMBER,         \
		   &(struct ib_uverbs_##type){ __VA_ARGS__ }, \
		   sizeof(struct ib_uverbs_##type),           \
		   sizeof(struct ib_uverbs_##type##_resp), module_response)

static int run(struct command c, size_t input, void *to, size_t room)
{
	snprintf(activity, sizeof(activity), "%s", c.name);
	memset(response, UNTOUCHED, sizeof(response));
	c.body[0] = (uintptr_t)to;
	return raw_command(client.context, c.number, c.body, c.size + input,
			   c.core_response + room);
}

static struct command create_cq(void)
{
	return COMMAND(create_cq, CREATE_CQ,
		       sizeof(struct sroce_create_cq_resp), .cqe = 200,
		       .comp_channel = -1);
}

static struct command create_ah(void)
{
	struct ib_uverbs_ah_attr to = {
		.grh.sgid_index = client.gid_index,
		.is_global = 1,
		.port_num = 1,
	};

	memcpy(to.grh.dgid, server.gid.raw, sizeof(to.grh.dgid));
	return COMMAND(create_ah, CREATE_AH,
		       sizeof(struct sroce_create_ah_resp),
		       .pd_handle = client.pd->handle, .attr = to);
}

static void try_each(void (*try)(struct command c))
{
	__u32 pd = client.pd->handle, cq = client.send_cq->handle;
	__u64 page = (uintptr_t)client.memory.bytes;

	try(COMMAND(alloc_pd, ALLOC_PD, 0));
	try(COMMAND(open_xrcd, OPEN_XRCD, 0, .fd = -1));
	try(COMMAND(alloc_mw, ALLOC_MW, 0, .pd_handle = pd, .mw_type = 1));
	try(COMMAND(reg_mr, REG_MR, 0, .pd_handle = pd, .start = page,
		    .length = PAGE));
	try(COMMAND(rereg_mr, REREG_MR, 0, .flags = IBV_REREG_MR_CHANGE_ACCESS,
		    .mr_handle = client.memory.mr->handle));
	try(create_ah());
	try(create_cq());
	try(COMMAND(resize_cq, RESIZE_CQ, sizeof(struct sroce_resize_cq_resp),
		    .cq_handle = cq, .cqe = 9));
	try(COMMAND(create_srq, CREATE_SRQ,
		    sizeof(struct sroce_create_srq_resp), .pd_handle = pd,
		    .max_wr = 1));
	try(COMMAND(create_qp, CREATE_QP, sizeof(struct sroce_create_qp_resp),
		    .pd_handle = pd, .send_cq_handle = cq, .recv_cq_handle = cq,
		    .qp_type = IBV_QPT_RC));
}

static void try_input(struct command c)
{
	check_equal(run(c, SPARE, response, c.response), 0);
	((__u8 *)c.body)[c.size + random_below(SPARE)] = 1;
	check_equal(run(c, SPARE, response, c.response), EOPNOTSUPP);
}

static void try_room(struct command c)
{
	static const __u8 zeroes[SPARE];
	__u8 *end = response + c.core_response + c.response;
	__u8 *pages;

	if (!c.response)
		return;
	check_equal(run(c, 0, response, c.response - 4), EINVAL);
	check_equal(run(c, 0, response, c.response), 0);
	check_equal(*end, UNTOUCHED);
	check_equal(run(c, 0, response, c.response + SPARE), 0);
	check_same_bytes(end, zeroes, SPARE);
	check_equal(end[SPARE], UNTOUCHED);
	check_no_kernel_address(response, sizeof(response));

	/* The core's part fits, and the module's does not. */
	pages = memory_map(2 * PAGE);
	check_equal(mprotect(pages + PAGE, PAGE, PROT_READ), 0);
	check_equal(run(c, 0, pages + PAGE - c.core_response, c.response),
		    EFAULT);
}

/* The other program's objects are left for the kernel to clean up. */
static void driver_data(int output)
{
	hosts_swap();
	qp_create(&client);
	try_each(output ? try_room : try_input);
	hosts_swap();
}

/* An SRQ's resize is the one command with input of the module's own. */
static void srq_resize_data(void)
{
	struct sroce_ring_info info;
	struct {
		__u32 handle, mask, max_wr, limit;
		struct sroce_modify_srq_cmd module;
		__u64 unknown;
	} body = { .mask = IBV_SRQ_MAX_WR, .max_wr = 1000 };

	server.srq = check_made(srq_try_create(server.pd, 4, 1));
	pair_connect();
	body.handle = server.srq->handle;
	check_equal(raw_command(server.context, IB_USER_VERBS_CMD_MODIFY_SRQ,
				&body, sizeof(struct ib_uverbs_modify_srq), 0),
		    EFAULT);
	body.module.ring_info = (uintptr_t)&info;
	body.unknown = 1;
	check_equal(raw_command(server.context, IB_USER_VERBS_CMD_MODIFY_SRQ,
				&body, sizeof(body), 0),
		    E2BIG);
	transfer_run(IBV_WR_SEND, 100);
}

/* The module's code for these takes what is in a ring on trust. */
static void kernel_verbs(void)
{
	static const __u32 closed[] = { IB_USER_VERBS_CMD_POLL_CQ,
					IB_USER_VERBS_CMD_REQ_NOTIFY_CQ,
					IB_USER_VERBS_CMD_POST_RECV,
					IB_USER_VERBS_CMD_POST_SRQ_RECV };
	struct ib_uverbs_send_wr wr = { .opcode = IBV_WR_SEND };
	struct command post;

	pair_connect();
	post = COMMAND(post_send, POST_SEND, 0, .qp_handle = client.qp->handle,
		       .wr_count = 1, .wqe_size = sizeof(wr));
	memcpy((__u8 *)post.body + post.size, &wr, sizeof(wr));
	check_equal(run(post, sizeof(wr), response, 0), EINVAL);
	for (size_t i = 0; i < ARRAY_SIZE(closed); i++) {
		post.number = closed[i];
		check_equal(run(post, sizeof(wr), response, SPARE), EOPNOTSUPP);
	}
	transfer_run(IBV_WR_SEND, 100);
}

static void *try_map(const struct host *host, __u64 offset, size_t size,
		     int flags)
{
	void *ring = mmap(NULL, size, PROT_READ | PROT_WRITE, flags,
			  host->context->cmd_fd, offset);

	return ring == MAP_FAILED ? NULL : ring;
}

static void mappings(void)
{
	struct ib_uverbs_create_cq_resp *made = (void *)response;
	struct ib_uverbs_destroy_cq_resp gone;
	struct ib_uverbs_destroy_cq destroy = { .response = (uintptr_t)&gone };
	struct sroce_ring_header *ring;
	struct sroce_ring_info info;
	__u64 at, size;

	check_equal(run(create_cq(), 0, response, sizeof(info)), 0);
	memcpy(&info, made->driver_data, sizeof(info));
	at = info.mmap_offset;
	size = info.mmap_size;
	check_refused(try_map(&client, at, size - PAGE, MAP_SHARED), EINVAL);
	check_refused(try_map(&client, at, size + PAGE, MAP_SHARED), EINVAL);
	check_refused(try_map(&client, at + PAGE, size, MAP_SHARED), EINVAL);
	check_refused(try_map(&client, at + size, size, MAP_SHARED), EINVAL);
	check_refused(try_map(&client, at + (1ULL << 44), size, MAP_SHARED),
		      EINVAL);
	check_refused(try_map(&client, at, size, MAP_PRIVATE), EINVAL);
	hosts_swap();
	check_refused(try_map(&client, at, size, MAP_SHARED), EINVAL);
	hosts_swap();

	ring = check_made(try_map(&client, at, size, MAP_SHARED));
	check_same_bytes((__u8 *)ring, memory_map(size), size);
	check(mremap(ring, size, size + PAGE, MREMAP_MAYMOVE) == MAP_FAILED,
	      "the mapping grew");

	destroy.cq_handle = made->cq_handle;
	check_equal(raw_command(client.context, IB_USER_VERBS_CMD_DESTROY_CQ,
				&destroy, sizeof(destroy), sizeof(gone)),
		    0);
	check_refused(try_map(&client, at, size, MAP_SHARED), EINVAL);
	/* Its pages are still ours alone, and no later queue's. */
	check_equal(ring->flags, SROCE_RING_DEAD);
	pair_connect();
	memset(ring, UNTOUCHED, size);
	transfer_run_each_opcode(100);
	check_same_bytes((__u8 *)ring, (__u8 *)ring + 1, size - 1);
}

const struct test_case commands_cases[] = {
	CASE_WITH("unknown_input", driver_data, false),
	CASE_WITH("response_room", driver_data, true),
	CASE(srq_resize_data),
	CASE(kernel_verbs),
	CASE(mappings),
	{},
};

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Writes commands to the kernel with no library in between. */

#include <unistd.h>

#include "raw.h"

/* Returns 0, or the error. */
int raw_command(struct ibv_context *context, __u32 command, const void *body,
		size_t body_size, size_t response_size)
{
	size_t size = sizeof(struct ib_uverbs_cmd_hdr) + body_size;
	struct {
		struct ib_uverbs_cmd_hdr header;
		__u8 body[RAW_MAX_BODY];
	} all = { .header = { command, size / 4, response_size / 4 } };

	memcpy(all.body, body, body_size);
	return write(context->cmd_fd, &all, size) < 0 ? errno : 0;
}

void raw_doorbell(struct ibv_qp *qp)
{
	struct ib_uverbs_post_send_resp response;
	struct ib_uverbs_post_send body = {
		.response = (uintptr_t)&response,
		.qp_handle = qp->handle,
		.wqe_size = sizeof(struct ib_uverbs_send_wr),
	};

	check_equal(raw_command(qp->context, IB_USER_VERBS_CMD_POST_SEND, &body,
				sizeof(body), sizeof(response)),
		    0);
}

/* The upper halves of x86's direct map and vmalloc area, as guests boot. */
void check_no_kernel_address(const void *bytes, size_t length)
{
	static const __u32 areas[] = { 0xffff8880, 0xffff8881, 0xffffc900 };

	for (size_t i = 0; i < ARRAY_SIZE(areas); i++)
		check(!memmem(bytes, length, &areas[i], sizeof(*areas)),
		      "a kernel address, %x..., has reached us", areas[i]);
}

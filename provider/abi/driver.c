// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Registers the provider with libibverbs, and lays its operations out as the
 * library expects them.
 */

#include <stdlib.h>

#include <sroce-abi.h>

#include "driver.h"
#include "plugin.h"
#include "release.h"

/* The library's table of operations is this many pointers. */
#define SROCE_LIB_SLOTS 76

/* The library copies the slots that are set. */
static void sroce_lib_context_set_verbs(struct verbs_context *context,
					const struct sroce_verbs *verbs)
{
	void *slots[SROCE_LIB_SLOTS] = {};

	slots[0] = verbs->advise_mr;
	slots[2] = verbs->alloc_mw;
	slots[5] = verbs->alloc_pd;
	slots[9] = verbs->attach_mcast;
	slots[10] = verbs->bind_mw;
	slots[11] = verbs->close_xrcd;
	slots[13] = verbs->create_ah;
	slots[15] = verbs->create_cq;
	slots[16] = verbs->create_cq_ex;
	slots[19] = verbs->create_qp;
	slots[20] = verbs->create_qp_ex;
	slots[22] = verbs->create_srq;
	slots[23] = verbs->create_srq_ex;
	slots[25] = verbs->dealloc_mw;
	slots[26] = verbs->dealloc_pd;
	slots[28] = verbs->dereg_mr;
	slots[29] = verbs->destroy_ah;
	slots[31] = verbs->destroy_cq;
	slots[34] = verbs->destroy_qp;
	slots[36] = verbs->destroy_srq;
	slots[38] = verbs->detach_mcast;
	slots[39] = verbs->free_context;
	slots[41] = verbs->get_srq_num;
	slots[47] = verbs->modify_qp;
	slots[48] = verbs->modify_qp_rate_limit;
	slots[49] = verbs->modify_srq;
	slots[51] = verbs->open_qp;
	slots[52] = verbs->open_xrcd;
	slots[53] = verbs->poll_cq;
	slots[54] = verbs->post_recv;
	slots[55] = verbs->post_send;
	slots[57] = verbs->post_srq_recv;
	slots[58] = verbs->query_device_ex;
	slots[60] = verbs->query_port;
	slots[61] = verbs->query_qp;
	slots[63] = verbs->query_rt_values;
	slots[64] = verbs->query_srq;
	slots[67] = verbs->reg_dmabuf_mr;
	slots[68] = verbs->reg_mr;
	slots[69] = verbs->req_notify_cq;
	slots[70] = verbs->rereg_mr;
	slots[71] = verbs->resize_cq;
	verbs_set_ops(context, slots);
}

struct verbs_context *sroce_lib_context_alloc(struct ibv_device *device,
					      int cmd_fd,
					      const struct sroce_verbs *verbs)
{
	struct verbs_context *context;

	context = _verbs_init_and_alloc_context(
		device, cmd_fd, sizeof(*context), NULL, SROCE_DRIVER_ID);
	if (context)
		sroce_lib_context_set_verbs(context, verbs);
	return context;
}

void sroce_lib_context_free(struct verbs_context *context)
{
	verbs_uninit_context(context);
	free(context);
}

static struct sroce_lib_device *sroce_lib_device_alloc(void *sysfs)
{
	return calloc(1, sizeof(struct sroce_lib_device));
}

static void sroce_lib_device_free(struct sroce_lib_device *device)
{
	free(device);
}

/* Not by name: udev and users rename devices. */
static const struct sroce_lib_match sroce_lib_matches[] = {
	{
		.method = SROCE_LIB_MATCH_BY_DRIVER_ID,
		.driver_id = SROCE_DRIVER_ID,
	},
	{},
};

static struct sroce_lib_driver sroce_lib_driver = {
	.name = "sroce",
	.oldest_module_abi = SROCE_ABI_VERSION,
	.newest_module_abi = SROCE_ABI_VERSION,
	.matches = sroce_lib_matches,
	.alloc_device = sroce_lib_device_alloc,
	.free_device = sroce_lib_device_free,
};

void sroce_lib_register(struct verbs_context *(*open_context)(
	struct ibv_device *device, int cmd_fd, void *private_data))
{
	/* A public function's address may be a stub in the program itself. */
	if (!sroce_lib_release_check(verbs_set_ops))
		return;

	sroce_lib_driver.open_context = open_context;
	verbs_register_driver(&sroce_lib_driver);
}

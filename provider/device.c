// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The provider's entry point: contexts, device queries, the table of verbs. */

#include <time.h>

#include "abi/commands.h"
#include "abi/driver.h"
#include "ah.h"
#include "cq.h"
#include "cq_ex.h"
#include "domain.h"
#include "memory.h"
#include "post.h"
#include "qp.h"
#include "srq.h"
#include "util.h"

static int sroce_device_query(struct ibv_context *context,
			      const struct ibv_query_device_ex_input *input,
			      struct ibv_device_attr_ex *attr, size_t size)
{
	return ibv_cmd_query_device_any(context, input, attr, size, NULL, NULL);
}

/* The clock of completions' raw timestamps. */
static int sroce_clock_query(struct ibv_context *context,
			     struct ibv_values_ex *values)
{
	if (values->comp_mask & ~IBV_VALUES_MASK_RAW_CLOCK)
		return EINVAL;
	if (values->comp_mask &&
	    clock_gettime(CLOCK_MONOTONIC, &values->raw_clock))
		return errno;
	return 0;
}

static int sroce_port_query(struct ibv_context *context, uint8_t port,
			    struct ibv_port_attr *attr)
{
	struct sroce_lib_query_port_cmd cmd = {};

	return ibv_cmd_query_port(context, port, attr, &cmd, sizeof(cmd));
}

static void sroce_context_close(struct ibv_context *ibv)
{
	sroce_lib_context_free(sroce_lib_context_of(ibv));
}

static const struct sroce_verbs sroce_verbs = {
	.free_context = sroce_context_close,
	.query_device_ex = sroce_device_query,
	.query_rt_values = sroce_clock_query,
	.query_port = sroce_port_query,

	.alloc_pd = sroce_pd_alloc,
	.dealloc_pd = sroce_pd_dealloc,
	.import_pd = sroce_pd_import,
	.unimport_pd = sroce_pd_unimport,
	.alloc_td = sroce_td_alloc,
	.dealloc_td = sroce_td_dealloc,
	.alloc_parent_domain = sroce_parent_domain_alloc,

	.reg_mr = sroce_mr_register,
	.reg_dmabuf_mr = sroce_mr_register_dmabuf,
	.rereg_mr = sroce_mr_reregister,
	.advise_mr = ibv_cmd_advise_mr,
	.dereg_mr = sroce_mr_deregister,
	.import_mr = sroce_mr_import,
	.unimport_mr = sroce_mr_unimport,
	.alloc_mw = sroce_mw_alloc,
	.bind_mw = sroce_mw_bind,
	.dealloc_mw = sroce_mw_dealloc,

	.create_ah = sroce_ah_create,
	.destroy_ah = sroce_ah_destroy,

	.create_cq = sroce_cq_create,
	.create_cq_ex = sroce_cq_create_ex,
	.resize_cq = sroce_cq_resize,
	.modify_cq = sroce_cq_modify,
	.destroy_cq = sroce_cq_destroy,
	.poll_cq = sroce_cq_poll,
	.req_notify_cq = sroce_cq_arm,

	.open_xrcd = sroce_xrcd_open,
	.close_xrcd = sroce_xrcd_close,
	.create_srq = sroce_srq_create,
	.create_srq_ex = sroce_srq_create_ex,
	.get_srq_num = sroce_srq_number,
	.modify_srq = sroce_srq_modify,
	.query_srq = sroce_srq_query,
	.destroy_srq = sroce_srq_destroy,
	.post_srq_recv = sroce_srq_post,

	.create_qp = sroce_qp_create,
	.create_qp_ex = sroce_qp_create_ex,
	.open_qp = sroce_qp_open,
	.attach_mcast = ibv_cmd_attach_mcast,
	.detach_mcast = ibv_cmd_detach_mcast,
	.modify_qp_rate_limit = sroce_qp_limit_rate,
	.query_qp = sroce_qp_query,
	.modify_qp = sroce_qp_modify,
	.destroy_qp = sroce_qp_destroy,
	.post_send = sroce_sq_post,
	.post_recv = sroce_rq_post,
};

/* An older module lacks this feature, and the library then answers "no". */
static const struct sroce_verbs sroce_ascending_verbs = {
	.query_qp_data_in_order = sroce_qp_query_order,
};

static struct verbs_context *sroce_context_open(struct ibv_device *device,
						int cmd_fd, void *private_data)
{
	struct sroce_lib_get_context_resp resp = {};
	struct verbs_context *context;
	int err;

	context = sroce_lib_context_alloc(device, cmd_fd, &sroce_verbs);
	if (!context)
		return NULL;

	err = sroce_lib_get_context(context, &resp);
	if (err) {
		sroce_lib_context_free(context);
		errno = err;
		return NULL;
	}
	if (resp.module.features & SROCE_FEATURE_ASCENDING_WRITES)
		sroce_lib_context_set_verbs(context, &sroce_ascending_verbs);
	return context;
}

static struct verbs_context *sroce_context_import(struct ibv_device *device,
						  int cmd_fd)
{
	struct verbs_context *context;
	struct ibv_context *ibv;
	int err;

	/* The descriptor stays the program's unless we succeed. */
	context = sroce_lib_context_alloc(device, -1, &sroce_verbs);
	if (!context)
		return NULL;
	ibv = sroce_lib_context_public(context);

	ibv->cmd_fd = cmd_fd;
	err = ibv_cmd_query_context(ibv, NULL);
	if (err) {
		ibv->cmd_fd = -1;
		sroce_lib_context_free(context);
		errno = err;
		return NULL;
	}
	/* Every module that answers that query has the feature. */
	sroce_lib_context_set_verbs(context, &sroce_ascending_verbs);
	return context;
}

__attribute__((constructor)) static void sroce_provider_load(void)
{
	sroce_lib_register(sroce_context_open, sroce_context_import);
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Shows that an unlisted libibverbs has the private ABI of a listed release.
 *
 * The ABI's number must be that release's. The number is all that vouches for
 * the arguments of private functions, and for the structures that only the
 * library reads, because no test can show those. So a new number is refused.
 *
 * Slots and the layout of a QP have changed under one number, so we test them,
 * on a context that has no device. Each verb in turn is given a marker function
 * in the slot that we would use, and every other slot a decoy. The marker must
 * then come out under that verb's name in the public ABI, which never changes.
 */

#include <assert.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "layout.h"
#include "probe.h"
#include "release.h"

/* For objects that may have grown: the library must stay inside them. */
#define SROCE_PROBE_ROOM 16384

static bool marker_called;

/* These stand in for any verb: they read no argument, and make no object. */
static void *marker(void)
{
	marker_called = true;
	return NULL;
}

static void *decoy(void)
{
	return NULL;
}

static void call_free_context(struct ibv_context *context)
{
	/* Our references have no versions, so would bind to the oldest. */
	typeof(ibv_close_device) *close_device =
		dlvsym(RTLD_DEFAULT, "ibv_close_device", "IBVERBS_1.1");

	if (close_device)
		close_device(context);
}

static void call_query_port(struct ibv_context *context)
{
	struct ibv_port_attr attr;

	verbs_get_ctx(context)->query_port(context, 1, &attr, sizeof(attr));
}

static void call_reg_dmabuf_mr(struct ibv_context *context)
{
	ibv_reg_dmabuf_mr(&(struct ibv_pd){ .context = context }, 0, 1, 0, -1,
			  0);
}

static void call_import_pd(struct ibv_context *context)
{
	ibv_import_pd(context, 0);
}

static void call_unimport_pd(struct ibv_context *context)
{
	ibv_unimport_pd(&(struct ibv_pd){ .context = context });
}

static void call_import_mr(struct ibv_context *context)
{
	ibv_import_mr(&(struct ibv_pd){ .context = context }, 0);
}

static void call_unimport_mr(struct ibv_context *context)
{
	ibv_unimport_mr(&(struct ibv_mr){ .context = context });
}

static void call_create_cq_ex(struct ibv_context *context)
{
	ibv_create_cq_ex(context, &(struct ibv_cq_init_attr_ex){ .cqe = 1 });
}

/* Only x86 asks the provider without this flag, which old releases refuse. */
#define DATA_IN_ORDER_DEVICE_ONLY 0x2

static void call_query_qp_data_in_order(struct ibv_context *context)
{
	struct ibv_qp qp = { .context = context };

	ibv_query_qp_data_in_order(&qp, IBV_WR_RDMA_WRITE, 0);
	ibv_query_qp_data_in_order(&qp, IBV_WR_RDMA_WRITE,
				   DATA_IN_ORDER_DEVICE_ONLY);
}

/* The library copies most verbs into the public context, and calls the rest. */
struct sroce_probed_verb {
	const char *slot;
	size_t ours; /* its offset in struct sroce_verbs */
	size_t copy; /* in struct verbs_context, unless there is a call */
	void (*call)(struct ibv_context *context);
};

#define VERB(name, ...)                                             \
	{ "the slot of " #name, offsetof(struct sroce_verbs, name), \
	  __VA_ARGS__ }
#define COPIED(name, field) \
	VERB(name, .copy = offsetof(struct verbs_context, field))
#define BASIC(name) COPIED(name, context.ops.name)
#define COMPAT(name) COPIED(name, context.ops._compat_##name)
#define EXTENDED(name) COPIED(name, name)
#define CALLED(name) VERB(name, .call = call_##name)

static const struct sroce_probed_verb sroce_probed_verbs[] = {
	BASIC(alloc_mw),
	BASIC(bind_mw),
	BASIC(dealloc_mw),
	BASIC(poll_cq),
	BASIC(req_notify_cq),
	BASIC(post_send),
	BASIC(post_recv),
	BASIC(post_srq_recv),

	COMPAT(alloc_pd),
	COMPAT(dealloc_pd),
	COMPAT(reg_mr),
	COMPAT(rereg_mr),
	COMPAT(dereg_mr),
	COMPAT(create_ah),
	COMPAT(destroy_ah),
	COMPAT(create_cq),
	COMPAT(resize_cq),
	COMPAT(destroy_cq),
	COMPAT(create_srq),
	COMPAT(modify_srq),
	COMPAT(query_srq),
	COMPAT(destroy_srq),
	COMPAT(create_qp),
	COMPAT(query_qp),
	COMPAT(modify_qp),
	COMPAT(destroy_qp),
	COMPAT(attach_mcast),
	COMPAT(detach_mcast),

	EXTENDED(query_device_ex),
	EXTENDED(query_rt_values),
	EXTENDED(alloc_td),
	EXTENDED(dealloc_td),
	EXTENDED(alloc_parent_domain),
	EXTENDED(advise_mr),
	EXTENDED(modify_cq),
	EXTENDED(open_xrcd),
	EXTENDED(close_xrcd),
	EXTENDED(create_srq_ex),
	EXTENDED(get_srq_num),
	EXTENDED(create_qp_ex),
	EXTENDED(open_qp),
	EXTENDED(modify_qp_rate_limit),

	CALLED(free_context),
	CALLED(query_port),
	CALLED(import_pd),
	CALLED(unimport_pd),
	CALLED(reg_dmabuf_mr),
	CALLED(import_mr),
	CALLED(unimport_mr),
	CALLED(create_cq_ex),
	CALLED(query_qp_data_in_order),
};

#define SROCE_PROBED_VERBS \
	(sizeof(sroce_probed_verbs) / sizeof(*sroce_probed_verbs))
static_assert(sizeof(struct sroce_verbs) / sizeof(void *) == SROCE_PROBED_VERBS,
	      "each verb needs a probe");

static void sroce_probe_mark(struct verbs_context *context,
			     const struct sroce_probed_verb *verb)
{
	struct sroce_verbs verbs = {};
	void *slots[SROCE_LIB_SLOTS];

	for (size_t i = 0; i < SROCE_LIB_SLOTS; i++)
		slots[i] = decoy;
	verbs_set_ops(context, slots);
	memcpy((char *)&verbs + verb->ours, &(void *){ marker },
	       sizeof(void *));
	sroce_lib_context_set_verbs(context, &verbs);
}

static bool sroce_probe_finds_marker(struct ibv_context *ibv,
				     const struct sroce_probed_verb *verb)
{
	void *copy;

	if (verb->call) {
		marker_called = false;
		verb->call(ibv);
		return marker_called;
	}
	memcpy(&copy, (char *)verbs_get_ctx(ibv) + verb->copy, sizeof(copy));
	return copy == marker;
}

/* The library finds our flag only if its ibv_qp_ex ends where we think. */
static bool sroce_probe_qp(void)
{
	union {
		struct sroce_lib_qp lib;
		char room[SROCE_PROBE_ROOM / 8];
	} qp = { .room = {} };

	sroce_lib_qp_extend(&qp.lib, NULL, NULL);
	return ibv_qp_to_qp_ex(&qp.lib.ibv);
}

/* How the library differs from sroce_lib_release, or NULL. */
static const char *sroce_probe_release(struct verbs_context *context,
				       struct ibv_context *ibv)
{
	if (verbs_get_ctx(ibv)->sz > SROCE_LIB_CONTEXT_SIZE ||
	    sroce_lib_context_public(context) != ibv)
		return "the size of a context";
	for (size_t i = 0; i < SROCE_PROBED_VERBS; i++) {
		sroce_probe_mark(context, &sroce_probed_verbs[i]);
		if (!sroce_probe_finds_marker(ibv, &sroce_probed_verbs[i]))
			return sroce_probed_verbs[i].slot;
	}
	return sroce_probe_qp() ? NULL : "the layout of a QP";
}

static struct verbs_context *sroce_probe_open(struct ibv_device *device,
					      int cmd_fd, void *result)
{
	struct verbs_context **context = result;

	*context = _verbs_init_and_alloc_context(device, cmd_fd,
						 SROCE_PROBE_ROOM, NULL, 0);
	return *context;
}

/* With nothing in sysfs, the library opens no file for the context. */
static const char *sroce_probe_without_device(void)
{
	struct sroce_lib_driver driver = { .open_context = sroce_probe_open };
	struct sroce_lib_device device = { .driver = &driver, .references = 1 };
	struct verbs_context *context;
	struct ibv_context *ibv = NULL;
	const char *difference;

	/* That symbol came in release 37. Earlier ones would crash here. */
	if (dlsym(RTLD_DEFAULT, "__verbs_log"))
		ibv = verbs_open_device(&device.ibv, &context);
	if (!ibv)
		return "how it opens a context";
	difference = sroce_probe_release(context, ibv);
	verbs_uninit_context(context);
	free(context);
	return difference;
}

const char *sroce_lib_probe(void)
{
	const char *from_newest = NULL;

	for (sroce_lib_release = SROCE_LIB_NEWEST_RELEASE;
	     sroce_lib_release >= SROCE_LIB_OLDEST_RELEASE;
	     sroce_lib_release--) {
		const char *difference;

		if (!sroce_lib_registrar(sroce_lib_release))
			continue;
		difference = sroce_probe_without_device();
		if (!difference)
			return NULL;
		from_newest = from_newest ?: difference;
	}
	return from_newest ?: "the number of its private ABI";
}

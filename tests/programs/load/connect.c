// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Opens devices, connects a pair of RC QPs for each flow, and posts to them. */

#include <netinet/in.h>

#include "load.h"

#define GIDS_SEARCHED 16

/* Twice the requests, so that a late refill causes no RNR NAK. */
#define RECEIVES(depth) (2 * (depth))

struct host hosts[MAX_SENDERS + 2];
int host_count;

static struct ibv_context *open_by_name(const char *name)
{
	static struct ibv_device **all;

	all = all ?: made(ibv_get_device_list(NULL), "listing devices");
	for (struct ibv_device **device = all; *device; device++)
		if (!strcmp(ibv_get_device_name(*device), name))
			return made(ibv_open_device(*device), name);
	errx(2, "no RDMA device %s", name);
}

static void find_ipv4_gid(struct host *host, const char *name)
{
	struct in6_addr address;

	for (int i = 0; i < GIDS_SEARCHED; i++) {
		if (ibv_query_gid_ex(host->context, 1, i, &host->gid, 0))
			continue;
		memcpy(&address, host->gid.gid.raw, sizeof(address));
		if (IN6_IS_ADDR_V4MAPPED(&address))
			return;
	}
	errx(1, "%s has no IPv4 GID", name);
}

/* @name is DEVICE/GID_INDEX, or DEVICE for its first IPv4 GID. */
static void open_with_gid(struct host *host, const char *name)
{
	char *index = strdupa(name);

	host->context = open_by_name(strsep(&index, "/"));
	if (index)
		done(ibv_query_gid_ex(host->context, 1, atoi(index), &host->gid,
				      0),
		     name);
	else
		find_ipv4_gid(host, name);
}

struct host *host_open(const char *name, int flows, long size)
{
	struct host *host = &hosts[host_count++];
	long length = options.checked ? flows * size : size;
	struct ibv_device_attr limits;

	open_with_gid(host, name);
	done(ibv_query_device(host->context, &limits), "querying a device");
	host->max_reads = limits.max_qp_rd_atom;
	host->pd = made(ibv_alloc_pd(host->context), "making a PD");
	host->next_buffer = made(calloc(1, length), "calloc");
	host->mr = made(ibv_reg_mr(host->pd, host->next_buffer, length, ACCESS),
			"registering memory");
	host->channel = made(ibv_create_comp_channel(host->context),
			     "making a channel");
	host->cq = made(ibv_create_cq(host->context,
				      flows * RECEIVES(options.depth), NULL,
				      host->channel, 0),
			"making a CQ");
	done(ibv_req_notify_cq(host->cq, 0), "arming a CQ");
	return host;
}

static void give_buffer(struct end *end, long size)
{
	end->buffer = end->host->next_buffer;
	if (options.checked)
		end->host->next_buffer += size;
}

static void create_qp(struct end *end, int depth)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.send_cq = end->host->cq,
		.recv_cq = end->host->cq,
		.cap.max_send_wr = depth,
		.cap.max_recv_wr = RECEIVES(depth),
		.cap.max_send_sge = 1,
		.cap.max_recv_sge = 1,
		.sq_sig_all = 1,
	};

	end->qp = made(ibv_create_qp(end->host->pd, &attr), "making a QP");
}

static void move_qp(struct end *end, struct ibv_qp_attr *attr,
		    enum ibv_qp_state state, int mask)
{
	attr->qp_state = state;
	done(ibv_modify_qp(end->qp, attr, IBV_QP_STATE | mask),
	     "connecting a QP");
}

static void limit_rate(struct end *end)
{
	struct ibv_qp_rate_limit_attr limit = {
		.rate_limit = options.rate_limit_kbps,
	};

	done(ibv_modify_qp_rate_limit(end->qp, &limit), "limiting a QP's rate");
}

static void start_qp(struct end *end, const struct end *peer, int reads)
{
	struct ibv_qp_attr attr = {
		.port_num = 1,
		.qp_access_flags = ACCESS,
		.path_mtu = options.mtu,
		.dest_qp_num = peer->qp->qp_num,
		.max_rd_atomic = reads,
		.max_dest_rd_atomic = reads,
		.min_rnr_timer = 12,
		.timeout = options.ack_timeout,
		.retry_cnt = 7,
		.rnr_retry = 7,
		.ah_attr.is_global = 1,
		.ah_attr.port_num = 1,
		.ah_attr.sl = options.service_level,
		.ah_attr.grh.dgid = peer->host->gid.gid,
		.ah_attr.grh.sgid_index = end->host->gid.gid_index,
		.ah_attr.grh.hop_limit = 64,
		.ah_attr.grh.traffic_class = options.traffic_class,
	};

	move_qp(end, &attr, IBV_QPS_INIT,
		IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
	move_qp(end, &attr, IBV_QPS_RTR,
		IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
			IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
	move_qp(end, &attr, IBV_QPS_RTS,
		IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
			IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC);
	if (options.rate_limit_kbps)
		limit_rate(end);
}

/* The payload goes from @from to @to, whichever of them asks for it. */
void flow_connect(struct flow *flow, struct host *from, struct host *to)
{
	bool reading = flow_reads(flow);
	int reads = flow->depth;

	flow->requester.host = reading ? to : from;
	flow->responder.host = reading ? from : to;
	while (reads > from->max_reads || reads > to->max_reads)
		reads--;
	give_buffer(&flow->requester, flow->size);
	give_buffer(&flow->responder, flow->size);
	create_qp(&flow->requester, flow->depth);
	create_qp(&flow->responder, flow->depth);
	start_qp(&flow->requester, &flow->responder, reads);
	start_qp(&flow->responder, &flow->requester, reads);
	if (flow->opcode == IBV_WR_SEND)
		for (int i = 0; i < RECEIVES(flow->depth); i++)
			flow_post_receive(flow);
}

static struct ibv_sge message_at(const struct flow *flow, const struct end *end)
{
	return (struct ibv_sge){ (uintptr_t)end->buffer, flow->size,
				 end->host->mr->lkey };
}

void flow_post_request(struct flow *flow)
{
	struct ibv_sge sge = message_at(flow, &flow->requester);
	struct ibv_send_wr *bad, wr = {
		.wr_id = (uintptr_t)flow,
		.opcode = flow->opcode,
		.sg_list = &sge,
		.num_sge = 1,
		.wr.rdma.remote_addr = (uintptr_t)flow->responder.buffer,
		.wr.rdma.rkey = flow->responder.host->mr->rkey,
	};

	done(ibv_post_send(flow->requester.qp, &wr, &bad), "posting a request");
	flow->in_flight++;
}

void flow_post_receive(struct flow *flow)
{
	struct ibv_sge sge = message_at(flow, &flow->responder);
	struct ibv_recv_wr *bad, wr = {
		.wr_id = (uintptr_t)flow,
		.sg_list = &sge,
		.num_sge = 1,
	};

	done(ibv_post_recv(flow->responder.qp, &wr, &bad), "posting a receive");
}

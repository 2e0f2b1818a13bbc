// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * sroce-flows LINK GID_INDEX LINK GID_INDEX [OPTION=NUMBER]...
 *
 * Connects RC QPs between two links, moves one message on each, checks the
 * data and prints how long that took. The QPs then stay, to be looked at,
 * and each SIGUSR1 starts another round.
 */

#include <err.h>
#include <infiniband/verbs.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MAX_QPS 256
#define ACCESS                                              \
	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | \
	 IBV_ACCESS_REMOTE_READ)

enum {
	QPS,
	BYTES,
	READS,
	KBPS,
	TCLASS,
	SL,
	OPTIONS
};

static char *const option_names[] = { "qps",	"bytes", "read", "kbps",
				      "tclass", "sl",	 NULL };
static unsigned int options[OPTIONS] = { [QPS] = 1, [BYTES] = 65536 };

struct end {
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	struct ibv_qp *qps[MAX_QPS];
	union ibv_gid gid;
	int gid_index;
};

static void need(int ok, const char *what)
{
	if (!ok)
		err(1, "%s", what);
}

static struct ibv_context *open_link(const char *name)
{
	struct ibv_device **list = ibv_get_device_list(NULL);

	for (; list && *list; list++)
		if (!strcmp(ibv_get_device_name(*list), name))
			return ibv_open_device(*list);
	errx(1, "no link %s", name);
}

static void open_end(struct end *end, const char *link, const char *gid_index)
{
	struct ibv_context *context = open_link(link);
	struct ibv_pd *pd = context ? ibv_alloc_pd(context) : NULL;
	size_t size = (size_t)options[QPS] * options[BYTES];

	need(!!pd, link);
	end->gid_index = atoi(gid_index);
	need(!ibv_query_gid(context, 1, end->gid_index, &end->gid), "GID");
	end->cq = ibv_create_cq(context, MAX_QPS, NULL, NULL, 0);
	end->mr = ibv_reg_mr(pd, calloc(1, size), size, ACCESS);
	need(end->cq && end->mr, "CQ and MR");
	for (unsigned int i = 0; i < options[QPS]; i++) {
		struct ibv_qp_init_attr attr = {
			.qp_type = IBV_QPT_RC,
			.send_cq = end->cq,
			.recv_cq = end->cq,
			.cap = { .max_send_wr = 1, .max_send_sge = 1 },
			.sq_sig_all = 1,
		};

		end->qps[i] = ibv_create_qp(pd, &attr);
		need(!!end->qps[i], "QP");
	}
}

static void connect_qp(const struct end *end, const struct end *peer, int i)
{
	struct ibv_qp_rate_limit_attr limit = { .rate_limit = options[KBPS] };
	struct ibv_qp *qp = end->qps[i];
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = 1,
		.qp_access_flags = ACCESS,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer->qps[i]->qp_num,
		.max_rd_atomic = 16,
		.max_dest_rd_atomic = 16,
		.timeout = 20,
		.retry_cnt = 7,
		.ah_attr = { .is_global = 1, .port_num = 1, .sl = options[SL] },
	};

	attr.ah_attr.grh = (struct ibv_global_route){
		.dgid = peer->gid,
		.sgid_index = end->gid_index,
		.hop_limit = 64,
		.traffic_class = options[TCLASS],
	};
	need(!ibv_modify_qp(qp, &attr,
			    IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
				    IBV_QP_ACCESS_FLAGS),
	     "INIT");
	attr.qp_state = IBV_QPS_RTR;
	need(!ibv_modify_qp(qp, &attr,
			    IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU |
				    IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				    IBV_QP_MAX_DEST_RD_ATOMIC |
				    IBV_QP_MIN_RNR_TIMER),
	     "RTR");
	attr.qp_state = IBV_QPS_RTS;
	need(!ibv_modify_qp(qp, &attr,
			    IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT |
				    IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
				    IBV_QP_MAX_QP_RD_ATOMIC),
	     "RTS");
	if (limit.rate_limit)
		need(!ibv_modify_qp_rate_limit(qp, &limit), "rate limit");
}

static void post(const struct end *client, const struct end *server, size_t i)
{
	struct ibv_sge sge = {
		.addr = (uintptr_t)client->mr->addr + i * options[BYTES],
		.length = options[BYTES],
		.lkey = client->mr->lkey,
	};
	struct ibv_send_wr *bad, wr = {
		.opcode = options[READS] ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE,
		.sg_list = &sge,
		.num_sge = 1,
	};

	wr.wr.rdma.remote_addr =
		(uintptr_t)server->mr->addr + i * options[BYTES];
	wr.wr.rdma.rkey = server->mr->rkey;
	need(!ibv_post_send(client->qps[i], &wr, &bad), "post");
}

static void complete(struct ibv_cq *cq)
{
	struct ibv_wc wc;
	int found;

	while (!(found = ibv_poll_cq(cq, 1, &wc)))
		usleep(2000);
	need(found > 0, "poll");
	if (wc.status)
		errx(1, "QP %u: %s", wc.qp_num, ibv_wc_status_str(wc.status));
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static double transfer(const struct end *client, const struct end *server,
		       int round)
{
	uint32_t *source = (options[READS] ? server : client)->mr->addr;
	double start;

	for (size_t i = 0; i < client->mr->length / sizeof(*source); i++)
		source[i] = i + round;
	start = now();
	for (unsigned int i = 0; i < options[QPS]; i++)
		post(client, server, i);
	for (unsigned int i = 0; i < options[QPS]; i++)
		complete(client->cq);
	return now() - start;
}

static void parse_option(char *word)
{
	char *value;
	int option = getsubopt(&word, option_names, &value);

	if (option < 0 || !value)
		errx(2, "bad option");
	options[option] = atoi(value);
}

int main(int argc, char **argv)
{
	static struct end client, server;
	sigset_t again;

	for (int i = 5; i < argc; i++)
		parse_option(argv[i]);
	if (argc < 5 || options[QPS] > MAX_QPS)
		errx(2, "bad arguments");
	sigemptyset(&again);
	sigaddset(&again, SIGUSR1);
	sigprocmask(SIG_BLOCK, &again, NULL);

	open_end(&client, argv[1], argv[2]);
	open_end(&server, argv[3], argv[4]);
	for (unsigned int i = 0; i < options[QPS]; i++) {
		connect_qp(&client, &server, i);
		connect_qp(&server, &client, i);
	}
	for (int round = 1;; round++) {
		double seconds = transfer(&client, &server, round);

		if (memcmp(client.mr->addr, server.mr->addr, client.mr->length))
			errx(1, "the data differ");
		printf("round %d of pid %d took %f s\n", round, getpid(),
		       seconds);
		fflush(stdout);
		while (sigwaitinfo(&again, NULL) < 0)
			;
	}
}

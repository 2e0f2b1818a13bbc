// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory that takes seconds to page in, or a microsecond for each word. */

#include "nic/qp.h"
#include "vnet/slow_memory.h"
#include "vnet/transfer.h"

#define MS NSEC_PER_MSEC
#define LENGTH SZ_128K

static const u8 opcodes[] = { IB_WR_SEND, IB_WR_RDMA_WRITE, IB_WR_RDMA_READ };

static struct transfer connect_from(struct kunit *test,
				    typeof(vnet_add_host) *add_requester,
				    u8 rnr_retry, u32 loss)
{
	struct vnet_shape wire = { .mbps = 1000, .delay_ns = 100000 };
	struct endpoint_settings settings = endpoint_defaults;
	struct vnet_host *from;

	vnet_open(test, 1);
	wire.faults.loss = loss;
	settings.attr.retry.rnr_retry = rnr_retry;
	from = add_requester(&wire, NULL);
	return transfer_connect(from, vnet_add_host(&wire, NULL), &settings,
				LENGTH);
}

static struct transfer connect_hosts(struct kunit *test, u8 rnr_retry, u32 loss)
{
	return connect_from(test, vnet_add_host, rnr_retry, loss);
}

static void expect_patience(struct kunit *test,
			    typeof(vnet_add_host) *add_requester)
{
	for (int i = 0; i < 2 * ARRAY_SIZE(opcodes); i++) {
		struct transfer transfer =
			connect_from(test, add_requester, 7, i % 2 * 20);

		/* A QP's very first READ is two requests, with a fault for each. */
		transfer_run(&transfer, IB_WR_RDMA_WRITE, 0, 1);
		endpoint_page_out(transfer.responder, 3000 * MS);
		KUNIT_EXPECT_EQ(test,
				transfer_run(&transfer, opcodes[i / 2],
					     LENGTH / 2, 2),
				IB_WC_SUCCESS);
		KUNIT_EXPECT_GE(test, transfer.took_ns, 6000 * MS);
		KUNIT_EXPECT_LE(test, transfer.took_ns, 8000 * MS);
	}
}

static void slow_fault_is_answered(struct kunit *test)
{
	expect_patience(test, vnet_add_host);
}

static void nic_waits_for_a_slow_fault(struct kunit *test)
{
	expect_patience(test, nic_add_host);
}

static void busy_nak_keeps_min_rnr_timer(struct kunit *test)
{
	struct transfer transfer = connect_from(test, nic_add_host, 7, 0);

	/* The longest, 655 ms. The NIC fails the test on a shorter one. */
	transfer.responder->qp->attr.min_rnr_timer = 0;
	transfer.requester->nic_qp->connection.peer_rnr_timer = 0;
	endpoint_page_out(transfer.responder, 1000 * MS);
	KUNIT_EXPECT_EQ(test, transfer_run(&transfer, IB_WR_RDMA_WRITE, 8, 1),
			IB_WC_SUCCESS);
}

/* Together they outlast the retries, but each is followed by an ACK. */
static void short_faults_need_no_rnr_retry(struct kunit *test)
{
	for (int i = 0; i < ARRAY_SIZE(opcodes); i++) {
		struct transfer transfer = connect_hosts(test, 0, 0);

		endpoint_page_out(transfer.responder, 300 * MS);
		KUNIT_EXPECT_EQ(test,
				transfer_run(&transfer, opcodes[i], LENGTH / 16,
					     16),
				IB_WC_SUCCESS);
		KUNIT_EXPECT_GE(test, transfer.took_ns, 16 * 300 * MS);
	}
}

static void endless_fault_uses_up_rnr_retries(struct kunit *test)
{
	struct transfer transfer = connect_hosts(test, 2, 0);

	endpoint_page_out(transfer.responder, 100 * NSEC_PER_SEC);
	KUNIT_EXPECT_EQ(test,
			transfer_run(&transfer, IB_WR_RDMA_READ, LENGTH, 1),
			IB_WC_RNR_RETRY_EXC_ERR);
}

static void own_fault_leaves_the_peer_alive(struct kunit *test)
{
	struct transfer transfer = connect_hosts(test, 7, 0);
	struct sroce_send_wqe wqe = {
		.opcode = IB_WR_RDMA_WRITE,
		.rdma.addr = LENGTH - 1,
		.rdma.rkey = transfer.requester->region->key,
	};

	endpoint_page_out(transfer.responder, 3000 * MS);
	endpoint_post_send(transfer.responder, &wqe, LENGTH - 1, 1);
	KUNIT_EXPECT_EQ(test, transfer_run(&transfer, IB_WR_RDMA_WRITE, 0, 1),
			IB_WC_SUCCESS);
	KUNIT_EXPECT_GE(test, transfer.took_ns, 3000 * MS);
}

static void patient_peer_gets_no_nak(struct kunit *test)
{
	struct transfer transfer = connect_hosts(test, 0, 0);

	transfer.requester->qp->attr.retry.timeout = 0;
	transfer.responder->qp->attr.retry.timeout = 0;
	endpoint_page_out(transfer.responder, 3000 * MS);
	KUNIT_EXPECT_EQ(test, transfer_run(&transfer, IB_WR_RDMA_WRITE, 8, 1),
			IB_WC_SUCCESS);
}

/* The responses wait for the page, while the peer's requests are refused. */
static void fault_keeps_responses(struct kunit *test)
{
	struct transfer transfer = connect_hosts(test, 7, 0);
	struct sroce_send_wqe wqe = {
		.opcode = IB_WR_RDMA_READ,
		.rdma.rkey = transfer.responder->region->key,
	};
	struct sroce_qp *reader = transfer.requester->qp;

	endpoint_page_out(transfer.requester, 3000 * MS);
	endpoint_post_send(transfer.requester, &wqe, 0, SZ_8K);
	vnet_run(MS);
	wqe.opcode = IB_WR_RDMA_WRITE;
	endpoint_post_send(transfer.responder, &wqe, 0, 0);
	vnet_run(4000 * MS);
	KUNIT_EXPECT_GT(test, port_counter(reader->port, busy_rnr_naks), 0);
	KUNIT_EXPECT_TRUE(test, sroce_sq_is_drained(&reader->sq));
	KUNIT_EXPECT_EQ(test, reader->state, IB_QPS_RTS);
	KUNIT_EXPECT_EQ(test, reader->retransmissions, 0);
}

/* A packet of 4 KiB cannot be split, and takes 0.9 ms by itself. */
static void expect_short_passes(struct kunit *test, bool loopback, u8 opcode)
{
	struct endpoint_settings settings = endpoint_defaults;
	struct transfer transfer;
	struct vnet_host *from;

	vnet_open(test, 1);
	settings.mtu_shift = 12;
	from = vnet_add_host(NULL, NULL);
	transfer = transfer_connect(from,
				    loopback ? from : vnet_add_host(NULL, NULL),
				    &settings, LENGTH);
	endpoint_move_to_device(opcode == IB_WR_RDMA_READ ? transfer.responder :
							    transfer.requester,
				DEVICE_NS_PER_BYTE);
	KUNIT_EXPECT_EQ(test, transfer_run(&transfer, opcode, LENGTH, 1),
			IB_WC_SUCCESS);
	KUNIT_EXPECT_GE(test, vnet.copying_ns, LENGTH * DEVICE_NS_PER_BYTE);
	KUNIT_EXPECT_LE(test, vnet.longest_copying_ns, MS);
	KUNIT_EXPECT_EQ(test, port_counter(from->port, same_host_bytes),
			loopback ? LENGTH : 0);
}

static void device_reads_make_short_passes(struct kunit *test)
{
	for (int i = 0; i < 2 * ARRAY_SIZE(opcodes); i++)
		expect_short_passes(test, i % 2, opcodes[i / 2]);
}

static void expect_one_copy(struct kunit *test, bool loopback, u8 opcode)
{
	struct vnet_host *from, *to;
	struct transfer transfer;
	u32 length = LENGTH / 4 - 3;

	vnet_open(test, 1);
	from = vnet_add_host(NULL, NULL);
	to = loopback ? from : vnet_add_host(NULL, NULL);
	transfer = transfer_connect(from, to, &endpoint_defaults, LENGTH);
	endpoint_move_to_device(transfer.requester, 1);
	endpoint_move_to_device(transfer.responder, 1);
	KUNIT_EXPECT_EQ(test, transfer_run(&transfer, opcode, length, 4),
			IB_WC_SUCCESS);
	if (opcode == IB_WR_RDMA_READ)
		swap(from, to);
	KUNIT_EXPECT_EQ(test, port_counter(from->port, io_bytes_read),
			4 * length);
	KUNIT_EXPECT_EQ(test, port_counter(to->port, io_bytes_written),
			4 * length);
}

/* In runs of packets, and while a loopback copy's length is being learnt. */
static void device_bytes_move_once(struct kunit *test)
{
	for (int i = 0; i < 2 * ARRAY_SIZE(opcodes); i++)
		expect_one_copy(test, i % 2, opcodes[i / 2]);
}

static void loopback_follows_device_speed(struct kunit *test)
{
	struct transfer transfer;
	struct vnet_host *host;

	vnet_open(test, 1);
	host = vnet_add_host(NULL, NULL);
	transfer = transfer_connect(host, host, &endpoint_defaults, LENGTH);
	endpoint_move_to_device(transfer.requester, 4);
	transfer_run(&transfer, IB_WR_RDMA_WRITE, LENGTH, 1);
	KUNIT_EXPECT_EQ(test, transfer.requester->extents.pager->read_len,
			SZ_32K);
	transfer_run(&transfer, IB_WR_RDMA_WRITE, LENGTH, 1);
	KUNIT_EXPECT_LE(test, vnet.longest_copying_ns, MS / 2);

	vnet.device_ns_per_byte = DEVICE_NS_PER_BYTE;
	transfer_run(&transfer, IB_WR_RDMA_WRITE, LENGTH, 1);
	KUNIT_EXPECT_EQ(test, transfer.requester->extents.pager->read_len,
			SZ_4K);
	KUNIT_EXPECT_EQ(test, port_counter(host->port, io_bytes_read),
			3 * LENGTH);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_SLOW(slow_fault_is_answered),
	KUNIT_CASE_SLOW(nic_waits_for_a_slow_fault),
	KUNIT_CASE_SLOW(busy_nak_keeps_min_rnr_timer),
	KUNIT_CASE_SLOW(short_faults_need_no_rnr_retry),
	KUNIT_CASE_SLOW(endless_fault_uses_up_rnr_retries),
	KUNIT_CASE_SLOW(own_fault_leaves_the_peer_alive),
	KUNIT_CASE_SLOW(patient_peer_gets_no_nak),
	KUNIT_CASE_SLOW(fault_keeps_responses),
	KUNIT_CASE_SLOW(device_reads_make_short_passes),
	KUNIT_CASE(device_bytes_move_once),
	KUNIT_CASE(loopback_follows_device_speed),
	{},
};

static struct kunit_suite slow_memory_suite = {
	.name = "sroce_slow_memory",
	.exit = vnet_close,
	.test_cases = cases,
};

kunit_test_suite(slow_memory_suite);

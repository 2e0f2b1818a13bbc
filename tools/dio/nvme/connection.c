// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Connects queues, and ends them. */

#include <stdlib.h>

#include "connection.h"
#include "lib/util.h"

/*
 * The admin queue, the I/O queues and the loopback each complete sends and
 * receives. Rounding up the I/O queues' depths adds less than IO_SLOTS.
 */
#define CQ_ENTRIES (2 * 4 * IO_SLOTS)

static int register_capsules(struct connection *conn)
{
	conn->capsule_mr = ibv_reg_mr(conn->fabric.route->pd, &conn->capsules,
				      sizeof(conn->capsules),
				      IBV_ACCESS_LOCAL_WRITE);
	if (!conn->capsule_mr)
		return dio_cannot(errno, "register memory for commands");
	return 0;
}

int connection_create(const struct route *route, uint32_t timeout_ms,
		      struct connection **created)
{
	struct connection *conn = calloc(1, sizeof(*conn));
	int err;

	if (!conn)
		return dio_cannot(ENOMEM, "connect");
	err = fabric_open(&conn->fabric, route, timeout_ms, CQ_ENTRIES);
	err = err ?: register_capsules(conn);
	if (err)
		connection_destroy(conn);
	else
		*created = conn;
	return err;
}

void connection_destroy_qps(struct connection *conn)
{
	for (int queue = QUEUES - 1; queue >= 0; queue--)
		fabric_destroy_qp(&conn->queues[queue]);
	loopback_close(&conn->loopback);
}

void connection_destroy(struct connection *conn)
{
	connection_destroy_qps(conn);
	if (conn->capsule_mr)
		ibv_dereg_mr(conn->capsule_mr);
	fabric_close(&conn->fabric);
	free(conn);
}

int connection_add_queue(struct connection *conn, unsigned int queue,
			 unsigned int depth, uint16_t controller_id)
{
	/* A full NVMe queue has one entry free. */
	struct nvme_cm_request request = {
		.queue_id = htole16(queue),
		.receive_entries = htole16(depth + 1),
		.send_entries_less_one = htole16(depth),
		.controller_id = htole16(controller_id),
	};
	int err = fabric_create_qp(&conn->fabric, depth, &conn->queues[queue]);

	for (unsigned int i = 0; !err && i < depth; i++)
		err = step_expect_reply(conn, queue, i);
	return err   ?:
		       fabric_connect(&conn->fabric, conn->queues[queue],
				      &request, sizeof(request));
}

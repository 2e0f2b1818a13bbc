// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Brings a controller up, and learns its limits and its namespace. */

#include <string.h>

#include "target.h"

/* A keyed SGL's length has 24 bits. */
#define MAX_TRANSFER_SHIFT 23
#define MIN_PAGE_SHIFT 12
#define MIN_BLOCK_SHIFT 9
#define MAX_BLOCK_SHIFT 16
#define READY_POLL_MS 10

/* No other thread knows the connection yet, and no other step is in flight. */
static int await_step(struct connection *conn)
{
	unsigned int slot;
	int result;

	while (!(result = step_poll(conn, &slot))) {
		result = step_wake(conn,
				   fabric_sleep(&conn->fabric, -1,
						step_first_deadline(conn)));
		if (result)
			break;
	}
	return result < 0 ? result : step_outcome(conn, slot);
}

/* Runs a command whose data, if any, is in target->admin_data. */
static int execute(struct target *target, unsigned int queue,
		   const struct nvme_command *command, uint32_t length,
		   uint64_t *result)
{
	const struct scratch *scratch = &target->admin_data;
	struct ibv_sge data = {};
	int err;

	if (length)
		data = remote_range(scratch->mr, (uintptr_t)scratch->bytes,
				    length);
	err = step_command(target->conn, ADMIN_SLOT, queue, command, data);
	err = err ?: await_step(target->conn);
	if (result)
		*result = target->conn->steps[ADMIN_SLOT].result;
	return err;
}

/* The admin queue yields the controller's ID, and the I/O queue needs it. */
static int connect_queue(struct target *target, unsigned int queue,
			 unsigned int depth, uint16_t *controller_id)
{
	struct nvme_command command = { .opcode = NVME_FABRICS,
					.nsid = htole32(NVME_CONNECT),
					.dword10 = htole32(queue << 16),
					.dword11 = htole32(depth) };
	struct nvme_connect_data *data = (void *)target->admin_data.bytes;
	uint64_t result;
	int err;

	*data = target->names;
	data->controller_id = htole16(
		queue == ADMIN_QUEUE ? NVME_ANY_CONTROLLER : *controller_id);
	err = connection_add_queue(target->conn, queue, depth, *controller_id);
	err = err ?: execute(target, queue, &command, sizeof(*data), &result);
	if (err)
		return err;
	if (result & NVME_CONNECT_WANTS_AUTHENTICATION)
		return dio_error(
			EACCES,
			"the target wants authentication, which is not supported");
	if (queue == ADMIN_QUEUE)
		*controller_id = result;
	return 0;
}

static struct nvme_command property_get(uint32_t offset)
{
	return (struct nvme_command){
		.opcode = NVME_FABRICS,
		.nsid = htole32(NVME_PROPERTY_GET),
		.dword10 = htole32(offset == NVME_CAP), /* it has 64 bits */
		.dword11 = htole32(offset),
	};
}

static int get_property(struct target *target, uint32_t offset, uint64_t *value)
{
	struct nvme_command command = property_get(offset);

	return execute(target, ADMIN_QUEUE, &command, 0, value);
}

static int enable(struct target *target, uint64_t cap)
{
	struct nvme_command command = {
		.opcode = NVME_FABRICS,
		.nsid = htole32(NVME_PROPERTY_SET),
		.dword11 = htole32(NVME_CC),
		.dword12 = htole32(NVME_CC_ENABLE | NVME_CC_ENTRY_SIZES |
				   NVME_CC_MPS(NVME_CAP_MPSMIN(cap))),
	};
	int64_t deadline = now_ms() + target->dio->timeout_ms;
	int err = execute(target, ADMIN_QUEUE, &command, 0, NULL);
	uint64_t status;

	while (!err) {
		err = get_property(target, NVME_CSTS, &status);
		if (err)
			break;
		if (status & NVME_CSTS_FATAL)
			return dio_error(EIO, "the controller failed to start");
		if (status & NVME_CSTS_READY)
			break;
		if (now_ms() > deadline)
			return dio_error(ETIMEDOUT,
					 "the controller did not become ready");
		err = poll_until(NULL, 0, now_ms() + READY_POLL_MS);
	}
	return err;
}

/* The target can still write the original, so only a copy is looked at. */
static int identify(struct target *target, uint32_t what, uint32_t nsid,
		    void *copy)
{
	struct nvme_command command = { .opcode = NVME_IDENTIFY,
					.nsid = htole32(nsid),
					.dword10 = htole32(what) };
	int err;

	memset(target->admin_data.bytes, 0, NVME_IDENTIFY_SIZE);
	err = execute(target, ADMIN_QUEUE, &command, NVME_IDENTIFY_SIZE, NULL);
	memcpy(copy, target->admin_data.bytes, NVME_IDENTIFY_SIZE);
	return err;
}

static int learn_limits(struct target *target, uint64_t cap,
			struct sroce_dio_info *info, uint32_t *version)
{
	unsigned int shift = MAX_TRANSFER_SHIFT;
	struct nvme_controller id;
	int err = identify(target, NVME_IDENTIFY_CONTROLLER, 0, &id);

	if (err)
		return err;
	if (!(le32toh(id.sgls) & NVME_SGLS_KEYED) || !NVME_CAP_MQES(cap))
		return dio_error(
			EPROTO,
			"the controller has no keyed SGLs or no I/O queue");
	*version = le32toh(id.version);
	if (id.mdts)
		shift = MIN(shift,
			    MIN_PAGE_SHIFT + NVME_CAP_MPSMIN(cap) + id.mdts);
	info->max_transfer = 1U << shift;
	info->queue_depth = MIN(target->wanted_depth, NVME_CAP_MQES(cap));
	if (id.maxcmd)
		info->queue_depth = MIN(info->queue_depth, le16toh(id.maxcmd));
	return 0;
}

static int learn_format(const struct nvme_namespace *id,
			struct sroce_dio_info *info)
{
	unsigned int index = (id->flbas & 0xf) | (id->flbas >> 1 & 0x30);
	unsigned int shift = id->formats[index].block_shift;
	uint64_t blocks = le64toh(id->blocks);

	if (index > id->last_format || shift < MIN_BLOCK_SHIFT)
		return dio_error(EPROTO, "the namespace has no valid format");
	if (id->formats[index].metadata_size)
		return dio_error(EOPNOTSUPP,
				 "blocks with metadata are not supported");
	if (shift > MAX_BLOCK_SHIFT || 1U << shift > info->max_transfer)
		return dio_error(EOPNOTSUPP,
				 "blocks of 2^%u bytes are too large", shift);
	if (blocks > (uint64_t)INT64_MAX >> shift)
		return dio_error(EOPNOTSUPP, "the namespace has 8 EiB or more");
	info->block_size = 1U << shift;
	info->size = blocks << shift;
	info->read_only = id->attributes & NVME_NAMESPACE_READ_ONLY;
	return 0;
}

/* Unless it is configured with others, this is nvmet's only identifier. */
static int learn_uuid(struct target *target, uint8_t uuid[NVME_UUID_SIZE])
{
	uint8_t list[NVME_IDENTIFY_SIZE];
	int err = identify(target, NVME_IDENTIFY_DESCRIPTORS,
			   target->namespace_id, list);
	size_t at = 0;

	if (err)
		return err;
	while (at + sizeof(struct nvme_descriptor) <= sizeof(list)) {
		const struct nvme_descriptor *entry = (const void *)&list[at];

		if (!entry->length)
			break;
		at += sizeof(*entry) + entry->length;
		if (entry->type != NVME_DESCRIPTOR_UUID)
			continue;
		if (entry->length != NVME_UUID_SIZE || at > sizeof(list))
			return dio_error(EPROTO,
					 "the namespace's UUID is malformed");
		memcpy(uuid, entry->value, NVME_UUID_SIZE);
	}
	return 0;
}

static int learn_namespace(struct target *target, uint32_t version,
			   struct sroce_dio_info *info)
{
	struct identifiers identifiers = {};
	struct nvme_namespace id;
	int err = identify(target, NVME_IDENTIFY_NAMESPACE,
			   target->namespace_id, &id);

	if (err)
		return err;
	if (!id.blocks)
		return dio_error(ENXIO, "the target has no namespace %u",
				 target->namespace_id);
	err = learn_format(&id, info);
	/* An older controller would fail the command. */
	if (!err && version >= NVME_VERSION_1_3)
		err = learn_uuid(target, identifiers.uuid);
	if (err)
		return err;
	memcpy(identifiers.nguid_and_eui64, id.identifiers,
	       sizeof(id.identifiers));
	if (target->info.size &&
	    (info->size != target->info.size ||
	     info->block_size != target->info.block_size ||
	     memcmp(&identifiers, &target->identifiers, sizeof(identifiers))))
		return dio_error(
			ESTALE, "the namespace is not the one that was opened");
	target->identifiers = identifiers;
	target->info = *info;
	return 0;
}

/* The counts are less one: submission queues below, completion queues above. */
static int connect_io_queues(struct target *target, uint16_t controller_id)
{
	struct sroce_dio_info *info = &target->info;
	uint32_t last = MIN(target->wanted_queues, info->queue_depth) - 1;
	const struct nvme_command ask_for_queues = {
		.opcode = NVME_SET_FEATURES,
		.dword10 = htole32(NVME_FEATURE_QUEUES),
		.dword11 = htole32(last << 16 | last),
	};
	uint64_t granted;
	int err = execute(target, ADMIN_QUEUE, &ask_for_queues, 0, &granted);

	granted = MIN(granted & 0xffff, granted >> 16 & 0xffff);
	info->queues = MIN(last, granted) + 1;
	for (unsigned int i = 0; !err && i < info->queues; i++)
		err = connect_queue(target, FIRST_IO_QUEUE + i,
				    howmany(info->queue_depth, info->queues),
				    &controller_id);
	return err;
}

int controller_start(struct target *target)
{
	struct sroce_dio_info info = {};
	uint32_t version = 0;
	uint16_t id = 0;
	uint64_t cap;
	int err;

	err = connect_queue(target, ADMIN_QUEUE, NVME_ADMIN_ENTRIES - 1, &id);
	err = err ?: get_property(target, NVME_CAP, &cap);
	err = err ?: enable(target, cap);
	err = err ?: learn_limits(target, cap, &info, &version);
	err = err ?: learn_namespace(target, version, &info);
	return err ?: connect_io_queues(target, id);
}

/*
 * NVMe's Keep Alive command needs a timer at the target, which would disconnect
 * a process that is merely stopped. Reading the status needs no timer.
 */
int controller_send_probe(struct connection *conn)
{
	struct nvme_command command = property_get(NVME_CSTS);

	return step_command(conn, ADMIN_SLOT, ADMIN_QUEUE, &command,
			    (struct ibv_sge){});
}

int controller_check_probe(const struct connection *conn)
{
	uint64_t status = conn->steps[ADMIN_SLOT].result;

	if (step_outcome(conn, ADMIN_SLOT) || status & NVME_CSTS_FATAL ||
	    !(status & NVME_CSTS_READY))
		return dio_error(ECONNRESET, "the controller has failed");
	return 0;
}

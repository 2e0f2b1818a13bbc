// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Brings a controller up, and learns its limits and its namespace. No
 * keep-alive is asked for, so a handle may lie idle for any time.
 */

#include <string.h>

#include "dio.h"

/* A keyed SGL's length has 24 bits. */
#define MAX_TRANSFER_SHIFT 23
#define MIN_PAGE_SHIFT 12
#define MIN_BLOCK_SHIFT 9
#define MAX_BLOCK_SHIFT 16
#define READY_POLL_MS 10

/* Runs a command whose data, if any, is in dio->admin_data. */
static int execute(struct sroce_dio *dio, unsigned int queue,
		   const struct nvme_command *command, uint32_t length,
		   uint64_t *result)
{
	struct ibv_sge data = {};
	unsigned int slot;
	int err;

	if (length)
		data = remote_range(&dio->admin_data.buffer, 0, length);
	err = step_command(dio->conn, 0, queue, command, data);
	err = err ?: step_wait(dio->conn, NEVER, &slot);
	if (result)
		*result = dio->conn->steps[0].result;
	return MIN(err, 0);
}

/* The admin queue yields the controller's ID, and the I/O queue needs it. */
static int connect_queue(struct sroce_dio *dio, unsigned int queue,
			 unsigned int depth, uint16_t *controller_id)
{
	struct nvme_command command = { .opcode = NVME_FABRICS,
					.nsid = htole32(NVME_CONNECT),
					.dword10 = htole32(queue << 16),
					.dword11 = htole32(depth) };
	struct nvme_connect_data *data = dio->admin_data.bytes;
	uint64_t result;
	int err;

	*data = dio->names;
	data->controller_id = htole16(
		queue == ADMIN_QUEUE ? NVME_ANY_CONTROLLER : *controller_id);
	err = connection_add_queue(dio->conn, queue, depth, *controller_id);
	err = err ?: execute(dio, queue, &command, sizeof(*data), &result);
	if (err)
		return err;
	if (result & NVME_CONNECT_WANTS_AUTHENTICATION)
		return dio_error(
			EACCES,
			"the target wants authentication, which is not supported");
	*controller_id = result;
	return 0;
}

static int get_property(struct sroce_dio *dio, uint32_t offset, uint64_t *value)
{
	struct nvme_command command = {
		.opcode = NVME_FABRICS,
		.nsid = htole32(NVME_PROPERTY_GET),
		.dword10 = htole32(offset == NVME_CAP), /* it has 64 bits */
		.dword11 = htole32(offset),
	};

	return execute(dio, ADMIN_QUEUE, &command, 0, value);
}

static int enable(struct sroce_dio *dio, uint64_t cap)
{
	struct nvme_command command = {
		.opcode = NVME_FABRICS,
		.nsid = htole32(NVME_PROPERTY_SET),
		.dword11 = htole32(NVME_CC),
		.dword12 = htole32(NVME_CC_ENABLE | NVME_CC_ENTRY_SIZES |
				   NVME_CC_MPS(NVME_CAP_MPSMIN(cap))),
	};
	int64_t deadline = now_ms() + dio->timeout_ms;
	int err = execute(dio, ADMIN_QUEUE, &command, 0, NULL);
	uint64_t status;

	while (!err) {
		err = get_property(dio, NVME_CSTS, &status);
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
static int identify(struct sroce_dio *dio, uint32_t what, uint32_t nsid,
		    void *copy)
{
	struct nvme_command command = { .opcode = NVME_IDENTIFY,
					.nsid = htole32(nsid),
					.dword10 = htole32(what) };
	int err;

	memset(dio->admin_data.bytes, 0, NVME_IDENTIFY_SIZE);
	err = execute(dio, ADMIN_QUEUE, &command, NVME_IDENTIFY_SIZE, NULL);
	memcpy(copy, dio->admin_data.bytes, NVME_IDENTIFY_SIZE);
	return err;
}

static int learn_limits(struct sroce_dio *dio, uint64_t cap,
			struct sroce_dio_info *info, uint32_t *version)
{
	unsigned int shift = MAX_TRANSFER_SHIFT;
	struct nvme_controller id;
	int err = identify(dio, NVME_IDENTIFY_CONTROLLER, 0, &id);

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
	info->queue_depth = MIN(dio->wanted_depth, NVME_CAP_MQES(cap));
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
static int learn_uuid(struct sroce_dio *dio, uint8_t uuid[NVME_UUID_SIZE])
{
	uint8_t list[NVME_IDENTIFY_SIZE];
	int err = identify(dio, NVME_IDENTIFY_DESCRIPTORS, dio->namespace_id,
			   list);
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

static int learn_namespace(struct sroce_dio *dio, uint32_t version,
			   struct sroce_dio_info *info)
{
	struct identifiers identifiers = {};
	struct nvme_namespace id;
	int err =
		identify(dio, NVME_IDENTIFY_NAMESPACE, dio->namespace_id, &id);

	if (err)
		return err;
	if (!id.blocks)
		return dio_error(ENXIO, "the target has no namespace %u",
				 dio->namespace_id);
	err = learn_format(&id, info);
	/* An older controller would fail the command. */
	if (!err && version >= NVME_VERSION_1_3)
		err = learn_uuid(dio, identifiers.uuid);
	if (err)
		return err;
	memcpy(identifiers.nguid_and_eui64, id.identifiers,
	       sizeof(id.identifiers));
	if (dio->info.size &&
	    (info->size != dio->info.size ||
	     info->block_size != dio->info.block_size ||
	     memcmp(&identifiers, &dio->identifiers, sizeof(identifiers))))
		return dio_error(
			ESTALE, "the namespace is not the one that was opened");
	dio->identifiers = identifiers;
	dio->info = *info;
	return 0;
}

int controller_start(struct sroce_dio *dio)
{
	const struct nvme_command ask_for_one_queue = {
		.opcode = NVME_SET_FEATURES,
		.dword10 = htole32(NVME_FEATURE_QUEUES),
	};
	struct sroce_dio_info info = {};
	uint32_t version = 0;
	uint16_t id = 0;
	uint64_t cap;
	int err;

	err = connect_queue(dio, ADMIN_QUEUE, NVME_ADMIN_ENTRIES - 1, &id);
	err = err ?: get_property(dio, NVME_CAP, &cap);
	err = err ?: enable(dio, cap);
	err = err ?: learn_limits(dio, cap, &info, &version);
	err = err ?: learn_namespace(dio, version, &info);
	err = err ?: execute(dio, ADMIN_QUEUE, &ask_for_one_queue, 0, NULL);
	return err ?: connect_queue(dio, IO_QUEUE, info.queue_depth, &id);
}

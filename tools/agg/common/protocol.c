// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The rules that both ends of a connection must apply alike. */

#include <errno.h>
#include <string.h>

#include "protocol.h"

static const struct {
	int number;
	const char *text;
} faults[FAULT_COUNT] = {
	[FAULT_VERSION] = { EPROTONOSUPPORT,
			    "a member or node has another protocol version" },
	[FAULT_PROTOCOL] = { EPROTO, "a member or node broke the protocol" },
	[FAULT_UNREACHABLE] = { ECONNREFUSED,
				"a node cannot be reached over RDMA" },
	[FAULT_GONE] = { ECONNRESET, "a member or node has left or died" },
	[FAULT_SILENT] = { ETIMEDOUT,
			   "a member or node has not come, or fell silent" },
	[FAULT_MISMATCH] = { EBADE,
			     "the members disagree on the operation or the group's size" },
	[FAULT_RANK] = { EEXIST, "two members have the same rank" },
	[FAULT_LIMIT] = { EUSERS, "a node has too many groups or children" },
	[FAULT_MEMORY] = { ENOMEM,
			   "a member or node is out of memory, or may lock no more" },
	[FAULT_ARGUMENT] = { EINVAL, "a member passed an invalid argument" },
	[FAULT_KEY] = { EKEYREJECTED,
			"a member or node lacks the key that its parent requires" },
};

int fault_error(enum fault fault)
{
	return -faults[fault].number;
}

const char *sroce_agg_strerror(int error)
{
	for (int fault = FAULT_NONE + 1; fault < FAULT_COUNT; fault++)
		if (fault_error(fault) == error)
			return faults[fault].text;
	if (error == -ENOKEY)
		return SROCE_AGG_KEY_VARIABLE
			" names no readable file of 16 to 1024 bytes";
	return strerror(-error);
}

size_t element_bytes(unsigned int type, unsigned int op)
{
	static const uint8_t sizes[] = { 1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8 };

	if (type > SROCE_AGG_FLOAT64 ||
	    op > (type < SROCE_AGG_FLOAT16 ? SROCE_AGG_LXOR : SROCE_AGG_MAXLOC))
		return 0;
	if (op == SROCE_AGG_MINLOC || op == SROCE_AGG_MAXLOC)
		return sizes[type] == 8 ? 16 : 8;
	return sizes[type];
}

bool operation_is_valid(const struct operation *operation, uint32_t members)
{
	size_t each = element_bytes(operation->type, operation->op);

	return operation->collective <= COLLECTIVE_BROADCAST && each &&
	       operation->count <= MAX_VECTOR_BYTES / each &&
	       operation->root < members && !operation->reserved &&
	       (operation->collective != COLLECTIVE_BARRIER ||
		!operation->count);
}

uint64_t operation_bytes(const struct operation *operation)
{
	return operation->count * element_bytes(operation->type, operation->op);
}

bool operation_takes_from(const struct operation *operation, bool has_root)
{
	return operation->collective != COLLECTIVE_BROADCAST || has_root;
}

bool operation_gives_to(const struct operation *operation, bool has_root,
			uint32_t members)
{
	if (operation->collective == COLLECTIVE_BROADCAST)
		return !has_root || members > 1;
	return operation->collective != COLLECTIVE_REDUCE || has_root;
}

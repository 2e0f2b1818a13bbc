/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The parts of NVMe and its RDMA transport that are used. All little-endian. */
#ifndef DIO_NVME_H
#define DIO_NVME_H

#include <assert.h>
#include <endian.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	NVME_FLUSH = 0x00,
	NVME_WRITE = 0x01,
	NVME_READ = 0x02,
	NVME_IDENTIFY = 0x06,
	NVME_SET_FEATURES = 0x09,
	NVME_FABRICS = 0x7f,
};

/* A fabrics command has its type where others have their namespace. */
enum {
	NVME_PROPERTY_SET = 0,
	NVME_CONNECT = 1,
	NVME_PROPERTY_GET = 4,
};

enum {
	NVME_CAP = 0x00,
	NVME_CC = 0x14,
	NVME_CSTS = 0x1c,
};

#define NVME_CAP_MQES(cap) ((cap) & 0xffff)
#define NVME_CAP_MPSMIN(cap) ((cap) >> 48 & 0xf)
#define NVME_CC_ENABLE 0x1
#define NVME_CC_MPS(mps) ((mps) << 7)
#define NVME_CC_ENTRY_SIZES 0x460000 /* commands of 64 bytes, replies of 16 */
#define NVME_CSTS_READY 0x1
#define NVME_CSTS_FATAL 0x2

#define NVME_USES_SGL 0x40
#define NVME_SGL_KEYED 0x40
#define NVME_STATUS(field) ((field) >> 1 & 0x7ff)
#define NVME_ADMIN_ENTRIES 32
#define NVME_ANY_CONTROLLER 0xffff
#define NVME_CONNECT_WANTS_AUTHENTICATION 0x60000
#define NVME_IDENTIFY_NAMESPACE 0
#define NVME_IDENTIFY_CONTROLLER 1
#define NVME_IDENTIFY_DESCRIPTORS 3
#define NVME_DESCRIPTOR_UUID 3
#define NVME_UUID_SIZE 16
#define NVME_VERSION_1_3 0x10300
#define NVME_FEATURE_QUEUES 7
#define NVME_SGLS_KEYED 0x4
#define NVME_NAMESPACE_READ_ONLY 0x1
#define NVME_MAX_NQN 223
#define NVME_IDENTIFY_SIZE 4096

/* Invalid Namespace, Namespace Not Ready, or any error of the path to it. */
static inline bool nvme_namespace_is_gone(unsigned int status)
{
	return status == 0x00b || status == 0x082 || status >> 8 == 3;
}

struct nvme_command {
	uint8_t opcode;
	uint8_t flags;
	uint16_t id;
	uint32_t nsid;
	uint8_t unused[16];
	uint64_t address;
	uint8_t length[3];
	uint8_t key[4];
	uint8_t sgl_type;
	uint32_t dword10, dword11, dword12, dword13, dword14, dword15;
};

struct nvme_reply {
	uint64_t result;
	uint16_t sq_head;
	uint16_t sq_id;
	uint16_t id;
	uint16_t status;
};

/* The private data of the CM's request. */
struct nvme_cm_request {
	uint16_t format;
	uint16_t queue_id;
	uint16_t receive_entries;
	uint16_t send_entries_less_one;
	uint16_t controller_id;
	uint8_t unused[22];
};

struct nvme_connect_data {
	uint8_t host_id[16];
	uint16_t controller_id;
	uint8_t unused1[238];
	char subsystem_nqn[256];
	char host_nqn[256];
	uint8_t unused2[256];
};

struct nvme_controller {
	uint8_t unused1[77];
	uint8_t mdts;
	uint8_t unused2[2];
	uint32_t version;
	uint8_t unused3[430];
	uint16_t maxcmd;
	uint8_t unused4[20];
	uint32_t sgls;
	uint8_t unused5[3556];
};

struct nvme_format {
	uint16_t metadata_size;
	uint8_t block_shift;
	uint8_t performance;
};

struct nvme_namespace {
	uint64_t blocks;
	uint8_t unused1[17];
	uint8_t last_format;
	uint8_t flbas;
	uint8_t unused2[72];
	uint8_t attributes;
	uint8_t unused3[4];
	uint8_t identifiers[24]; /* NGUID and EUI-64 */
	struct nvme_format formats[64];
	uint8_t unused4[3712];
};

/* An identifier of a namespace. A length of 0 ends their list. */
struct nvme_descriptor {
	uint8_t type;
	uint8_t length;
	uint8_t unused[2];
	uint8_t value[];
};

static_assert(sizeof(struct nvme_command) == 64, "");
static_assert(sizeof(struct nvme_reply) == 16, "");
static_assert(sizeof(struct nvme_cm_request) == 32, "");
static_assert(sizeof(struct nvme_connect_data) == 1024, "");
static_assert(sizeof(struct nvme_controller) == NVME_IDENTIFY_SIZE, "");
static_assert(sizeof(struct nvme_namespace) == NVME_IDENTIFY_SIZE, "");

#endif

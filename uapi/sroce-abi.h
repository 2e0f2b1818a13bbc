/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR Linux-OpenIB */
/*
 * The contract between the module and its libibverbs provider.
 *
 * It grows without a new SROCE_ABI_VERSION. Structures gain fields at their
 * end or in reserved space, the module refuses reserved input that is not
 * zero, and it writes no more of a response than the caller has room for.
 * Driver data that is not defined here must be zero.
 */
#ifndef SROCE_ABI_H
#define SROCE_ABI_H

#include <linux/types.h>

#define SROCE_ABI_VERSION 1

/* Far from the values of enum rdma_driver_id, so no other provider matches. */
#define SROCE_DRIVER_ID 0x73726f63

/*
 * A ring is one shared mapping: this header, then the entries. Indices run
 * freely over 32 bits, entry i is in slot i % slots, and the ring is full
 * when head - tail == slots. An index is stored with release ordering and
 * loaded with acquire ordering. Each writer has a cache line of its own.
 */
struct sroce_ring_header {
	__u32 head; /* written by the producer */
	__u32 reserved0[15];
	__u32 tail; /* written by the consumer */
	__u32 reserved1[15];
	__u32 flags; /* SROCE_RING_*, written by the module */
	__u32 reserved2[15];
	__u32 notify; /* completion queues only: SROCE_NOTIFY_* */
	__u32 reserved3[15];
};

enum sroce_ring_flags {
	/*
	 * The module is not watching this work queue. A producer stores head,
	 * issues a full barrier, loads flags, and if this is set rings the
	 * QP's doorbell: a post-send command with no work request.
	 */
	SROCE_RING_WANTS_DOORBELL = 1 << 0,
	/* The QP's state does not allow posting to this queue. */
	SROCE_RING_CLOSED = 1 << 1,
	/* The module will never touch the ring again. Entries stay valid. */
	SROCE_RING_DEAD = 1 << 2,
};

/*
 * The consumer arms a CQ by atomically or-ing one of these into notify, with
 * a full barrier. The module clears the word when it raises the event.
 */
enum sroce_notify {
	SROCE_NOTIFY_SOLICITED = 1 << 0,
	SROCE_NOTIFY_ANY = 1 << 1,
};

/* Where to find a ring: mmap() the command file, shared and writable. */
struct sroce_ring_info {
	__aligned_u64 mmap_offset;
	__aligned_u64 mmap_size;
	__u32 slots; /* a power of two */
	__u32 stride; /* bytes from one entry to the next */
	__u32 entries_offset; /* of slot 0, from the start of the mapping */
	__u32 reserved;
};

/* Laid out like struct ibv_sge and struct ib_sge. */
struct sroce_sge {
	__aligned_u64 addr;
	__u32 length;
	__u32 lkey;
};

/* The values of enum ibv_send_flags. */
enum sroce_send_flags {
	SROCE_SEND_FENCE = 1 << 0,
	SROCE_SEND_SIGNALED = 1 << 1,
	SROCE_SEND_SOLICITED = 1 << 2,
	SROCE_SEND_INLINE = 1 << 3,
};

/*
 * The module advances a work queue's tail when an entry has completed, or
 * for a receive has been taken, and before the completion can be polled.
 * It ignores the fields that an opcode does not use.
 */
struct sroce_send_wqe {
	__aligned_u64 wr_id;
	__u8 opcode; /* enum ib_uverbs_wr_opcode */
	__u8 flags; /* SROCE_SEND_* */
	__u16 reserved0;
	/* Entries in sge[]; with SROCE_SEND_INLINE, bytes in its place. */
	__u32 count;
	union {
		__be32 imm;
		__u32 invalidate_rkey;
	};
	__u32 srqn; /* XRC: the peer's SRQ */
	union {
		struct {
			__aligned_u64 addr;
			__u32 rkey;
			__u32 flush_length;
			/* Also the eight bytes of an atomic write. */
			__aligned_u64 compare_add;
			__aligned_u64 swap;
			__u8 flush_type; /* enum ib_placement_type */
			__u8 flush_level; /* enum ib_selectivity_level */
		} rdma;
		struct {
			__aligned_u64 addr;
			__aligned_u64 length;
			__u32 key; /* the window's, from now on */
			__u32 access;
			__u32 mr_lkey;
		} bind;
		struct {
			__aligned_u64 ah; /* sroce_create_ah_resp.ah */
			__u32 qpn;
			__u32 qkey;
		} ud;
		__aligned_u64 room[5];
	};
	struct sroce_sge sge[];
};

struct sroce_recv_wqe {
	__aligned_u64 wr_id;
	__u32 count; /* entries in sge[] */
	__u32 reserved;
	struct sroce_sge sge[];
};

/* Status, opcode and flags have the values that struct ibv_wc gives them. */
struct sroce_cqe {
	__aligned_u64 wr_id;
	__u32 byte_len;
	union {
		__be32 imm;
		__u32 invalidated_rkey;
	};
	__u32 qpn;
	__u32 src_qpn;
	__u32 flags;
	__u8 status;
	__u8 opcode;
	__u8 header_type; /* enum sroce_header_type, with SROCE_CQE_GRH; else zero */
	__u8 reserved0;
	/* In nanoseconds, if the CQ was created with timestamps; else zero. */
	__aligned_u64 monotonic_time;
	__aligned_u64 wallclock_time;
};

/*
 * What a datagram's GRH holds. RoCE has no service level, and ConnectX NICs
 * report these values in its place. UCX drops IPv4 datagrams without them.
 */
enum sroce_header_type {
	SROCE_HEADER_IPV6 = 1,
	SROCE_HEADER_IPV4 = 2,
};

/* The values of enum ibv_wc_flags. */
enum sroce_cqe_flags {
	SROCE_CQE_GRH = 1 << 0,
	SROCE_CQE_WITH_IMM = 1 << 1,
	SROCE_CQE_WITH_INV = 1 << 3,
};

enum sroce_features {
	/* Each aligned 128 bytes of a WRITE become visible in ascending order. */
	SROCE_FEATURE_ASCENDING_WRITES = 1 << 0,
};

struct sroce_alloc_ucontext_resp {
	__aligned_u64 features; /* SROCE_FEATURE_*; ignore unknown bits */
};

/*
 * The CQ holds ibv_cq.cqe completions, which is at most ring.slots.
 *
 * If it ignores overrun and is full, the module advances tail by compare and
 * swap, and then overwrites the oldest entry. So its consumer copies an entry,
 * and uses the copy only if it then advances tail by compare and swap itself.
 */
struct sroce_create_cq_resp {
	struct sroce_ring_info ring;
};

/*
 * The new ring starts with the old one's indices, and the old one dies. The
 * consumer, which neither polls nor arms meanwhile, moves the entries over.
 */
struct sroce_resize_cq_resp {
	struct sroce_ring_info ring;
};

struct sroce_create_srq_resp {
	struct sroce_ring_info ring;
};

/*
 * For a resize. The command has no response, so this is the address of a
 * struct sroce_ring_info for the new ring. The module moves the entries over;
 * the producer must not post meanwhile.
 */
struct sroce_modify_srq_cmd {
	__aligned_u64 ring_info;
};

/*
 * The capabilities returned with the QP give the slots of each ring, and the
 * SGEs and inline bytes that an entry may have. The receive ring of a QP that
 * has no receive queue stays closed. An XRC target QP has no response.
 */
struct sroce_create_qp_resp {
	struct sroce_ring_info sq;
	struct sroce_ring_info rq;
};

struct sroce_create_ah_resp {
	__u32 ah;
	__u32 reserved;
};

#endif /* SROCE_ABI_H */

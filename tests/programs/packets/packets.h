/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Plays the peer of a QP on the server, the "subject", by writing its packets
 * by hand on the client's end of a veth. The peer's address belongs to no host.
 * Beside them, the client and server of ../verbs keep an ordinary connection.
 */
#ifndef PACKETS_H
#define PACKETS_H

#include "harness.h"
#include "wire/packet.h"

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define ONE_OF(...)                                \
	({                                         \
		const u64 all[] = { __VA_ARGS__ }; \
		all[random_below(COUNT(all))];     \
	})

static inline bool one_in(u32 n)
{
	return !random_below(n);
}

/* cable.c: frames out and in */

#define MAX_BURST 96

struct outgoing {
	struct sroce_packet pkt;
	const u8 *payload; /* NULL for noise */
	/* Once the headers are built, these bits of one byte are inverted. */
	u8 flip_offset;
	u8 flip_bits;
	bool bad_icrc;
};

struct burst {
	u32 count;
	struct outgoing packets[MAX_BURST];
};

/* How a burst is sent. */
enum {
	BATCHED = 1, /* as far as its packets' lengths allow */
	MARKED = 2, /* with "congestion experienced" */
	FROM_STRANGER = 4,
	FROM_OTHER_PORT = 8,
	SAME_ID = 16, /* for a batch's IPv4 packets, as GRO may merge them */
};

struct incoming {
	struct sroce_packet pkt;
	const u8 *payload; /* good until the next is received */
};

void cable_open(const char *netdev, const char *server_mac, const char *peer,
		const char *stranger);
union ibv_gid cable_peer_gid(void);
/* Returns the new packet, which is for the subject. */
struct sroce_packet *burst_add(struct burst *burst, u8 opcode, u32 psn,
			       u32 payload_len);
/* The packet as the subject will parse it. False if it is malformed. */
bool outgoing_parse(const struct outgoing *out, struct sroce_packet *pkt);
/* Empties the burst. */
void cable_send(struct burst *burst, int how);
/* The subject's next packet, if one has come. */
bool cable_receive(struct incoming *in);
void cable_await(struct incoming *in);

/* arena.c: the subject's memory, and what may happen to it */

#define AREA_BYTES 20480

enum area_name {
	WRITABLE,
	READABLE,
	ATOMIC,
	AT_THE_TOP, /* of the address space */
	PAGED,
	WINDOW, /* grants READs while it is bound */
	OTHER_PD,
	DEREGISTERED,
	RECEIVES,
	SINKS, /* of the subject's READs and atomics */
	SOURCES,
	AREAS
};

struct area {
	u8 *bytes;
	u64 iova;
	u32 length;
	u32 key;
	int remote_access; /* that the key gives to the subject's peer */
	struct ibv_mr *mr;
};

extern struct area areas[AREAS];

void arena_create(void);
void arena_drop_pages(void);
/* Where the range is, or NULL unless the key grants all of it. */
u8 *arena_find(u32 key, u64 addr, u32 length, int access);
void arena_allow_change(const u8 *bytes, u32 length);
void arena_allow_sending(const u8 *bytes, u32 length);
void arena_check_sent(const u8 *payload, u32 length);
void arena_check_original(u64 value);
/* Fails if other bytes have changed. Undoes the rest, and allows nothing more. */
void arena_check(void);

/* subject.c: the QP under test */

#define QUEUE_DEPTH 32
#define PIECES 3

struct subject {
	struct host host;
	struct setup setup;
	u8 service;
	u32 mtu;
	u32 peer_qpn; /* never used twice */
	u32 srqn;
	struct ibv_mw *window;
	u32 sends_posted;
	u32 receives_posted;
};

extern struct subject subject;

/* As subject.setup says, in the RESET state. */
void subject_create(bool shared_receives);
void subject_reach(enum ibv_qp_state state);
struct ibv_qp_attr subject_query(void);
/* Work requests are numbered in each queue, from 0. */
void subject_post_send(struct ibv_send_wr *wr);
void subject_post_receive(struct ibv_sge *list, int count);
void subject_bind_window(void);
void subject_fail_send_queue(void);
void subject_destroy(void);

static inline struct ibv_sge area_piece(enum area_name name, u32 offset,
					u32 length)
{
	return (struct ibv_sge){ areas[name].iova + offset, length,
				 areas[name].key };
}

/* messages.c: packets that are right */

void add_message(struct burst *burst, enum sroce_operation operation,
		 u16 ending, u32 psn, struct ibv_sge target);
void add_responses(struct burst *burst, u32 psn, u32 length);
void add_ack(struct burst *burst, u32 psn, u8 syndrome);
void aim(struct sroce_packet *pkt, struct ibv_sge target);

/* spoil.c */

struct ibv_sge random_range(enum area_name name);
/* Makes one thing wrong with a burst that is not empty. */
void spoil(struct burst *burst);

/* storm.c and rules.c */

void storm(u32 rounds);
extern const struct test_case rules[];

#endif /* PACKETS_H */

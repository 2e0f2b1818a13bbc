/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR Linux-OpenIB */
/*
 * The module's generic netlink family. It grows by new commands and attributes:
 * a reader skips those that it does not know.
 *
 * A caller sees the links of its own network namespace. Changes need
 * CAP_NET_ADMIN over the link's namespace, and so does seeing it from the
 * initial one. A change is made whole or not at all. Errors come with messages.
 */
#ifndef SROCE_NETLINK_H
#define SROCE_NETLINK_H

#define SROCE_GENL_NAME "sroce"
#define SROCE_GENL_VERSION 1

/* Each GET is a dump, of all links or of the one named by SROCE_A_LINK. */
enum sroce_command {
	SROCE_CMD_UNSPEC,
	SROCE_CMD_LINK_GET,
	SROCE_CMD_LINK_SET,
	SROCE_CMD_CC_GET,
	SROCE_CMD_CC_SET,
	SROCE_CMD_QP_GET,
};

enum sroce_batching_mode {
	SROCE_BATCHING_AUTO,
	SROCE_BATCHING_ON,
	SROCE_BATCHING_OFF,
};

/* Rates are in kb/s, and a limit of 0 is none. Times are in nanoseconds. */
enum sroce_attribute {
	SROCE_A_UNSPEC,
	SROCE_A_PAD,
	SROCE_A_LINK, /* string: the RDMA device's name, in every message */

	/* A link. The last two can be set; batching applies to new QPs. */
	SROCE_A_NETDEV, /* string */
	SROCE_A_ACTIVE, /* u8 */
	SROCE_A_MTU, /* u32, in bytes; also of a QP */
	SROCE_A_BATCHING, /* u8: enum sroce_batching_mode; also of a QP */
	SROCE_A_RATE_LIMIT, /* u32; also of a QP */

	/* Congestion control: one nest for each parameter. */
	SROCE_A_PARAM,
	SROCE_A_PARAM_NAME, /* string */
	SROCE_A_PARAM_VALUE, /* u32 */
	SROCE_A_PARAM_MIN, /* u32; this and the next three are not set */
	SROCE_A_PARAM_MAX, /* u32 */
	SROCE_A_PARAM_DEFAULT, /* u32 */
	SROCE_A_PARAM_UNIT, /* string */

	/* A QP. */
	SROCE_A_QPN, /* u32 */
	SROCE_A_QP_TYPE, /* u8: enum ib_qp_type, as the RDMA netlink has it */
	SROCE_A_QP_STATE, /* u8: enum ibv_qp_state */
	SROCE_A_PID, /* u32; absent for the kernel's, 0 if it is not visible */
	/* These four only once it is connected. */
	SROCE_A_PEER_QPN, /* u32 */
	SROCE_A_SOURCE, /* struct in6_addr; IPv4 is mapped */
	SROCE_A_PEER, /* struct in6_addr */
	SROCE_A_SOURCE_PORT, /* u32 */
	SROCE_A_SENDING_RATE, /* u32: over the last round trip or two */
	SROCE_A_CC_RATE, /* u32: DCQCN's limit */
	SROCE_A_RTT, /* u32: smoothed; 0 if never measured */
	SROCE_A_WINDOW, /* u32, in bytes */
	SROCE_A_SENT_BYTES, /* u64: whole IP packets, and same-host copies */
	SROCE_A_RETRANSMISSIONS, /* u64, in packets */
	SROCE_A_CNPS_RECEIVED, /* u64 */
	SROCE_A_CNPS_SENT, /* u64 */

	/* u8: of a link, for QPs that connect from now on. */
	SROCE_A_SAME_HOST,
	/* A flag: the link's netdev is not in the caller's namespace. */
	SROCE_A_ELSEWHERE,
	/*
	 * u8 each: of a link, for QPs that connect from now on; and of a
	 * reliable QP, what it has agreed with its peer.
	 */
	SROCE_A_EXTENSIONS,
	SROCE_A_MULTIPATH,
	/*
	 * u8: of a link. On holds for QPs that connect from now on, and needs
	 * CAP_NET_ADMIN in the initial user namespace. Off holds at once.
	 */
	SROCE_A_CROSS_LINK,
	/* u64: of a QP, counted like SROCE_A_SENT_BYTES. */
	SROCE_A_RCVD_BYTES,

	__SROCE_A_COUNT,
	SROCE_A_MAX = __SROCE_A_COUNT - 1
};

#endif /* SROCE_NETLINK_H */

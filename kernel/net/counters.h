/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A link's counters. Their names are what "rdma stat" shows, so they are
 * stable; Documentation/counters.md explains each.
 */
#ifndef SROCE_NET_COUNTERS_H
#define SROCE_NET_COUNTERS_H

#include <linux/types.h>

#define SROCE_COUNTERS(X)                                                                        \
	/* Traffic */                                                                            \
	X(sent_packets)                                                                          \
	X(sent_batches) X(rcvd_packets) X(rcvd_batches)                                          \
		X(retransmitted_packets)                                                         \
			X(batching_refused) /* Dropped on the way out */                         \
		X(no_route) X(local_drops) /* Dropped on the way in */                           \
		X(unknown_address) X(xfrm_policy_drops) X(                                       \
			malformed_packets) X(icrc_errors) X(unknown_qp)                          \
			X(rx_overruns) X(wrong_qp_state) X(wrong_service) X(                     \
				wrong_peer) X(wrong_pkey) X(wrong_qkey)                          \
				X(datagram_length_errors) X(out_of_buffer) X(                    \
					out_of_sequence) X(duplicate_request)                    \
					X(invalid_requests) X(                                   \
						remote_access_errors)                            \
						X(unexpected_responses) /* Seen by requesters */ \
		X(packet_seq_err) X(implied_nak_seq_err)                                         \
			X(local_ack_timeout_err)                                                 \
				X(rnr_nak_retry_err) /* Completions */                           \
		X(req_cqe_error) X(resp_cqe_error) X(cq_overruns)

#define SROCE_COUNTER_FIELD(name) u64 name;

struct sroce_counters {
	SROCE_COUNTERS(SROCE_COUNTER_FIELD)
};

#define sroce_count_add(link, name, n) this_cpu_add((link)->counters->name, n)
#define sroce_count(link, name) sroce_count_add(link, name, 1)

#endif

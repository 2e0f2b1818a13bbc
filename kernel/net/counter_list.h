/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A link's counters, for inclusion wherever COUNTER() is defined. Their names
 * are what "rdma stat" shows, so they are stable; Documentation/counters.md
 * explains each.
 */

/* clang-format off */

/* Traffic */
COUNTER(sent_packets),
COUNTER(sent_batches),
COUNTER(sent_bytes),
COUNTER(rcvd_packets),
COUNTER(rcvd_batches),
COUNTER(rcvd_bytes),
COUNTER(retransmitted_packets),
COUNTER(batching_refused),
COUNTER(page_faults),
COUNTER(busy_rnr_naks),
COUNTER(out_of_sequence),
COUNTER(same_host_bytes),
COUNTER(io_bytes_written),
COUNTER(io_bytes_read),
COUNTER(padding_bytes),
COUNTER(link_downed),

/* Dropped on the way out */
COUNTER(no_route),
COUNTER(local_drops),

/* Dropped on the way in */
COUNTER(unknown_address),
COUNTER(xfrm_policy_drops),
COUNTER(malformed_packets),
COUNTER(icrc_errors),
COUNTER(unknown_qp),
COUNTER(rx_overruns),
COUNTER(wrong_qp_state),
COUNTER(wrong_service),
COUNTER(wrong_peer),
COUNTER(wrong_pkey),
COUNTER(wrong_qkey),
COUNTER(datagram_length_errors),
COUNTER(out_of_buffer),
COUNTER(duplicate_request),
COUNTER(invalid_requests),
COUNTER(remote_access_errors),
COUNTER(unexpected_responses),

/* Seen by requesters */
COUNTER(packet_seq_err),
COUNTER(implied_nak_seq_err),
COUNTER(local_ack_timeout_err),
COUNTER(rnr_nak_retry_err),
COUNTER(probes),
COUNTER(path_changes),

/* Congestion */
COUNTER(np_ecn_marked_roce_packets),
COUNTER(np_overload_packets),
COUNTER(np_cnp_sent),
COUNTER(rp_cnp_handled),
COUNTER(rp_cnp_ignored),

/* Completions */
COUNTER(req_cqe_error),
COUNTER(resp_cqe_error),
COUNTER(cq_overruns),

/* Between sroce peers */
COUNTER(hellos_sent),
COUNTER(hellos_ignored),
COUNTER(polls_sent),
COUNTER(sacks_sent),

/* A device's memory */
COUNTER(io_bytes_streamed),
COUNTER(io_atomics),

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Tracepoints, under events/sroce. A link is known by its netdev's index. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM sroce

#if !defined(SROCE_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define SROCE_TRACE_H

#include <linux/tracepoint.h>

/* clang-format off */
TRACE_EVENT(sroce_rate,
	TP_PROTO(int ifindex, u32 qpn, u32 rate, u32 target, u32 alpha),
	TP_ARGS(ifindex, qpn, rate, target, alpha),
	TP_STRUCT__entry(
		__field(int, ifindex)
		__field(u32, qpn)
		__field(u32, rate)
		__field(u32, target)
		__field(u32, alpha)
	),
	TP_fast_assign(
		__entry->ifindex = ifindex;
		__entry->qpn = qpn;
		__entry->rate = rate;
		__entry->target = target;
		__entry->alpha = alpha;
	),
	TP_printk("ifindex=%d qpn=%u rate_kbps=%u target_kbps=%u alpha=%u/1024",
		  __entry->ifindex, __entry->qpn, __entry->rate, __entry->target,
		  __entry->alpha)
);

TRACE_EVENT(sroce_retransmit,
	TP_PROTO(int ifindex, u32 qpn, u32 psn, u32 psns, u32 window,
		 const char *cause),
	TP_ARGS(ifindex, qpn, psn, psns, window, cause),
	TP_STRUCT__entry(
		__field(int, ifindex)
		__field(u32, qpn)
		__field(u32, psn)
		__field(u32, psns)
		__field(u32, window)
		__array(char, cause, 12)
	),
	TP_fast_assign(
		__entry->ifindex = ifindex;
		__entry->qpn = qpn;
		__entry->psn = psn;
		__entry->psns = psns;
		__entry->window = window;
		strscpy(__entry->cause, cause, sizeof(__entry->cause));
	),
	TP_printk("ifindex=%d qpn=%u psn=%u psns=%u window=%u cause=%s",
		  __entry->ifindex, __entry->qpn, __entry->psn, __entry->psns,
		  __entry->window, __entry->cause)
);

TRACE_EVENT(sroce_drop,
	TP_PROTO(int ifindex, u32 packets, const char *reason),
	TP_ARGS(ifindex, packets, reason),
	TP_STRUCT__entry(
		__field(int, ifindex)
		__field(u32, packets)
		__array(char, reason, 24)
	),
	TP_fast_assign(
		__entry->ifindex = ifindex;
		__entry->packets = packets;
		strscpy(__entry->reason, reason, sizeof(__entry->reason));
	),
	TP_printk("ifindex=%d packets=%u reason=%s", __entry->ifindex,
		  __entry->packets, __entry->reason)
);

/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>

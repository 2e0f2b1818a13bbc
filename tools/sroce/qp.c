// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* sroce qp */

#include "command.h"
#include "link.h"
#include "output.h"

static const char *const types[] = {
	[1] = "GSI", [2] = "RC",      [3] = "UC",
	[4] = "UD",  [9] = "XRC_INI", [10] = "XRC_TGT",
};

static const char *const states[] = { "RESET", "INIT", "RTR", "RTS",
				      "SQD",   "SQE",  "ERR" };

static void print_address(const char *name, const struct reply *reply, int type)
{
	char text[INET6_ADDRSTRLEN];

	format_address(text, nla_data(reply->attrs[type]));
	print_string(name, text);
}

static void print_path(const struct reply *reply)
{
	fold_record();
	print_address("source", reply, SROCE_A_SOURCE);
	print_number("source_port", reply_number(reply, SROCE_A_SOURCE_PORT));
	print_address("peer", reply, SROCE_A_PEER);
	print_number("peer_qpn", reply_number(reply, SROCE_A_PEER_QPN));
}

static void print_qp(const struct reply *reply)
{
	print_number("qpn", reply_number(reply, SROCE_A_QPN));
	print_string("type", reply_name(reply, SROCE_A_QP_TYPE, types,
					ARRAY_SIZE(types)));
	print_string("state", reply_name(reply, SROCE_A_QP_STATE, states,
					 ARRAY_SIZE(states)));
	print_string("owner", reply->attrs[SROCE_A_PID] ? "user" : "kernel");
	if (reply_number(reply, SROCE_A_PID))
		print_number("pid", reply_number(reply, SROCE_A_PID));
	if (reply->attrs[SROCE_A_PEER])
		print_path(reply);

	fold_record();
	print_sending_settings(reply);
	print_extensions(reply);
	fold_record();
	print_rate("rate", reply_number(reply, SROCE_A_SENDING_RATE), NULL);
	print_rate("dcqcn_rate", reply_number(reply, SROCE_A_CC_RATE), "none");
	print_time("rtt", reply_number(reply, SROCE_A_RTT), "unknown");
	print_number("window", reply_number(reply, SROCE_A_WINDOW));
	fold_record();
	print_number("sent_bytes", reply_number(reply, SROCE_A_SENT_BYTES));
	print_number("rcvd_bytes", reply_number(reply, SROCE_A_RCVD_BYTES));
	print_number("retransmissions",
		     reply_number(reply, SROCE_A_RETRANSMISSIONS));
	print_number("cnps_received",
		     reply_number(reply, SROCE_A_CNPS_RECEIVED));
	print_number("cnps_sent", reply_number(reply, SROCE_A_CNPS_SENT));
}

static void show(char **words)
{
	show_records(SROCE_CMD_QP_GET, optional_word(words), print_qp);
}

static const struct verb verbs[] = {
	{ "show", "[show [LINK]]", show },
	{},
};

const struct object qp_object = {
	.name = "qp",
	.help = "rate_limit  the application's, from ibv_modify_qp_rate_limit()\n"
		"extensions  whether the peer is sroce, and both links allow them\n"
		"rate        what was sent over the last round trip or two\n"
		"dcqcn_rate  the limit that congestion has set\n"
		"window      how many bytes may be in flight",
	.verbs = verbs,
};

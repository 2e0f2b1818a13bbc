// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* sroce link */

#include <arpa/inet.h>
#include <string.h>

#include "command.h"
#include "link.h"
#include "output.h"

#define MAX_RATE_KBPS 4000000000U

static const char *const batching_modes[] = {
	[SROCE_BATCHING_AUTO] = "auto",
	[SROCE_BATCHING_ON] = "on",
	[SROCE_BATCHING_OFF] = "off",
};

void format_address(char text[INET6_ADDRSTRLEN], const void *gid)
{
	struct in6_addr address;

	memcpy(&address, gid, sizeof(address));
	if (IN6_IS_ADDR_V4MAPPED(&address))
		inet_ntop(AF_INET, &address.s6_addr32[3], text,
			  INET6_ADDRSTRLEN);
	else
		inet_ntop(AF_INET6, &address, text, INET6_ADDRSTRLEN);
}

static void print_switch(const char *name, const struct reply *reply, int type)
{
	if (reply->attrs[type])
		print_string(name, reply_number(reply, type) ? "on" : "off");
}

void print_extensions(const struct reply *reply)
{
	print_switch("extensions", reply, SROCE_A_EXTENSIONS);
	print_switch("multipath", reply, SROCE_A_MULTIPATH);
}

void print_sending_settings(const struct reply *reply)
{
	if (reply->attrs[SROCE_A_MTU])
		print_number("mtu", reply_number(reply, SROCE_A_MTU));
	print_string("batching",
		     reply_name(reply, SROCE_A_BATCHING, batching_modes,
				ARRAY_SIZE(batching_modes)));
	print_rate("rate_limit", reply_number(reply, SROCE_A_RATE_LIMIT),
		   "none");
}

static void print_link(const struct reply *reply)
{
	if (reply->attrs[SROCE_A_NETDEV])
		print_string("netdev", reply_string(reply, SROCE_A_NETDEV));
	print_string("state",
		     reply_number(reply, SROCE_A_ACTIVE) ? "ACTIVE" : "DOWN");
	print_sending_settings(reply);
	print_switch("same_host", reply, SROCE_A_SAME_HOST);
	print_extensions(reply);
	print_switch("cross_link", reply, SROCE_A_CROSS_LINK);
}

static void show(char **words)
{
	show_records(SROCE_CMD_LINK_GET, optional_word(words), print_link);
}

static uint8_t take_batching(char ***words)
{
	const char *word = take_word(words, "the batching mode");

	for (size_t mode = 0; mode < ARRAY_SIZE(batching_modes); mode++)
		if (!strcmp(word, batching_modes[mode]))
			return mode;
	usage_error("batching must be auto, on or off, not \"%s\"", word);
}

/* In kb/s; 0 for "none". */
static uint32_t take_rate(char ***words)
{
	if (!**words || strcmp(**words, "none"))
		return take_quantity(words, "rate", QUANTITY_KBPS, 1,
				     MAX_RATE_KBPS);
	++*words;
	return 0;
}

static void put_switch(struct nl_msg *request, int type, char ***words,
		       const char *name)
{
	const char *word = take_word(words, "on or off");
	uint8_t on = !strcmp(word, "on");

	if (!on && strcmp(word, "off"))
		usage_error("%s must be on or off, not \"%s\"", name, word);
	request_put(request, type, &on, sizeof(on));
}

static void set(char **words)
{
	struct nl_msg *request =
		new_request(SROCE_CMD_LINK_SET, take_word(&words, "the link"));

	do {
		const char *name = take_word(&words, "a setting");

		if (!strcmp(name, "batching")) {
			uint8_t mode = take_batching(&words);

			request_put(request, SROCE_A_BATCHING, &mode,
				    sizeof(mode));
		} else if (!strcmp(name, "same-host") ||
			   !strcmp(name, "same_host")) {
			put_switch(request, SROCE_A_SAME_HOST, &words, name);
		} else if (!strcmp(name, "cross-link") ||
			   !strcmp(name, "cross_link")) {
			put_switch(request, SROCE_A_CROSS_LINK, &words, name);
		} else if (!strcmp(name, "extensions")) {
			put_switch(request, SROCE_A_EXTENSIONS, &words, name);
		} else if (!strcmp(name, "multipath")) {
			put_switch(request, SROCE_A_MULTIPATH, &words, name);
		} else if (!strcmp(name, "rate") ||
			   !strcmp(name, "rate_limit")) {
			uint32_t rate = take_rate(&words);

			request_put(request, SROCE_A_RATE_LIMIT, &rate,
				    sizeof(rate));
		} else {
			usage_error("a link has no setting \"%s\"", name);
		}
	} while (*words);
	send_request(request, NULL, NULL);
}

static const struct verb verbs[] = {
	{ "show", "[show [LINK]]", show },
	{ "set",
	  "set LINK [batching auto|on|off] [rate RATE|none] [same-host|cross-link|extensions|multipath on|off]",
	  set },
	{ "add", "add [LINK] netdev NETDEV", link_add },
	{ "delete", "del LINK | netdev NETDEV", link_del },
	{},
};

const struct object link_object = {
	.name = "link",
	.help = "batching   applies to QPs that are made from now on\n"
		"same-host  lets the link's QPs reach each other without packets\n"
		"cross-link does so between links that both have it on, past any firewall\n"
		"extensions lets new QPs recover selectively; off is plain RoCEv2\n"
		"multipath  spreads each new QP to an sroce peer over ECMP paths\n"
		"rate       limits the link's QPs together: 500kbit, 200mbit, 2.5gbit, none",
	.verbs = verbs,
};

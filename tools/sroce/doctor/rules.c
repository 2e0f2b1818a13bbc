// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Skims this host's packet filter. Only the kernel can tell what a whole rule
 * set does to a packet, so these are warnings; peer.c sends real ones.
 */

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../system.h"
#include "doctor.h"

#define LIST_RULES                                       \
	"PATH=$PATH:/usr/sbin:/sbin; exec 2>/dev/null; " \
	"nft -n list ruleset || iptables-save; iptables-legacy-save"
#define PORT "4791"
#define ALLOW FIX "let UDP port " PORT " pass in both directions"

struct suspects {
	const char *port_rule, *policy, *nat;
	bool port_accepted;
};

static bool has(const char *line, const char *word)
{
	return strcasestr(line, word);
}

static void examine(struct suspects *found, const char *line)
{
	if (has(line, PORT) && (has(line, " drop") || has(line, " reject")))
		found->port_rule = line;
	else if (has(line, PORT) && has(line, " accept"))
		found->port_accepted = true;
	else if ((has(line, "policy drop") &&
		  (has(line, "hook input") || has(line, "hook output"))) ||
		 has(line, ":INPUT DROP") || has(line, ":OUTPUT DROP"))
		found->policy = line;
	else if (has(line, "masquerade") || has(line, "snat ") ||
		 has(line, "dnat "))
		found->nat = line;
}

void check_rules(void)
{
	struct suspects found = {};
	char *rules, *rest;

	if (geteuid()) {
		report_warning("firewall", "only root can read the rules" FIX
					   "sudo sroce doctor");
		return;
	}
	rules = read_command(LIST_RULES);
	rest = rules;
	while (rest) {
		const char *line = strsep(&rest, "\n");

		examine(&found, line + strspn(line, " \t"));
	}

	if (found.port_rule)
		report_warning("firewall",
			       "a rule stops RoCE packets: %s" ALLOW,
			       found.port_rule);
	else if (found.policy && !found.port_accepted)
		report_warning(
			"firewall",
			"no rule names RoCE's port, and a chain drops by default: %s" ALLOW,
			found.policy);
	else
		report_ok("firewall", "no rule was found that stops RoCE");
	if (found.nat)
		report_warning(
			"nat",
			"a packet that this rule rewrites gets a wrong ICRC: %s" FIX
			"if it applies to your peers, exempt UDP port " PORT
			" from it",
			found.nat);
	free(rules);
}

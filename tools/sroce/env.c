// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* sroce env: the environment that suits NCCL or UCX on this host. */

#include <net/if.h>
#include <netinet/in.h>
#include <stdlib.h>

#include "command.h"
#include "devices.h"
#include "gpu.h"
#include "output.h"

/* What the links that a job can use have in common. */
struct choice {
	char *devices; /* as "sroce0:1,sroce1:1" */
	char *netdevs;
	int gid_index; /* -1 if they differ */
	const char *gpudirect_obstacle;
};

/* Finds the first IPv4 address, or else the first global IPv6 one. */
static bool find_best_gid(const struct link *link, struct ibv_gid_entry *best)
{
	struct ibv_gid_entry gids[MAX_GIDS];
	int count = read_gids(link->name, gids);
	bool found = false;

	if (count < 0)
		fail("libibverbs cannot open %s: run \"sroce doctor\"",
		     link->name);
	for (int i = 0; i < count; i++) {
		const struct in6_addr *address = (void *)gids[i].gid.raw;

		if (IN6_IS_ADDR_V4MAPPED(address)) {
			*best = gids[i];
			return true;
		}
		if (!found && !IN6_IS_ADDR_LINKLOCAL(address)) {
			*best = gids[i];
			found = true;
		}
	}
	return found;
}

static char *join(const char *first, const char *second, const char *third)
{
	char *text;

	return allocated(asprintf(&text, "%s%s%s", first, second, third) < 0 ?
				 NULL :
				 text);
}

static void append(char **list, const char *name, const char *suffix)
{
	char *head = join(*list ?: "", *list ? "," : "", name);

	free(*list);
	*list = join(head, suffix, "");
	free(head);
}

static struct choice choose_links(const char *name)
{
	struct link *links = get_local_links(name);
	struct choice choice = {};

	for (const struct link *link = links; link->name[0]; link++) {
		char netdev[IF_NAMESIZE];
		struct ibv_gid_entry gid;

		/* The address may be on a VLAN above the link's own netdev. */
		if (!link->active || !find_best_gid(link, &gid) ||
		    !if_indextoname(gid.ndev_ifindex, netdev))
			continue;
		if (!choice.devices)
			choice.gid_index = gid.gid_index;
		else if (choice.gid_index != (int)gid.gid_index)
			choice.gid_index = -1;
		append(&choice.devices, link->name, ":1");
		append(&choice.netdevs, netdev, "");
		if (!choice.gpudirect_obstacle)
			choice.gpudirect_obstacle = gpudirect_obstacle(link);
	}
	free(links);
	if (!choice.devices)
		fail("%s is up and has an address in this namespace: run \"sroce doctor\"",
		     name ? "no such link" : "no link");
	return choice;
}

/* A link's name may hold anything that a shell would act on. */
static void print_quoted(const char *text)
{
	putchar('\'');
	for (; *text; text++)
		if (*text == '\'')
			fputs("'\\''", stdout);
		else
			putchar(*text);
	putchar('\'');
}

static void print_variable(const char *name, const char *value,
			   const char *reason)
{
	if (output_is_json()) {
		begin_record();
		print_string("name", name);
		print_string("value", value);
		print_string("reason", reason);
		end_record();
		return;
	}
	printf("export %s=", name);
	print_quoted(value);
	printf(" # %s\n", reason);
}

/* "=" asks NCCL for these very names, and not for all that start so. */
static void print_exact_names(const char *name, const char *list,
			      const char *reason)
{
	char *value = join("=", list, "");

	print_variable(name, value, reason);
	free(value);
}

/* One index serves all devices. Where they differ, the library must choose. */
static void print_gid_index(const char *name, int index)
{
	char value[16];

	if (index < 0)
		return;
	snprintf(value, sizeof(value), "%d", index);
	print_variable(name, value, "the GID of this host's address");
}

static void print_for_nccl(char **words)
{
	struct choice choice = choose_links(optional_word(words));

	begin_list();
	print_variable("NCCL_NET", "IB",
		       "fail rather than fall back to sockets");
	print_exact_names("NCCL_IB_HCA", choice.devices, "the links");
	print_exact_names("NCCL_SOCKET_IFNAME", choice.netdevs,
			  "their netdevs, for setting up");
	print_gid_index("NCCL_IB_GID_INDEX", choice.gid_index);
	if (choice.gpudirect_obstacle)
		print_variable("NCCL_NET_GDR_LEVEL", "LOC",
			       choice.gpudirect_obstacle);
	else
		print_variable(
			"NCCL_NET_GDR_LEVEL", "SYS",
			"receive into GPU memory, wherever the NIC is: the CPU copies");
	print_variable("NCCL_NET_GDR_READ", "0",
		       "send from RAM, as a CPU reads GPU memory slowly");
	/* All ranks must agree on it, whatever their hardware. */
	print_variable(
		"NCCL_PROTO", "^LL128",
		"it relies on an order of stores that no GPU has confirmed");
	end_list();
	free(choice.netdevs);
	free(choice.devices);
}

static void print_for_ucx(char **words)
{
	struct choice choice = choose_links(optional_word(words));

	begin_list();
	print_variable("UCX_NET_DEVICES", choice.devices, "the links");
	print_gid_index("UCX_IB_GID_INDEX", choice.gid_index);
	print_variable("UCX_FENCE_MODE", "weak",
		       "the default fence works on mlx5 devices only");
	print_variable(
		"UCX_IB_GPU_DIRECT_RDMA", "no",
		"UCX would also send from GPU memory, which a CPU reads slowly");
	end_list();
	free(choice.netdevs);
	free(choice.devices);
}

static const struct verb verbs[] = {
	{ "nccl", "nccl [LINK]", print_for_nccl },
	{ "ucx", "ucx [LINK]", print_for_ucx },
	{},
};

const struct object env_object = {
	.name = "env",
	.help = "Prints the settings that suit a library on this host, for one link or all:\n"
		"  eval \"$(sroce env nccl)\"",
	.verbs = verbs,
};

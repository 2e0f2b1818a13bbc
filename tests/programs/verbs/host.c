// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The two devices: opening and closing them, their GIDs and their counters. */

#include <unistd.h>
#include <netinet/in.h>

#include "kinds.h"

struct host client = { .memory.kind = &ram_kind };
struct host server = { .memory.kind = &ram_kind };

static bool gid_is_wanted(const struct ibv_gid_entry *entry)
{
	struct in6_addr address;

	memcpy(&address, entry->gid.raw, sizeof(address));
	return entry->gid_type == IBV_GID_TYPE_ROCE_V2 &&
	       !IN6_IS_ADDR_LINKLOCAL(&address) &&
	       options.ipv6 == !IN6_IS_ADDR_V4MAPPED(&address);
}

static void find_gid(struct host *host)
{
	struct ibv_gid_entry entry;

	for (int i = 0; i < host->port.gid_tbl_len; i++) {
		if (!ibv_query_gid_ex(host->context, 1, i, &entry, 0) &&
		    gid_is_wanted(&entry)) {
			host->gid = entry.gid;
			host->gid_index = i;
			return;
		}
	}
	errx(1, "%s has no global IPv%d GID", ibv_get_device_name(host->device),
	     options.ipv6 ? 6 : 4);
}

void host_open(struct host *host)
{
	host->context = check_made(ibv_open_device(host->device));
	check_equal(ibv_query_device(host->context, &host->limits), 0);
	check_equal(ibv_query_port(host->context, 1, &host->port), 0);
	find_gid(host);
	host->pd = check_made(ibv_alloc_pd(host->context));
	host->channel = check_made(ibv_create_comp_channel(host->context));
}

void host_close(struct host *host)
{
	qp_destroy(host);
	if (host->srq)
		check_equal(ibv_destroy_srq(host->srq), 0);
	if (host->xrcd)
		check_equal(ibv_close_xrcd(host->xrcd), 0);
	memory_destroy(host);
	check_equal(ibv_destroy_comp_channel(host->channel), 0);
	check_equal(ibv_dealloc_pd(host->pd), 0);
	check_equal(ibv_close_device(host->context), 0);
}

static void host_swap(struct host *host, struct host *other)
{
	struct host own = *host;

	if (!other->device) {
		other->device = host->device;
		other->memory.kind = &ram_kind;
		host_open(other);
	}
	*host = *other;
	*other = own;
}

/*
 * Turns to a second context on each device, or back. To the devices, those are
 * another program's. What they hold is left for the end of the process.
 */
void hosts_swap(void)
{
	static struct host other_client, other_server;

	host_swap(&client, &other_client);
	host_swap(&server, &other_server);
}

bool host_pages_on_demand(const struct host *host)
{
	struct ibv_device_attr_ex attr;

	check_equal(ibv_query_device_ex(host->context, NULL, &attr), 0);
	return attr.odp_caps.general_caps & IBV_ODP_SUPPORT;
}

long long host_counter(const struct host *host, const char *name)
{
	char path[IBV_SYSFS_PATH_MAX + 64];

	/* The core reads the device's counters at most once in a jiffy. */
	usleep(11000);
	snprintf(path, sizeof(path), "%s/ports/1/hw_counters/%s",
		 host->device->ibdev_path, name);
	return file_number(path, "");
}

/* Waits until a counter is no longer what it was. */
void host_await_count(const struct host *host, const char *name,
		      long long since)
{
	double start = seconds_now();

	while (host_counter(host, name) == since)
		keep_waiting(start, name);
}

struct ibv_ah_attr host_path(const struct host *host, union ibv_gid to)
{
	return (struct ibv_ah_attr){
		.is_global = 1,
		.port_num = 1,
		.grh.dgid = to,
		.grh.sgid_index = host->gid_index,
		.grh.hop_limit = 64,
	};
}

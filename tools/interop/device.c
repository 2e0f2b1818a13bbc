// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Chooses the device and the GID, and registers the buffer. */

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "device.h"
#include "util.h"

/* An address vector has 8 bits for the index. */
#define USABLE_GIDS 256

static const char *name_of(struct ibv_context *context)
{
	return ibv_get_device_name(context->device);
}

static bool gid_is_address(const struct ibv_gid_entry *gid,
			   const struct sockaddr_in6 *address)
{
	return gid->gid_type == IBV_GID_TYPE_ROCE_V2 &&
	       !memcmp(&gid->gid, &address->sin6_addr, sizeof(gid->gid)) &&
	       (!address->sin6_scope_id ||
		address->sin6_scope_id == gid->ndev_ifindex);
}

static bool find_gid(struct ibv_context *context, uint32_t only_port,
		     const struct sockaddr_in6 *address,
		     struct ibv_gid_entry *gid)
{
	struct ibv_port_attr attr;

	for (uint8_t port = only_port ?: 1;
	     port && !ibv_query_port(context, port, &attr); port++) {
		for (int i = 0; i < attr.gid_tbl_len && i < USABLE_GIDS; i++)
			if (!ibv_query_gid_ex(context, port, i, gid, 0) &&
			    gid_is_address(gid, address))
				return true;
		if (only_port)
			break;
	}
	return false;
}

static void consider_device(struct device *device, struct ibv_device *candidate,
			    const struct options *options,
			    const struct sockaddr_in6 *address)
{
	struct ibv_context *context = ibv_open_device(candidate);
	struct ibv_gid_entry gid = { .port_num = options->ib_port ?: 1 };

	if (!context) {
		note("cannot open %s: %s", ibv_get_device_name(candidate),
		     strerror(errno));
		return;
	}
	if (!(options->device && options->gid_index >= 0) &&
	    !find_gid(context, options->ib_port, address, &gid)) {
		ibv_close_device(context);
		return;
	}
	if (device->context)
		fail("both %s and %s have the TCP connection's address: choose one with --device",
		     name_of(device->context), name_of(context));
	device->context = context;
	device->gid = gid;
}

static void choose_device(struct device *device, const struct options *options,
			  const struct sockaddr_in6 *address)
{
	struct ibv_device **list = ibv_get_device_list(NULL);
	bool any = false;

	for (struct ibv_device **at = list; at && *at; at++) {
		if (options->device &&
		    strcmp(options->device, ibv_get_device_name(*at)))
			continue;
		any = true;
		consider_device(device, *at, options, address);
	}
	if (!any && options->device)
		fail("there is no RDMA device %s: ibv_devices lists them",
		     options->device);
	if (!any)
		fail("there is no RDMA device, or no provider for it");
	if (!device->context)
		fail("no RoCEv2 GID of %s is the TCP connection's address: %s",
		     options->device ?: "any device",
		     "use the RDMA netdev's, or give --device and --gid-index on both ends");
	ibv_free_device_list(list);
}

static void override_gid(struct device *device, int index)
{
	uint32_t port = device->gid.port_num;

	if (ibv_query_gid_ex(device->context, port, index, &device->gid, 0) ||
	    device->gid.gid_type != IBV_GID_TYPE_ROCE_V2)
		fail("port %u of %s has no RoCEv2 GID with index %d: \"ibv_devinfo -v\" lists them",
		     port, name_of(device->context), index);
}

static void register_buffer(struct device *device)
{
	void *buffer = mmap(NULL, BUFFER_BYTES, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	device->remote_access = IBV_ACCESS_REMOTE_WRITE |
				IBV_ACCESS_REMOTE_READ;
	if (device->attr.atomic_cap != IBV_ATOMIC_NONE)
		device->remote_access |= IBV_ACCESS_REMOTE_ATOMIC;
	if (buffer != MAP_FAILED)
		device->pd = ibv_alloc_pd(device->context);
	if (device->pd)
		device->mr = ibv_reg_mr(device->pd, buffer, BUFFER_BYTES,
					IBV_ACCESS_LOCAL_WRITE |
						device->remote_access);
	if (!device->mr)
		fail("cannot register %d KiB: %s; \"ulimit -l\" must allow that",
		     BUFFER_BYTES / 1024, strerror(errno));
}

void open_device(struct device *device, const struct options *options,
		 const struct sockaddr_in6 *address)
{
	const char *name;

	choose_device(device, options, address);
	if (options->gid_index >= 0)
		override_gid(device, options->gid_index);
	name = name_of(device->context);
	if (ibv_query_device(device->context, &device->attr) ||
	    ibv_query_port(device->context, device->gid.port_num,
			   &device->port_attr))
		fail("cannot query %s", name);
	if (device->port_attr.state != IBV_PORT_ACTIVE)
		fail("port %u of %s is down", device->gid.port_num, name);
	register_buffer(device);
	note("using port %u of %s, with GID index %u", device->gid.port_num,
	     name, device->gid.gid_index);
}

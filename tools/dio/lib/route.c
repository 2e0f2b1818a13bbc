// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Finds the device that leads to an address, and makes memory for it. */

#include <ifaddrs.h>
#include <net/if.h>
#include <sys/mman.h>

#include "fabric.h"
#include "util.h"

int route_open(struct route *route, struct sockaddr *address,
	       uint32_t timeout_ms)
{
	int err = 0;

	if (rdma_create_id(NULL, &route->id, NULL, RDMA_PS_TCP))
		return dio_cannot(errno, "find an RDMA device");
	if (rdma_resolve_addr(route->id, NULL, address, timeout_ms))
		err = dio_error(EHOSTUNREACH,
				"no RDMA link leads to the %s: %m",
				route->peer);
	else
		route->pd = ibv_alloc_pd(route->id->verbs);
	if (route->pd)
		return 0;
	err = err ?: dio_cannot(errno, "allocate a PD");
	route_close(route);
	return err;
}

static bool may_have_link(const struct ifaddrs *entry)
{
	return entry->ifa_addr && !(entry->ifa_flags & IFF_LOOPBACK) &&
	       (entry->ifa_addr->sa_family == AF_INET ||
		entry->ifa_addr->sa_family == AF_INET6);
}

int route_open_local(struct route *route, uint32_t timeout_ms)
{
	struct ifaddrs *list;

	if (getifaddrs(&list))
		return dio_cannot(errno, "list this host's addresses");
	for (struct ifaddrs *a = list; a && !route->pd; a = a->ifa_next)
		if (may_have_link(a))
			route_open(route, a->ifa_addr, timeout_ms);
	freeifaddrs(list);
	if (route->pd)
		return 0;
	return dio_error(
		EFAULT,
		"the CPU cannot reach the buffer, and there is no RDMA link");
}

void route_close(struct route *route)
{
	if (route->pd)
		ibv_dealloc_pd(route->pd);
	if (route->id)
		rdma_destroy_id(route->id);
	*route = (struct route){ .peer = route->peer };
}

/* Fresh pages, so that a peer sees nothing that the heap once held. */
int scratch_create(struct scratch *scratch, size_t size)
{
	void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (bytes == MAP_FAILED)
		return dio_cannot(errno, "allocate memory");
	scratch->bytes = bytes;
	scratch->size = size;
	return 0;
}

int scratch_register(struct scratch *scratch, const struct route *route)
{
	scratch->mr =
		ibv_reg_mr(route->pd, scratch->bytes, scratch->size,
			   IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ |
				   IBV_ACCESS_REMOTE_WRITE);
	return scratch->mr ? 0 :
			     dio_cannot(errno, "pin memory (see ulimit -l)");
}

void scratch_destroy(struct scratch *scratch)
{
	if (scratch->mr)
		ibv_dereg_mr(scratch->mr);
	if (scratch->bytes)
		munmap(scratch->bytes, scratch->size);
	*scratch = (struct scratch){};
}

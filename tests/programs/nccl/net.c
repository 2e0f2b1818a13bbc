// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Starts NCCL's InfiniBand transport, which makes no CUDA call. */

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "net.h"

#define FIRST_WITH_12 23000

const struct net *net;
static bool has_12;
static void *context;
static int no_traffic_class = -1;

void net_open(const char *library, size_t table_offset)
{
	void *nccl = dlopen(library, RTLD_LAZY);
	int (*get_version)(int *version);
	struct link_map *map;
	int version;

	if (!nccl)
		errx(1, "%s", dlerror());
	get_version = dlsym(nccl, "ncclGetVersion");
	check(get_version && !get_version(&version));
	check(!dlinfo(nccl, RTLD_DI_LINKMAP, &map));
	net = (const struct net *)(map->l_addr + table_offset);
	check(!strcmp(net->name, "IB"));
	has_12 = version >= FIRST_WITH_12;
	check(!(has_12 ? net->init_12(&context, 1, &no_traffic_class, NULL,
				      NULL) :
			 net->init_10(NULL, NULL)));
}

int net_find_device(const char *name)
{
	int count, found = -1;

	check(!net->devices(&count));
	for (int device = 0; device < count; device++) {
		struct properties it = {};

		check(!net->get_properties(device, &it));
		printf("device %s port %d, %d Mb/s, memory types %d, at %s\n",
		       it.name, it.port, it.megabits, it.memory_types,
		       it.pci_path ?: "no path");
		if (!strcmp(it.name, name))
			found = device;
	}
	check(found >= 0);
	return found;
}

/* Neither end blocks: each is called until it has its connection. */
void net_connect(int from, int to, void **sender, void **receiver)
{
	char handle[HANDLE_BYTES] = {};
	void *listener, *offload = NULL;

	check(!(has_12 ? net->listen_12(context, to, handle, &listener) :
			 net->listen_10(to, handle, &listener)));
	for (*sender = *receiver = NULL; !*sender || !*receiver;) {
		if (!*sender && has_12)
			check(!net->connect_12(context, from, handle, sender,
					       &offload));
		else if (!*sender)
			check(!net->connect_10(from, &no_traffic_class, handle,
					       sender, &offload));
		if (!*receiver)
			check(!net->accept(listener, receiver, &offload));
	}
	check(!net->close_listen(listener));
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What programs need from this host: the provider, device nodes and limits. */

#include <errno.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../devices.h"
#include "../libraries.h"
#include "../system.h"
#include "doctor.h"

#define AMPLE_LOCKED_BYTES (1 << 30)

/* Only for a namespace with no link, since ours hold the port too. */
void check_port(void)
{
	struct sockaddr_in any = { .sin_family = AF_INET,
				   .sin_port = htons(ROCE_PORT) };
	int sock = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	bool taken = bind(sock, (void *)&any, sizeof(any)) &&
		     errno == EADDRINUSE;

	close(sock);
	if (!taken)
		report_ok("port", "UDP port %d is free", ROCE_PORT);
	else if (!access("/sys/module/rdma_rxe", F_OK))
		report_problem(
			"port",
			"UDP port %d is taken, and rxe is loaded" FIX
			"delete its links with \"rdma link del\", and run \"rmmod rdma_rxe\"",
			ROCE_PORT);
	else
		report_problem("port",
			       "UDP port %d is taken" FIX
			       "stop what \"ss -ulpn sport %d\" shows",
			       ROCE_PORT, ROCE_PORT);
}

void check_locked_memory(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_MEMLOCK, &limit);
	if (limit.rlim_cur >= AMPLE_LOCKED_BYTES)
		report_ok("memlock", "programs may register 1 GiB or more");
	else
		report_warning(
			"memlock",
			"programs other than root's may register only %llu KiB" FIX
			"add \"* - memlock unlimited\" to /etc/security/limits.conf and log in again; a service needs LimitMEMLOCK=infinity",
			(unsigned long long)limit.rlim_cur / 1024);
}

/* A new namespace starts with it down. */
void check_loopback(void)
{
	struct ifreq request = {};

	if (ask_netdev("lo", SIOCGIFFLAGS, &request) &&
	    !(request.ifr_flags & IFF_UP))
		report_warning(
			"loopback",
			"lo is down, so local programs cannot use TCP to set up their QPs" FIX
			"ip link set lo up");
}

/* Returns whether we can open it. */
static bool check_node(const char *path, const char *module)
{
	struct stat node;
	bool ours = !access(path, R_OK | W_OK);

	if (stat(path, &node))
		report_problem(
			"access",
			"%s is missing" FIX
			"modprobe %s; start a container with the options of \"sroce container\"",
			path, module);
	else if (~node.st_mode & 0006 || !ours)
		report(ours ? VERDICT_WARNING : VERDICT_PROBLEM, "access",
		       "not every user may open %s" FIX
		       "chmod 666 %s, and look for the udev rule that changed it",
		       path, path);
	else
		report_ok("access", "every user may open %s", path);
	return ours;
}

void check_cm_node(void)
{
	check_node(CM_NODE, "rdma_ucm");
}

bool check_provider(const struct link *link)
{
	struct ibv_device *device = find_device(link->name);

	if (device) {
		report_ok("provider", "libibverbs sees %s", link->name);
		return check_node(device_node(device), "ib_uverbs");
	}
	if (access("/dev/infiniband", F_OK))
		check_node("/dev/infiniband", "ib_uverbs");
	else if (!library_is_system(own_library()))
		check_library(own_library(), link);
	else if (*library_complaint())
		report_problem(
			"provider",
			"libibverbs does not see %s: %s" FIX
			"install sroce-provider, or run \"make install\"",
			link->name, library_complaint());
	else
		report_problem(
			"provider",
			"libibverbs does not see %s" FIX
			"install sroce-provider, or run \"make install\"; in a container, see \"sroce container help\"",
			link->name);
	return false;
}

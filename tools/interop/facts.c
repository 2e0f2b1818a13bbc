// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What the report says about an end. It leaves out the names of devices and
 * netdevs, which udev may make from a MAC address, and the node's description,
 * which often has the host's name.
 */

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "facts.h"
#include "netdev.h"
#include "util.h"

#define SET_FACT(hello, fact, ...) \
	snprintf((hello)->facts[fact], TEXT_BYTES, __VA_ARGS__)

const char *const fact_names[FACT_COUNT] = {
	[FACT_TOOL] = "tool_version",
	[FACT_KERNEL] = "kernel",
	[FACT_LIBIBVERBS] = "libibverbs",
	[FACT_DRIVER] = "driver",
	[FACT_DRIVER_VERSION] = "driver_version",
	[FACT_BATCHING] = "batching_parameter",
	[FACT_VENDOR] = "vendor",
	[FACT_DEVICE] = "device",
	[FACT_FIRMWARE] = "firmware",
	[FACT_NETDEV_DRIVER] = "netdev_driver",
	[FACT_NETDEV_FIRMWARE] = "netdev_firmware",
	[FACT_OFFLOADS] = "offloads",
};

/* The library tells its version only by its file's name. */
static void describe_library(struct hello *hello)
{
	static const char stem[] = "/libibverbs.so.";
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[PATH_MAX];

	if (!maps)
		return;
	while (fgets(line, sizeof(line), maps)) {
		const char *file = strstr(line, stem);

		if (file)
			sscanf(file + strlen(stem), "%32[0-9.]",
			       hello->facts[FACT_LIBIBVERBS]);
	}
	fclose(maps);
}

/* A software device's parent is its NIC, whose driver is not the one we want. */
static void name_driver(struct hello *hello, const struct device *device)
{
	char path[PATH_MAX], text[PATH_MAX] = "";

	snprintf(path, sizeof(path), "%s/device/driver", sysfs_of(device));
	if (read_line(text, sizeof(text),
		      "%s/ports/%u/hw_counters/batching_refused",
		      sysfs_of(device), device->gid.port_num))
		SET_FACT(hello, FACT_DRIVER, "sroce");
	else if (read_line(text, sizeof(text), "%s/parent", sysfs_of(device)))
		SET_FACT(hello, FACT_DRIVER, "rdma_rxe");
	else if (realpath(path, text))
		SET_FACT(hello, FACT_DRIVER, "%.64s", strrchr(text, '/') + 1);
}

static void describe_device(struct hello *hello, const struct device *device)
{
	const struct ibv_device_attr *attr = &device->attr;
	const char *driver = hello->facts[FACT_DRIVER];
	char board[64];

	name_driver(hello, device);
	read_line(hello->facts[FACT_DRIVER_VERSION], TEXT_BYTES,
		  "/sys/module/%s/version", driver);
	read_line(hello->facts[FACT_BATCHING], TEXT_BYTES,
		  "/sys/module/%s/parameters/batching", driver);
	read_line(board, sizeof(board), "%s/board_id", sysfs_of(device));
	SET_FACT(hello, FACT_VENDOR, "0x%06x", attr->vendor_id);
	SET_FACT(hello, FACT_DEVICE, "part %u, revision %u%s%s",
		 attr->vendor_part_id, attr->hw_ver, *board ? ", board " : "",
		 board);
	SET_FACT(hello, FACT_FIRMWARE, "%.64s", attr->fw_ver);
}

void gather_facts(struct hello *hello, const struct device *device)
{
	struct utsname system;

	uname(&system);
	SET_FACT(hello, FACT_TOOL, SROCE_VERSION);
	SET_FACT(hello, FACT_KERNEL, "%s %s", system.release, system.machine);
	describe_library(hello);
	describe_device(hello, device);
	describe_netdev(hello, device->gid.ndev_ifindex);
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Whether the module is loaded, and if not, why it may not be able to. */

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "../system.h"
#include "doctor.h"

/* The line of a module in modules.dep or modules.builtin starts with its path. */
static const char *find_module(const char *list, const char *file)
{
	for (const char *at = list; (at = strstr(at, file)); at++) {
		const char *line = at;

		while (line > list && line[-1] != '\n' && line[-1] != ' ')
			line--;
		if (line == list || line[-1] == '\n')
			return line;
	}
	return NULL;
}

static bool demands_signatures(void)
{
	char *enforced = read_file("/sys/module/module/parameters/sig_enforce");
	char *lockdown = read_file("/sys/kernel/security/lockdown");
	bool demands = *enforced == 'Y' ||
		       (*lockdown && !strstr(lockdown, "[none]"));

	free(lockdown);
	free(enforced);
	return demands;
}

static void explain_absence(const char *kernel)
{
	char *other = first_match("/lib/modules/*/updates/sroce.ko*") ?:
			      first_match("/lib/modules/*/updates/*/sroce.ko*");

	if (other)
		report_problem(
			"module",
			"it is not installed for Linux %s, only as %s" FIX
			"install linux-headers-%s, and run \"dkms autoinstall\" or \"make install\"",
			kernel, other, kernel);
	else
		report_problem("module",
			       "it is not installed" FIX
			       "install sroce-dkms, or run \"make install\"");
	free(other);
}

static void explain_unloaded(const char *kernel)
{
	char *modules = read_file("/lib/modules/%s/modules.dep", kernel);
	char *built_in = read_file("/lib/modules/%s/modules.builtin", kernel);
	const char *core = find_module(modules, "/ib_core.ko") ?:
				   find_module(built_in, "/ib_core.ko");

	if (!core)
		report_problem(
			"module",
			"Linux %s has no RDMA core" FIX
			"on Ubuntu, install linux-modules-extra-%s; elsewhere, use a kernel with CONFIG_INFINIBAND",
			kernel, kernel);
	else if (strncmp(core, "kernel/", strlen("kernel/")))
		report_problem(
			"module",
			"a vendor's RDMA stack (%.*s) has symbol versions that keep sroce out" FIX
			"uninstall that stack, such as MLNX_OFED or DOCA-OFED, and use the kernel's own drivers",
			(int)strcspn(core, ":"), core);
	else if (!find_module(modules, "/sroce.ko"))
		explain_absence(kernel);
	else if (demands_signatures())
		report_problem(
			"module",
			"it is not loaded, and this kernel takes only signed modules" FIX
			"if \"modprobe sroce\" is refused, run \"mokutil --import /var/lib/dkms/mok.pub\" and reboot");
	else
		report_problem("module",
			       "it is not loaded" FIX
			       "modprobe sroce; if that fails, dmesg says why");
	free(built_in);
	free(modules);
}

bool check_module(void)
{
	struct utsname system;

	uname(&system);
	if (module_is_loaded()) {
		report_ok("module", "it is loaded into Linux %s",
			  system.release);
		return true;
	}
	explain_unloaded(system.release);
	return false;
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Makes this host a target through nvmet's configfs, and undoes that. */

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command.h"

#define CONFIGFS "/sys/kernel/config"
#define NVMET CONFIGFS "/nvmet"
#define MAX_NQN 223

/* It marks the subsystems that unserve may remove. */
#define MODEL "sroce-dio"

static bool holds(const char *folder, const char *name, const char *value)
{
	return !strcmp(attribute_get(folder, name), value);
}

static char **matches(const char *folder, const char *pattern)
{
	static char *none[1];
	glob_t found;

	return glob(join(folder, pattern), 0, NULL, &found) ? none :
							      found.gl_pathv;
}

static char *subsystem_path(const char *nqn)
{
	if (!*nqn || *nqn == '.' || strpbrk(nqn, "/*?[\\") ||
	    strlen(nqn) > MAX_NQN)
		die(EXIT_USAGE, "\"%s\" cannot be a subsystem's name", nqn);
	if (geteuid())
		die(EXIT_FAILED, "only root can set up or remove a target");
	return join(NVMET "/subsystems", nqn);
}

static void load_nvmet(void)
{
	static char *const modprobe[] = { "modprobe", "nvmet-rdma", NULL };
	pid_t child;

	if (!access(NVMET, F_OK))
		return;
	if (!posix_spawnp(&child, *modprobe, NULL, NULL, modprobe, environ))
		waitpid(child, NULL, 0);
	if (access(NVMET, F_OK))
		mount("configfs", CONFIGFS, "configfs", 0, NULL);
	if (access(NVMET, F_OK))
		die(EXIT_FAILED, "no " NVMET ": the kernel needs nvmet-rdma");
}

/* Returns the drive's full path, and whether it is a plain file. */
static char *check_drive(const char *name, bool *is_file)
{
	char *path = realpath(name, NULL);
	struct stat status;
	int fd;

	if (!path || stat(path, &status))
		die(EXIT_FAILED, "%s: %m", name);
	*is_file = S_ISREG(status.st_mode);
	if (!*is_file && !S_ISBLK(status.st_mode))
		die(EXIT_FAILED, "%s is neither a drive nor a file", name);
	/* This fails for a drive that is mounted. */
	fd = open(path, *is_file ? O_RDWR : O_RDWR | O_EXCL);
	if (fd < 0)
		die(EXIT_FAILED, "%s: %m", name);
	if (*is_file && status.st_size < 4096)
		die(EXIT_FAILED, "%s is smaller than a block", name);
	close(fd);
	return path;
}

static bool add_namespace(const char *subsystem,
			  const struct sroce_dio_options *target,
			  const char *drive, bool is_file)
{
	char *folder = format_text("%s/namespaces/%u", subsystem,
				   target->namespace_id);
	const char *uuid = namespace_uuid(target, drive);

	/* Not every file system can do direct I/O. */
	return !mkdir(folder, 0755) &&
	       attribute_set(folder, "device_path", drive) &&
	       attribute_set(folder, "buffered_io", is_file ? "1" : "0") &&
	       (!uuid || attribute_set(folder, "device_uuid", uuid)) &&
	       attribute_set(folder, "enable", "1");
}

static char *find_port(const struct listener *listener, const char *service)
{
	for (char **port = matches(NVMET, "ports/*"); *port; port++)
		if (holds(*port, "addr_trtype", "rdma") &&
		    listener_has_address(listener,
					 attribute_get(*port, "addr_traddr")) &&
		    holds(*port, "addr_trsvcid", service))
			return *port;
	return NULL;
}

static bool offer(const char *port, const char *subsystem)
{
	return !symlink(subsystem,
			join(join(port, "subsystems"), basename(subsystem)));
}

static bool listen_on(const struct listener *listener, unsigned int ip_port,
		      const char *subsystem)
{
	unsigned int number = 1;
	char service[12], *port;
	int err;

	sprintf(service, "%u", ip_port);
	port = find_port(listener, service);
	if (port)
		return offer(port, subsystem);
	while (mkdir(port = format_text(NVMET "/ports/%u", number++), 0755))
		if (errno != EEXIST)
			return false;
	if (attribute_set(port, "addr_trtype", "rdma") &&
	    attribute_set(port, "addr_adrfam", listener->family) &&
	    attribute_set(port, "addr_traddr", listener->address) &&
	    attribute_set(port, "addr_trsvcid", service) &&
	    offer(port, subsystem))
		return true;
	err = errno;
	rmdir(port);
	errno = err;
	return false;
}

/* A name may also have addresses that are on no RDMA link. */
static bool listen_on_any(struct listener *listeners, unsigned int ip_port,
			  const char *subsystem)
{
	bool any = false;

	for (struct listener *at = listeners; at->family; at++) {
		at->is_open = listen_on(at, ip_port, subsystem);
		any |= at->is_open;
	}
	return any;
}

static void print_listeners(const struct listener *listeners,
			    unsigned int ip_port, const char *drive)
{
	for (const struct listener *at = listeners; at->family; at++)
		if (at->is_open)
			printf("Whoever reaches %s, port %u, can now read and write %s.\n",
			       at->is_loopback ? "any address of this host" :
						 at->address,
			       ip_port, drive);
}

static bool remove_subsystem(const char *subsystem)
{
	/* A port that still offers another subsystem refuses to go. */
	for (char **port = matches(NVMET, "ports/*"); *port; port++)
		if (!unlink(join(join(*port, "subsystems"),
				 basename(subsystem))))
			rmdir(*port);
	for (char **path = matches(subsystem, "allowed_hosts/*"); *path; path++)
		unlink(*path);
	for (char **path = matches(subsystem, "namespaces/*"); *path; path++)
		rmdir(*path);
	return !rmdir(subsystem);
}

static __attribute__((noreturn)) void
give_up(const char *subsystem, const char *what, const char *name)
{
	int err = errno;

	remove_subsystem(subsystem);
	die(EXIT_FAILED, "cannot %s %s: %s", what, name,
	    err == ENODEV ? "no RDMA link has that address" : strerror(err));
}

int run_serve(const struct settings *s)
{
	const struct sroce_dio_options *target = &s->target;
	struct listener *listeners = listeners_find(&s->address);
	char *subsystem = subsystem_path(target->subsystem_nqn);
	bool is_file;
	char *drive = check_drive(s->file, &is_file);

	if (target->host_nqn)
		die(EXIT_USAGE,
		    "serve admits any host, so takes no --host-nqn");
	load_nvmet();
	if (mkdir(subsystem, 0755))
		die(EXIT_FAILED, "cannot create %s: %s", target->subsystem_nqn,
		    errno == EEXIST ? "it exists; choose another --nqn" :
				      strerror(errno));
	if (!attribute_set(subsystem, "attr_model", MODEL) ||
	    !attribute_set(subsystem, "attr_allow_any_host", "1") ||
	    !add_namespace(subsystem, target, drive, is_file))
		give_up(subsystem, "serve", drive);
	if (!listen_on_any(listeners, target->port, subsystem))
		give_up(subsystem, "listen on", target->address);
	if (s->json)
		printf("{\"port\": %u, \"namespace\": %u}\n", target->port,
		       target->namespace_id);
	else
		print_listeners(listeners, target->port, drive);
	return EXIT_SUCCESS;
}

int run_unserve(const struct settings *s)
{
	const char *nqn = s->target.subsystem_nqn;
	char *subsystem = subsystem_path(nqn);

	if (!holds(subsystem, "attr_model", MODEL))
		die(EXIT_FAILED, "sroce-dio does not serve %s", nqn);
	if (!remove_subsystem(subsystem))
		die(EXIT_FAILED, "cannot remove %s: %m", nqn);
	if (s->json)
		puts("{}");
	return EXIT_SUCCESS;
}

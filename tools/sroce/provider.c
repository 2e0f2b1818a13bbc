// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* sroce provider: names the provider in a bundled libibverbs' list of drivers. */

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"
#include "devices.h"
#include "libraries.h"
#include "output.h"

/* Not sroce.driver: a library may read the system's folder, which has that. */
#define DRIVER_FILE "sroce-system.driver"
/* libibverbs adds its own private ABI's number to the name. */
#define PROVIDER PROVIDER_DIR "/libsroce"
#define OTHER_WAY "set RDMAV_DRIVERS=" PROVIDER " instead"

static char **take_libraries(char **words)
{
	const char *path = optional_word(words) ?: getenv("CONDA_PREFIX");

	if (!path || !*path)
		usage_error(
			"no conda environment is active: name an environment's folder, a program or a libibverbs");
	return find_libraries(path);
}

static bool needs_driver_file(const char *library)
{
	return !library_is_system(library) && !library_is_renamed(library);
}

static void find_driver_file(char path[PATH_MAX], const char *library)
{
	char *folder = library_config_folder(library);

	if (!folder)
		fail("%s names no libibverbs.d folder: " OTHER_WAY, library);
	snprintf(path, PATH_MAX, "%s/" DRIVER_FILE, folder);
	free(folder);
}

/* It makes a new file, so that root does not write through a user's link. */
static void write_driver_file(const char *path)
{
	int file;

	umask(0);
	file = unlink(path) && errno != ENOENT ?
		       -1 :
		       open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			    0644);
	if (file < 0 || dprintf(file, "driver " PROVIDER "\n") < 0 ||
	    close(file))
		fail("cannot write %s: %s; %s", path, strerror(errno),
		     errno == EACCES ? "use sudo, or " OTHER_WAY : OTHER_WAY);
}

/* A library loads providers only if there is a device, so it takes one to tell. */
static void confirm(const char *library)
{
	struct link *links = module_is_loaded() ? get_local_links(NULL) : NULL;
	const char *failure = links && links->name[0] ?
				      try_library(library, links->name) :
				      NULL;

	if (failure)
		fail("%s still does not see %s: %s", library, links->name,
		     *failure ? failure : "run \"sroce doctor\"");
	free(links);
}

static void add_provider(char **words)
{
	char **libraries = take_libraries(words), **library;
	char file[PATH_MAX];
	bool any = false;

	for (library = libraries; *library; library++) {
		if (!needs_driver_file(*library))
			continue;
		find_driver_file(file, *library);
		write_driver_file(file);
		any = true;
	}
	for (library = libraries; *library; library++) {
		if (library_is_renamed(*library))
			fail("no file can help %s, which has been renamed: run \"" RENAMED_REMEDY
			     "\" to use the system's library in its place",
			     *library);
		confirm(*library);
	}
	if (!any)
		fputs("sroce: there is nothing to add, as the system's libibverbs is used\n",
		      stderr);
	free_libraries(libraries);
}

static void delete_provider(char **words)
{
	char **libraries = take_libraries(words), file[PATH_MAX];

	for (char **library = libraries; *library; library++) {
		if (!needs_driver_file(*library))
			continue;
		find_driver_file(file, *library);
		if (unlink(file) && errno != ENOENT)
			fail("cannot remove %s: %s", file, strerror(errno));
	}
	free_libraries(libraries);
}

static const struct verb verbs[] = {
	{ "add", "add [PATH]", add_provider },
	{ "delete", "del [PATH]", delete_provider },
	{},
};

const struct object provider_object = {
	.name = "provider",
	.help = "Makes a bundled libibverbs load the provider, by a file in its libibverbs.d.\n"
		"PATH is an environment's folder, a program or a library. The default is the\n"
		"active conda environment.",
	.verbs = verbs,
	.needs_verb = true,
};

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Finds the libibverbs of a program or an environment, and runs neither. */

#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libraries.h"
#include "output.h"
#include "system.h"

/* Under a conda prefix or the like, and in a Python environment's wheels. */
#define LIBRARIES_IN_FOLDER                        \
	"{{.,lib*,lib/*-linux-*}/libibverbs.so.1," \
	"lib*/python*/site-packages/*/libibverbs-*.so*}"
/* The path comes in a variable, so that it needs no quoting. */
#define LDD "ldd \"$SROCE_BINARY\" 2>/dev/null"
#define CONFIG_FOLDER "/libibverbs.d"

static bool file_name_starts(const char *path, const char *start)
{
	const char *slash = strrchr(path, '/');

	return !strncmp(slash ? slash + 1 : path, start, strlen(start));
}

/* Adds the file's real path, unless that is in the list already. */
static void add_library(char ***list, const char *file)
{
	char *path = realpath(file, NULL);
	size_t count = 0;

	while (path && (*list)[count] && strcmp((*list)[count], path))
		count++;
	if (!path || (*list)[count]) {
		free(path);
		return;
	}
	*list = allocated(reallocarray(*list, count + 2, sizeof(**list)));
	(*list)[count] = path;
	(*list)[count + 1] = NULL;
}

static void add_from_folder(char ***list, const char *folder)
{
	char *escaped = allocated(
		malloc(2 * strlen(folder) + sizeof("/" LIBRARIES_IN_FOLDER)));
	char *end = escaped;
	glob_t found;

	for (; *folder; *end++ = *folder++)
		if (strchr("\\*?[{,}", *folder))
			*end++ = '\\';
	memcpy(end, "/" LIBRARIES_IN_FOLDER, sizeof("/" LIBRARIES_IN_FOLDER));
	if (!glob(escaped, GLOB_BRACE, NULL, &found)) {
		for (size_t i = 0; i < found.gl_pathc; i++)
			add_library(list, found.gl_pathv[i]);
		globfree(&found);
	}
	free(escaped);
}

/* ldd's lines are "NAME => PATH (ADDRESS)" or "PATH (ADDRESS)". */
static void add_from_ldd(char ***list, const char *command)
{
	char *output = read_command(command), *rest = output, *line;

	while ((line = strsep(&rest, "\n"))) {
		char *path = strchr(line, '/'), *address = strrchr(line, ' ');

		if (!path || address < path)
			continue;
		*address = '\0';
		if (file_name_starts(path, "libibverbs"))
			add_library(list, path);
	}
	free(output);
}

/*
 * A program that does not link the library may still call dlopen(). The loader
 * looks for a preloaded library in the same places.
 */
static void add_from_binary(char ***list, const char *binary)
{
	setenv("SROCE_BINARY", binary, true);
	add_from_ldd(list, LDD);
	if (!**list)
		add_from_ldd(list, "LD_PRELOAD=libibverbs.so.1 " LDD);
}

/* The real path of a command in $PATH, or else of a file. The caller frees it. */
static char *locate(const char *name)
{
	char *folders = allocated(strdup(getenv("PATH") ?: "")),
	     *rest = folders;
	char candidate[PATH_MAX], *folder, *path = NULL;

	while (!path && !strchr(name, '/') && (folder = strsep(&rest, ":"))) {
		struct stat status;

		snprintf(candidate, sizeof(candidate), "%s/%s", folder, name);
		if (!stat(candidate, &status) && S_ISREG(status.st_mode))
			path = realpath(candidate, NULL);
	}
	free(folders);
	path = path ?: realpath(name, NULL);
	if (!path)
		fail("cannot find %s: %s", name, strerror(errno));
	return path;
}

/* The interpreter that a script's first line names, or NULL. */
static char *locate_interpreter(const char *script)
{
	FILE *file = fopen(script, "re");
	char line[PATH_MAX], *word = NULL;

	if (file && fgets(line, sizeof(line), file) && !strncmp(line, "#!", 2))
		word = strtok(line + 2, " \t\n");
	if (file)
		fclose(file);
	if (word && !strcmp(basename(word), "env")) {
		do {
			word = strtok(NULL, " \t\n");
		} while (word && (*word == '-' || strchr(word, '=')));
	}
	return word ? locate(word) : NULL;
}

static void add_from_file(char ***list, const char *file)
{
	char *interpreter = locate_interpreter(file);

	if (file_name_starts(file, "libibverbs"))
		add_library(list, file);
	else
		add_from_binary(list, interpreter ?: file);
	free(interpreter);
}

char **find_libraries(const char *name)
{
	char **list = allocated(calloc(1, sizeof(*list)));
	char *path = locate(name);
	struct stat status = {};

	stat(path, &status);
	if (S_ISDIR(status.st_mode))
		add_from_folder(&list, path);
	else if (S_ISREG(status.st_mode))
		add_from_file(&list, path);
	if (!*list && !S_ISDIR(status.st_mode))
		fail("%s is not a dynamically linked program or library, or a folder",
		     name);
	free(path);
	return list;
}

void free_libraries(char **libraries)
{
	for (char **library = libraries; *library; library++)
		free(*library);
	free(libraries);
}

const char *own_library(void)
{
	Dl_info library = { .dli_fname = "" };

	dladdr(dlsym(RTLD_NEXT, "ibv_get_device_list"), &library);
	return library.dli_fname;
}

static bool in_same_folder(const char *path, const char *other)
{
	struct stat a, b;

	return !stat(dirname(strdupa(path)), &a) &&
	       !stat(dirname(strdupa(other)), &b) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

bool library_is_system(const char *library)
{
	return in_same_folder(library, PROVIDER_DIR);
}

bool library_is_renamed(const char *library)
{
	return !file_name_starts(library, "libibverbs.so");
}

/* The folder is a string in the file, which conda rewrites as it installs. */
char *library_config_folder(const char *library)
{
	FILE *file = fopen(library, "re");
	char *text = NULL;
	size_t size;

	while (file && getdelim(&text, &size, '\0', file) > 0) {
		if (*text == '/' &&
		    !strcmp(strrchr(text, '/'), CONFIG_FOLDER)) {
			fclose(file);
			return text;
		}
	}
	if (file)
		fclose(file);
	free(text);
	return NULL;
}

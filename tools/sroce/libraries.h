/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Copies of libibverbs that programs bring along, as conda's do. */
#ifndef SROCE_TOOL_LIBRARIES_H
#define SROCE_TOOL_LIBRARIES_H

#include <stdbool.h>

/*
 * The libibverbs that a program or a shared library would load, or those in an
 * environment's folder. The list ends with NULL, and the caller frees it with
 * free_libraries(). A path that is none of these ends the program.
 */
char **find_libraries(const char *path);
void free_libraries(char **libraries);
/* The one that this command runs with. */
const char *own_library(void);

/* Whether the provider was installed for it. */
bool library_is_system(const char *library);
/*
 * Python wheels give their copy a name of its own. The provider asks for
 * libibverbs.so.1, so it would load the system's and register with that.
 */
bool library_is_renamed(const char *library);
#define RENAMED_REMEDY "export LD_PRELOAD=libibverbs.so.1"
/* Where it reads its list of providers, or NULL. The caller frees it. */
char *library_config_folder(const char *library);

#endif

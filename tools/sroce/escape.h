/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A name may hold any bytes. What these write is always valid UTF-8. */
#ifndef SROCE_TOOL_ESCAPE_H
#define SROCE_TOOL_ESCAPE_H

#include <stdio.h>

/* Controls, backslashes and bytes that are not UTF-8 become \xNN. */
void write_printable(FILE *file, const char *text);
/* With its quotes. A byte that is not UTF-8 becomes U+FFFD. */
void write_json_string(FILE *file, const char *text);

#endif

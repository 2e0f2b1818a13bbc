/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What a link and its QPs have in common. */
#ifndef SROCE_TOOL_LINK_H
#define SROCE_TOOL_LINK_H

#include "request.h"

/* Prints the MTU if there is one, the batching mode and the rate limit. */
void print_sending_settings(const struct reply *reply);

#endif

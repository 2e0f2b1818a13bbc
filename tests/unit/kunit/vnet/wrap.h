/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Puts a QP's counters where only hours of traffic would take them. */
#ifndef SROCE_VNET_WRAP_H
#define SROCE_VNET_WRAP_H

#include "endpoint.h"

/* Counters start no further than this from their wraps. */
#define WRAP_MAX_PACKETS 100
#define WRAP_MAX_MESSAGES 12

/* It wraps on the wire, and perhaps in the transport's 32 bits too. */
u32 wrap_choose_psn(void);
/* Moves all else that counts. The QP is connected, and has not been used. */
void wrap_approach(struct endpoint *end);
/*
 * As if @from had sent up to @psn and @to had acknowledged it all. Every PSN
 * that the transport has only remembered stays as it is.
 */
void wrap_leap(struct endpoint *from, struct endpoint *to, u32 psn);

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Sends what a reliable QP's responder owes. */
#ifndef SROCE_RESPONDER_RESPOND_H
#define SROCE_RESPONDER_RESPOND_H

#include "../qp/pass.h"

void sroce_responder_send(struct sroce_pass *pass);

#endif

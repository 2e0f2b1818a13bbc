/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Unreliable datagram QPs, of which the GSI QP is one. */
#ifndef SROCE_TRANSPORT_DATAGRAM_H
#define SROCE_TRANSPORT_DATAGRAM_H

#include "qp/pass.h"

void sroce_datagram_send(struct sroce_pass *pass);
void sroce_datagram_receive(struct sroce_pass *pass, struct sroce_rx *rx,
			    const struct sroce_packet *pkt);

#endif

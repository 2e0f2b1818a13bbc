/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Finds a connected QP's peer on another link of this host, for loopback.
 *
 * An address means nothing outside its namespace, so it cannot say where the
 * peer is. Instead a QP looks once, before its first request, for a QP that is
 * connected to it in turn. If there is none, it is like any other from then on.
 */
#ifndef SROCE_QP_CROSS_LINK_H
#define SROCE_QP_CROSS_LINK_H

#include "pass.h"

/* The caller serialises changes. Only allowing it can fail. */
int sroce_cross_link_allow(struct sroce_port *port, bool allow);
/* The port must outlive this by an RCU grace period. */
void sroce_cross_link_forget(struct sroce_port *port);

/* The QP has been given a peer that is not on its own link. */
void sroce_cross_link_start(struct sroce_qp *qp);
/* Ends the QP's search, or returns false if it has to try again. */
bool sroce_cross_link_search(struct sroce_pass *pass);
/* Its peer's port, while both ports allow loopback. Under RCU. */
struct sroce_port *sroce_cross_link_peer_port(const struct sroce_qp *qp);

#endif

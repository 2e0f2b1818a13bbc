/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Runs of packets that wait for a QP's runner. Softirqs are off throughout. */
#ifndef SROCE_TRANSPORT_INBOX_H
#define SROCE_TRANSPORT_INBOX_H

#include <linux/skbuff.h>

struct sroce_port;

struct sroce_inbox {
	struct sk_buff_head runs; /* its lock guards the rest too */
	u32 bytes;
	bool stalled; /* so the bytes count in the port's stalled_bytes */
};

/* Takes the skb, and drops it if there is no room. */
void sroce_inbox_add(struct sroce_inbox *inbox, struct sroce_port *port,
		     struct sk_buff *skb);

/* These two are for the runner, and not while the inbox is stalled. */
struct sk_buff *sroce_inbox_take(struct sroce_inbox *inbox);
void sroce_inbox_put_back(struct sroce_inbox *inbox, struct sk_buff *skb);

/*
 * A page fault lasts as long as the page's owner likes, so the inboxes of QPs
 * that wait for one share a limit. Past it, all runs but the first are dropped.
 */
void sroce_inbox_stall(struct sroce_inbox *inbox, struct sroce_port *port);
void sroce_inbox_unstall(struct sroce_inbox *inbox, struct sroce_port *port);

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Which of a link's QPs share a local queue. All of this may sleep. */
#ifndef SROCE_NET_QUEUE_TABLE_H
#define SROCE_NET_QUEUE_TABLE_H

#include "link.h"
#include "local_queue.h"
#include "path.h"

void sroce_queue_table_init(struct sroce_queue_table *table);

/*
 * The queue for this path's netdev, destination and class, or an ERR_PTR(). A
 * datagram QP has no one path, and gets a queue of its own.
 */
struct sroce_local_queue *sroce_local_queue_get(struct sroce_link *link,
						const struct sroce_path *path);
/* @queue may be NULL. */
void sroce_local_queue_put(struct sroce_link *link,
			   struct sroce_local_queue *queue);

#endif

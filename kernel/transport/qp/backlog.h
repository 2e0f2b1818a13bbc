/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The packets that wait for a QP's runner. Softirqs are off throughout. */
#ifndef SROCE_QP_BACKLOG_H
#define SROCE_QP_BACKLOG_H

#include <linux/skbuff.h>

struct sroce_port;

struct sroce_backlog {
	struct sk_buff_head skbs; /* its lock guards the rest too */
	u32 bytes;
	u32 filtered; /* skbs at the head; only the runner uses this */
	bool stalled; /* so the bytes count in the port's stalled_bytes */
	u8 lone_skbs; /* passes in a row that found one; the runner writes it */
};

/*
 * A pass usually waits for the end of the softirq, so that one ACK covers several
 * skbs. That only adds latency while skbs come one at a time. So after a few
 * such passes they run at once, but for a few in each period, which look again.
 */
#define SROCE_LONE_SKBS_TRIED 4
#define SROCE_LONE_SKBS_PERIOD 64

static inline void sroce_backlog_note_pass(struct sroce_backlog *backlog,
					   u32 skbs)
{
	if (skbs)
		WRITE_ONCE(backlog->lone_skbs,
			   skbs > 1 ? 0 :
				      (backlog->lone_skbs + 1) %
					      SROCE_LONE_SKBS_PERIOD);
}

static inline bool
sroce_backlog_expects_more(const struct sroce_backlog *backlog)
{
	return READ_ONCE(backlog->lone_skbs) < SROCE_LONE_SKBS_TRIED;
}

/* Takes the skb, and drops it if it does not fit. */
void sroce_backlog_add(struct sroce_backlog *backlog, struct sroce_port *port,
		       struct sk_buff *skb);

/* These two are for the runner, and not while the backlog is stalled. */
struct sk_buff *sroce_backlog_take(struct sroce_backlog *backlog);
void sroce_backlog_put_back(struct sroce_backlog *backlog, struct sk_buff *skb);

/*
 * A page fault lasts as long as the page's owner likes, so the backlogs of QPs
 * that wait for one share a limit. Past it, all skbs but the first are dropped.
 */
void sroce_backlog_stall(struct sroce_backlog *backlog,
			 struct sroce_port *port);
void sroce_backlog_unstall(struct sroce_backlog *backlog,
			   struct sroce_port *port);

/*
 * While it is stalled: drops the skbs for which @unwanted is true. It is asked
 * once about each, and must take no lock.
 */
void sroce_backlog_filter(struct sroce_backlog *backlog,
			  struct sroce_port *port,
			  bool (*unwanted)(struct sk_buff *skb, void *context),
			  void *context);

/* The next filter is asked about all of them. */
static inline void sroce_backlog_filter_anew(struct sroce_backlog *backlog)
{
	backlog->filtered = 0;
}

#endif

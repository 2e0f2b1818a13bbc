// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sends HELLOs, and believes those that fit the connection. */

#include "../../wire/extension.h"
#include "hello.h"

/* More PSNs than the largest window holds. */
#define MAX_PSN_DISTANCE SZ_128K

void sroce_hello_start(struct sroce_qp *qp)
{
	const struct sroce_link *link = &qp->port->link;

	qp->peer = (struct sroce_peer){};
	if (!sroce_qp_is_reliable(qp) || qp->loopback.enabled ||
	    !READ_ONCE(link->extensions))
		return;
	qp->peer = (struct sroce_peer){
		.extensions = true,
		.multipath = READ_ONCE(link->multipath),
		.hello_due = true,
		.hellos_left = SROCE_MAX_HELLOS,
	};
}

static bool read_hello(struct sroce_rx *rx, const struct sroce_packet *pkt,
		       struct sroce_hello *hello)
{
	u8 bytes[SROCE_HELLO_LEN];

	if (pkt->opcode != (SROCE_SERVICE_UD | SROCE_SEND_ONLY) ||
	    pkt->qkey != SROCE_HELLO_QKEY)
		return false;
	sroce_rx_read_start(rx, pkt, bytes, sizeof(bytes));
	return sroce_hello_parse(hello, bytes, pkt->payload_len);
}

u32 sroce_hello_find_qpn(struct sroce_link *link, struct sk_buff *skb)
{
	struct sroce_packet pkt;
	struct sroce_hello hello;
	struct sroce_rx rx;
	bool found;

	sroce_rx_open(&rx, link, skb);
	found = rx.left == 1 && sroce_rx_next(&rx, &pkt) &&
		read_hello(&rx, &pkt, &hello);
	sroce_rx_close(&rx);
	return found ? hello.qpn : SROCE_HELLO_QPN;
}

static bool psn_fits(const struct sroce_qp *qp, u32 wire_psn, bool reply)
{
	u32 ours = reply ? qp->req.next_psn : qp->resp.epsn;

	return abs((s32)(sroce_psn_expand(wire_psn, ours) - ours)) <=
	       MAX_PSN_DISTANCE;
}

void sroce_hello_receive(struct sroce_qp *qp, struct sroce_rx *rx,
			 const struct sroce_packet *pkt)
{
	struct sroce_peer *peer = &qp->peer;
	struct sroce_hello hello;

	lockdep_assert_held(&qp->lock);
	if (!peer->extensions || !read_hello(rx, pkt, &hello) ||
	    pkt->src_qpn != qp->attr.dest_qpn ||
	    !psn_fits(qp, pkt->psn, hello.flags & SROCE_HELLO_REPLY)) {
		sroce_qp_count(qp, hellos_ignored);
		return;
	}
	peer->heard = true;
	peer->takes_padding = hello.flags & SROCE_HELLO_PADDING;
	peer->multipath |= !!(hello.flags & SROCE_HELLO_MULTIPATH);
	if (hello.flags & SROCE_HELLO_REPLY)
		sroce_hello_answered(peer);
	else
		peer->reply_due = true;
}

/* One that cannot be allocated is as good as lost. */
static void send_hello(struct sroce_pass *pass, u8 flags, u32 psn)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_hello hello = {
		.flags = flags | SROCE_HELLO_PADDING |
			 (qp->peer.multipath ? SROCE_HELLO_MULTIPATH : 0),
		.qpn = qp->attr.dest_qpn,
	};
	struct sroce_packet pkt = {
		.opcode = SROCE_SERVICE_UD | SROCE_SEND_ONLY,
		.qpn = SROCE_HELLO_QPN,
		.psn = psn,
		.payload_len = SROCE_HELLO_LEN,
		.qkey = SROCE_HELLO_QKEY,
		.src_qpn = qp->id.value,
	};
	bool checksummed = pass->tx.checksummed;
	u8 bytes[SROCE_HELLO_LEN];

	if (!sroce_tx_start(&pass->tx, &pkt, SROCE_TX_CONTROL))
		return;
	sroce_hello_build(&hello, bytes);
	sroce_tx_append(&pass->tx, bytes, sizeof(bytes));
	sroce_tx_finish(&pass->tx);
	sroce_tx_flush(&pass->tx);
	/* It may overtake the packets before it, but those after it must not. */
	pass->tx.checksummed = checksummed;
	sroce_qp_count(qp, hellos_sent);
}

void sroce_hello_send(struct sroce_pass *pass)
{
	struct sroce_qp *qp = pass->qp;

	qp->peer.hello_due = false;
	qp->peer.hellos_left--;
	send_hello(pass, 0, qp->req.next_psn);
}

void sroce_hello_send_reply(struct sroce_pass *pass)
{
	pass->qp->peer.reply_due = false;
	send_hello(pass, SROCE_HELLO_REPLY, pass->qp->resp.epsn);
}

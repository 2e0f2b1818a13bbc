// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Puts packets on the veth with the right ICRCs, and takes the subject's off. */

#include <unistd.h>
#include <arpa/inet.h>
#include <net/if.h>
#include <netinet/ether.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>
#include <netpacket/packet.h>
#include <linux/virtio_net.h>

#include "packets.h"

#define GSO_UDP_L4 5
#define MAX_BATCH_PACKETS 64
#define MAX_BATCH_BYTES 60000
#define PEER_PORT 50000

/* What a packet socket reads and writes. */
struct frame {
	struct virtio_net_hdr offload;
	struct ether_header ethernet;
	u8 ip[64 * KIB];
};

static struct frame sent, received;
static union ibv_gid peer_gid, stranger_gid;
static u8 noise[2 * SROCE_MAX_PAYLOAD];
static u32 crc_table[256];
static int cable;
static u16 next_id;

/* The packets of the received frame that have yet to be returned. */
static const u8 *unread, *unread_end;

static u32 ip_len(void)
{
	return options.ipv6 ? sizeof(struct ip6_hdr) : sizeof(struct iphdr);
}

static u32 headers_len(void)
{
	return ip_len() + sizeof(struct udphdr);
}

static struct udphdr *udp_of(u8 *ip)
{
	return (struct udphdr *)(ip + ip_len());
}

static union ibv_gid parse_gid(const char *address)
{
	union ibv_gid gid;
	char text[64];

	snprintf(text, sizeof(text), "%s%s",
		 options.ipv6 ? "" : "::ffff:", address);
	check(inet_pton(AF_INET6, text, gid.raw) == 1, "bad address %s", text);
	return gid;
}

void cable_open(const char *netdev, const char *server_mac, const char *peer,
		const char *stranger)
{
	struct sockaddr_ll local = {
		.sll_family = AF_PACKET,
		.sll_protocol = htons(options.ipv6 ? ETH_P_IPV6 : ETH_P_IP),
		.sll_ifindex = if_nametoindex(netdev),
	};
	int on = 1, room = 16 * MIB;

	check(local.sll_ifindex, "no netdev %s", netdev);
	cable = socket(AF_PACKET, SOCK_RAW, 0);
	check(cable >= 0 &&
		      !setsockopt(cable, SOL_PACKET, PACKET_VNET_HDR, &on,
				  sizeof(on)) &&
		      !setsockopt(cable, SOL_SOCKET, SO_RCVBUFFORCE, &room,
				  sizeof(room)) &&
		      !bind(cable, (void *)&local, sizeof(local)),
	      "no packet socket: %m");
	check_made(ether_aton_r(server_mac, (void *)sent.ethernet.ether_dhost));
	sent.ethernet.ether_shost[0] = 2;
	sent.ethernet.ether_type = local.sll_protocol;
	peer_gid = parse_gid(peer);
	stranger_gid = parse_gid(stranger);

	random_fill(noise, sizeof(noise));
	for (u32 byte = 0; byte < COUNT(crc_table); byte++) {
		u32 crc = byte;

		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
		crc_table[byte] = crc;
	}
}

union ibv_gid cable_peer_gid(void)
{
	return peer_gid;
}

static u32 crc_of(u32 crc, const u8 *bytes, u32 len)
{
	while (len--)
		crc = crc >> 8 ^ crc_table[(u8)crc ^ *bytes++];
	return crc;
}

static u16 sum_of(u32 sum, const void *bytes, u32 len)
{
	for (const u16 *word = bytes; len; len -= 2)
		sum += *word++;
	while (sum >> 16)
		sum = (sum & 0xffff) + (sum >> 16);
	return sum;
}

/* The IP and UDP headers for @len bytes, with no checksums. */
static void put_headers(u8 *ip, u32 len, u16 id, int how)
{
	const u8 *from = how & FROM_STRANGER ? stranger_gid.raw : peer_gid.raw;
	u8 ecn = how & MARKED ? IPTOS_ECN_CE : IPTOS_ECN_ECT0;
	struct ip6_hdr *v6 = (void *)ip;
	struct iphdr *v4 = (void *)ip;

	memset(ip, 0, headers_len());
	udp_of(ip)->source = htons(PEER_PORT + !!(how & FROM_OTHER_PORT));
	udp_of(ip)->dest = htons(SROCE_UDP_PORT);
	udp_of(ip)->len = htons(sizeof(struct udphdr) + len);
	if (options.ipv6) {
		v6->ip6_flow = htonl(6 << 28 | ecn << 20);
		v6->ip6_plen = udp_of(ip)->len;
		v6->ip6_nxt = IPPROTO_UDP;
		v6->ip6_hlim = IPDEFTTL;
		memcpy(&v6->ip6_src, from, sizeof(v6->ip6_src));
		memcpy(&v6->ip6_dst, server.gid.raw, sizeof(v6->ip6_dst));
		return;
	}
	v4->version = 4;
	v4->ihl = sizeof(*v4) / 4;
	v4->tos = ecn;
	v4->tot_len = htons(headers_len() + len);
	v4->id = htons(id);
	v4->frag_off = htons(IP_DF);
	v4->ttl = IPDEFTTL;
	v4->protocol = IPPROTO_UDP;
	memcpy(&v4->saddr, from + 12, sizeof(v4->saddr));
	memcpy(&v4->daddr, server.gid.raw + 12, sizeof(v4->daddr));
}

/* Ones stand in for a route header, and for all that a router may change. */
static u32 icrc_of(const u8 *packet, u32 len, u16 id, int how)
{
	u8 start[128] __attribute__((aligned(8))), *ip = start + 8;
	u8 *bth = ip + headers_len();
	struct ip6_hdr *v6 = (void *)ip;
	struct iphdr *v4 = (void *)ip;

	memset(start, 0xff, ip - start);
	put_headers(ip, len, id, how);
	if (options.ipv6) {
		v6->ip6_flow |= htonl(0x0fffffff);
		v6->ip6_hlim = 0xff;
	} else {
		v4->tos = 0xff;
		v4->ttl = 0xff;
		v4->check = 0xffff;
	}
	udp_of(ip)->check = 0xffff;
	memcpy(bth, packet, SROCE_BTH_LEN);
	bth[4] = 0xff;
	return ~crc_of(crc_of(~0U, start, bth + SROCE_BTH_LEN - start),
		       packet + SROCE_BTH_LEN, len - SROCE_MIN_PACKET_LEN);
}

static u32 head_len(const struct outgoing *out)
{
	return sroce_opcodes[out->pkt.opcode].header_len ?: SROCE_BTH_LEN;
}

static u32 packet_len(const struct outgoing *out)
{
	return head_len(out) + out->pkt.payload_len +
	       sroce_packet_pad(&out->pkt) + SROCE_ICRC_LEN;
}

/* Up to @room bytes of it, which is at least enough for any headers. */
static void put_packet(u8 *bytes, const struct outgoing *out, u32 room)
{
	u32 len = packet_len(out) - head_len(out) - SROCE_ICRC_LEN;

	sroce_packet_build(&out->pkt, bytes);
	bytes[out->flip_offset % head_len(out)] ^= out->flip_bits;
	room -= head_len(out);
	memcpy(bytes + head_len(out),
	       out->payload ?: noise + out->pkt.psn % SROCE_MAX_PAYLOAD / 2,
	       len < room ? len : room);
}

bool outgoing_parse(const struct outgoing *out, struct sroce_packet *pkt)
{
	u8 head[SROCE_MAX_HEADER_LEN];

	put_packet(head, out, sizeof(head));
	return sroce_packet_parse(pkt, head, packet_len(out));
}

struct sroce_packet *burst_add(struct burst *burst, u8 opcode, u32 psn,
			       u32 payload_len)
{
	check(burst->count < MAX_BURST, "the burst is too long");
	burst->packets[burst->count] = (struct outgoing){
		.pkt.opcode = opcode,
		.pkt.qpn = subject.host.qp->qp_num,
		.pkt.psn = psn,
		.pkt.payload_len = payload_len,
		.pkt.srqn = subject.srqn,
		.pkt.qkey = QKEY,
		.pkt.src_qpn = subject.peer_qpn,
		.pkt.syndrome = SROCE_ACK_NO_CREDITS,
	};
	return &burst->packets[burst->count++].pkt;
}

static void ask_for_segments(u32 stride, u32 len)
{
	u32 address_len = options.ipv6 ? 16 : 4;
	struct udphdr *udp = udp_of(sent.ip);

	udp->check = sum_of(htons(IPPROTO_UDP) + udp->len,
			    (u8 *)udp - 2 * address_len, 2 * address_len);
	sent.offload = (struct virtio_net_hdr){
		.flags = VIRTIO_NET_HDR_F_NEEDS_CSUM,
		.gso_type = GSO_UDP_L4,
		.gso_size = stride,
		.csum_start = ETH_HLEN + ip_len(),
		.csum_offset = offsetof(struct udphdr, check),
		/* The skb's linear part ends here, often inside a header. */
		.hdr_len = ETH_HLEN + headers_len() +
			   random_below(len / stride) * stride +
			   random_below(SROCE_MIN_PACKET_LEN),
	};
}

/* Sends one frame, and returns how many of the packets it took. */
static u32 send_frame(const struct outgoing *packets, u32 count, int how)
{
	u32 stride = packet_len(packets), total = 0, n = 0, len;
	u8 *bytes = sent.ip + headers_len();
	struct iphdr *v4 = (void *)sent.ip;
	ssize_t size;

	do {
		u16 id = how & SAME_ID ? next_id : next_id + n;
		u32 icrc;

		len = packet_len(&packets[n]);
		put_packet(bytes + total, &packets[n], len);
		icrc = icrc_of(bytes + total, len, id, how) ^
		       packets[n].bad_icrc;
		put_unaligned(htole32(icrc), (u32 *)(bytes + total + len) - 1);
		total += len;
	} while (++n < count && how & BATCHED && n < MAX_BATCH_PACKETS &&
		 len == stride && packet_len(&packets[n]) <= stride &&
		 total + stride <= MAX_BATCH_BYTES);

	put_headers(sent.ip, total, next_id, how);
	next_id += n;
	if (!options.ipv6)
		v4->check = ~sum_of(0, v4, sizeof(*v4));
	sent.offload = (struct virtio_net_hdr){};
	if (n > 1)
		ask_for_segments(stride, total);
	size = bytes + total - (u8 *)&sent;
	check(write(cable, &sent, size) == size, "cannot send: %m");
	return n;
}

void cable_send(struct burst *burst, int how)
{
	for (u32 i = 0; i < burst->count;)
		i += send_frame(burst->packets + i, burst->count - i, how);
	burst->count = 0;
}

static bool is_for_peer(u8 *ip)
{
	struct ip6_hdr *v6 = (void *)ip;
	struct iphdr *v4 = (void *)ip;

	return (options.ipv6 ? v6->ip6_nxt : v4->protocol) == IPPROTO_UDP &&
	       udp_of(ip)->dest == htons(SROCE_UDP_PORT) &&
	       !(options.ipv6 ? memcmp(&v6->ip6_dst, peer_gid.raw, 16) :
				memcmp(&v4->daddr, peer_gid.raw + 12, 4)) &&
	       sroce_bth_qpn(ip + headers_len()) == subject.peer_qpn;
}

bool cable_receive(struct incoming *in)
{
	u32 len;

	while (unread == unread_end ||
	       sroce_bth_qpn(unread) != subject.peer_qpn) {
		ssize_t size =
			recv(cable, &received, sizeof(received), MSG_DONTWAIT);

		unread = unread_end;
		if (size < 0) {
			check(errno == EAGAIN, "cannot receive: %m");
			return false;
		}
		if (is_for_peer(received.ip)) {
			unread = received.ip + headers_len();
			unread_end = (u8 *)&received + size;
		}
	}
	len = unread_end - unread;
	if (received.offload.gso_size && received.offload.gso_size < len)
		len = received.offload.gso_size;
	check(sroce_packet_parse(&in->pkt, unread, len) &&
		      in->pkt.info.operation,
	      "the subject sent a malformed packet");
	in->payload = unread + in->pkt.info.header_len;
	for (u32 i = 0; i < sroce_packet_pad(&in->pkt); i++)
		check_equal(in->payload[in->pkt.payload_len + i], 0);
	unread += len;
	return true;
}

void cable_await(struct incoming *in)
{
	double since = seconds_now();

	while (!cable_receive(in))
		keep_waiting(since, "a packet");
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The ways in which a burst goes wrong, most of them by very little. */

#include "packets.h"

/* It is within the area, and often touches one of its ends. */
struct ibv_sge random_range(enum area_name name)
{
	u32 size = areas[name].length, mtu = subject.mtu;
	u32 length = ONE_OF(random_below(9), random_below(mtu + 2),
			    random_below(8 * mtu), mtu * random_below(8),
			    random_below(size));

	if (length > size)
		length = size;
	return area_piece(
		name, ONE_OF(0, size - length, random_below(size - length + 1)),
		length);
}

static void spoil_opcode(struct sroce_packet *pkt)
{
	pkt->opcode = ONE_OF(pkt->opcode - 1, pkt->opcode + 1,
			     subject.service | random_below(32),
			     subject.service | random_below(32),
			     random_below(256));
	if (!(sroce_opcodes[pkt->opcode].traits & SROCE_HAS_PAYLOAD) &&
	    !one_in(4))
		pkt->payload_len = 0;
}

static void spoil_range(struct sroce_packet *pkt)
{
	const struct area *area = &areas[random_below(AREAS)];

	switch (random_below(5)) {
	case 0:
		pkt->addr += ONE_OF(1, -1, 8, -8, PAGE, -PAGE, 1ULL << 32,
				    1ULL << 63);
		break;
	case 1:
		pkt->addr = ONE_OF(0, -1, -8, -(u64)pkt->length, area->iova);
		break;
	case 2:
		pkt->length = ONE_OF(0, pkt->length - 1, pkt->length + 1,
				     pkt->length + subject.mtu, GIB, GIB + 1,
				     2 * GIB, -1, -pkt->addr);
		break;
	case 3:
		pkt->rkey = ONE_OF(0, -1, pkt->rkey ^ 1, pkt->rkey ^ 256,
				   area->key);
		break;
	default:
		pkt->addr = area->iova;
		pkt->rkey = area->key;
	}
}

static void spoil_field(struct outgoing *out)
{
	struct sroce_packet *pkt = &out->pkt;

	switch (random_below(6)) {
	case 0:
		spoil_opcode(pkt);
		break;
	case 1:
		pkt->payload_len =
			ONE_OF(0, 1, pkt->payload_len - !!pkt->payload_len,
			       subject.mtu - 4, subject.mtu, subject.mtu + 1,
			       SROCE_MAX_PAYLOAD, SROCE_MAX_PAYLOAD + 1);
		break;
	case 2:
		pkt->psn += ONE_OF(1, -1, 2, random_below(64),
				   -random_below(64), BIT(23), BIT(23) - 1,
				   random_below(PSN_MASK));
		break;
	case 3:
		pkt->syndrome = ONE_OF(SROCE_AETH_NAK | random_below(6),
				       SROCE_AETH_RNR | 1, random_below(256));
		pkt->srqn ^= one_in(2);
		pkt->qkey ^= one_in(2);
		break;
	case 4:
		pkt->invalidate_rkey = areas[random_below(AREAS)].key;
		pkt->flush_type = random_below(16);
		pkt->flush_level = random_below(4);
		pkt->ack_request = true;
		break;
	default:
		out->flip_offset = random_below(256);
		out->flip_bits = BIT(random_below(8));
	}
}

/* It goes on for longer than it should, with more of one of its packets. */
static void prolong(struct burst *burst, u32 index)
{
	struct outgoing model = burst->packets[index];
	u32 count = burst->count + 1 + random_below(4);

	for (burst->count = index + 1;
	     burst->count < count && burst->count < MAX_BURST; burst->count++) {
		model.pkt.psn++;
		burst->packets[burst->count] = model;
	}
}

void spoil(struct burst *burst)
{
	u32 index = ONE_OF(0, burst->count - 1, random_below(burst->count));
	struct outgoing *other = &burst->packets[random_below(burst->count)];
	struct outgoing *out = &burst->packets[index], copy = *out;
	u32 shift = ONE_OF(1, -1, burst->count, -burst->count);

	switch (random_below(10)) {
	case 0:
		*out = *other;
		*other = copy;
		break;
	case 1:
		/* One is lost, and another comes twice. */
		*out = *other;
		break;
	case 2:
		prolong(burst, other - burst->packets);
		break;
	case 3:
		for (u32 i = 0; i < burst->count; i++)
			burst->packets[i].pkt.psn += shift;
		break;
	case 4 ... 6:
		spoil_range(&burst->packets[0].pkt);
		break;
	default:
		spoil_field(out);
	}
}

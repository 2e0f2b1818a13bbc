// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Cuts a request into pieces, and takes a piece through its stages. */

#include "dio.h"

static const enum stage whole_blocks[] = { STAGE_DIRECT, STAGE_END };
static const enum stage read_edge[] = { STAGE_FETCH_EDGE, STAGE_BOUNCE,
					STAGE_END };
static const enum stage write_edge[] = { STAGE_FETCH_EDGE, STAGE_BOUNCE,
					 STAGE_STORE_EDGE, STAGE_END };
static const enum stage flush[] = { STAGE_FLUSH, STAGE_END };
static const enum stage copy[] = { STAGE_COPY, STAGE_END };

static bool is_read(const struct piece *piece)
{
	return piece->request->asked.operation == SROCE_DIO_READ;
}

static void cut_blocks(const struct sroce_dio_info *info, struct piece *piece,
		       uint64_t offset, uint64_t left)
{
	uint32_t block = info->block_size;

	if (offset % block || left < block) {
		piece->length = MIN(left, block - offset % block);
		piece->stage = is_read(piece) ? read_edge : write_edge;
	} else {
		piece->length = MIN(left - left % block, info->max_transfer);
		piece->stage = whole_blocks;
	}
	piece->first_block = offset / block;
	piece->end_block = howmany(offset + piece->length, block);
}

void piece_cut(struct sroce_dio *dio, struct piece *piece,
	       struct request *request)
{
	const struct sroce_dio_request *asked = &request->asked;
	uint64_t left = asked->length - request->cut;

	*piece = (struct piece){ .request = request,
				 .serial = dio->serials++,
				 .start = request->cut };
	if (asked->operation == SROCE_DIO_FLUSH) {
		/* Like a read of every block, it follows all earlier writes. */
		piece->end_block = UINT64_MAX;
		piece->stage = flush;
	} else if (asked->operation == DIO_COPY) {
		piece->length = MIN(left, dio->info.max_transfer);
		piece->stage = copy;
	} else {
		cut_blocks(&dio->info, piece, asked->offset + request->cut,
			   left);
	}
	request->cut += piece->length;
	request->pieces++;
}

static unsigned int slot_of(struct sroce_dio *dio, const struct piece *piece)
{
	return piece - dio->pieces;
}

static uint64_t buffer_offset(const struct piece *piece)
{
	return piece->request->asked.buffer_offset + piece->start;
}

static int move_blocks(struct sroce_dio *dio, const struct piece *piece,
		       uint8_t opcode, struct ibv_sge data)
{
	struct nvme_command command = {
		.opcode = opcode,
		.nsid = htole32(dio->namespace_id),
		.dword10 = htole32(piece->first_block),
		.dword11 = htole32(piece->first_block >> 32),
		.dword12 = htole32(piece->end_block - piece->first_block - 1),
	};

	return step_command(dio->conn, slot_of(dio, piece), IO_QUEUE, &command,
			    data);
}

static int move_direct(struct sroce_dio *dio, const struct piece *piece)
{
	return move_blocks(dio, piece, is_read(piece) ? NVME_READ : NVME_WRITE,
			   remote_range(piece->request->asked.buffer,
					buffer_offset(piece), piece->length));
}

static int move_edge(struct sroce_dio *dio, const struct piece *piece,
		     uint8_t opcode)
{
	uint32_t block = dio->info.block_size;

	return move_blocks(dio, piece, opcode,
			   remote_range(&dio->bounce.buffer,
					slot_of(dio, piece) * block, block));
}

static int bounce(struct sroce_dio *dio, const struct piece *piece)
{
	const struct sroce_dio_request *asked = &piece->request->asked;
	uint32_t block = dio->info.block_size;
	uint32_t skip = (asked->offset + piece->start) % block;
	unsigned int slot = slot_of(dio, piece);
	struct ibv_sge ours, theirs;

	ours = local_range(&dio->bounce.buffer, slot * block + skip,
			   piece->length);
	theirs =
		local_range(asked->buffer, buffer_offset(piece), piece->length);
	return is_read(piece) ? step_copy(dio->conn, slot, theirs, ours) :
				step_copy(dio->conn, slot, ours, theirs);
}

static int send_flush(struct sroce_dio *dio, const struct piece *piece)
{
	struct nvme_command command = { .opcode = NVME_FLUSH,
					.nsid = htole32(dio->namespace_id) };

	return step_command(dio->conn, slot_of(dio, piece), IO_QUEUE, &command,
			    (struct ibv_sge){});
}

static int copy_buffers(struct sroce_dio *dio, const struct piece *piece)
{
	const struct request *request = piece->request;

	return step_copy(dio->conn, slot_of(dio, piece),
			 local_range(request->asked.buffer,
				     buffer_offset(piece), piece->length),
			 local_range(request->source,
				     request->asked.offset + piece->start,
				     piece->length));
}

int piece_begin_stage(struct sroce_dio *dio, struct piece *piece)
{
	switch (*piece->stage) {
	case STAGE_DIRECT:
		return move_direct(dio, piece);
	case STAGE_FETCH_EDGE:
		return move_edge(dio, piece, NVME_READ);
	case STAGE_BOUNCE:
		return bounce(dio, piece);
	case STAGE_STORE_EDGE:
		return move_edge(dio, piece, NVME_WRITE);
	case STAGE_FLUSH:
		return send_flush(dio, piece);
	default:
		return copy_buffers(dio, piece);
	}
}

void piece_end_stage(struct sroce_dio *dio, struct piece *piece)
{
	enum stage stage = *piece->stage++;

	if (stage == STAGE_DIRECT)
		dio->stats.direct_bytes += piece->length;
	if (stage == STAGE_FETCH_EDGE || stage == STAGE_STORE_EDGE)
		dio->stats.edge_bytes += dio->info.block_size;
	if (stage == STAGE_BOUNCE)
		dio->stats.bounced_bytes += piece->length;
	else if (stage != STAGE_COPY)
		dio->stats.commands++;
}

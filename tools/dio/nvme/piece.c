// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Cuts a request into pieces, and carries out a piece's stages. */

#include "target.h"

static const enum stage direct[] = { STAGE_DIRECT, STAGE_END };
static const enum stage bounced_read[] = { STAGE_FETCH, STAGE_BOUNCE,
					   STAGE_END };
static const enum stage bounced_write[] = { STAGE_BOUNCE, STAGE_STORE,
					    STAGE_END };
static const enum stage partial_write[] = { STAGE_FETCH, STAGE_BOUNCE,
					    STAGE_STORE, STAGE_END };
static const enum stage flush[] = { STAGE_FLUSH, STAGE_END };
static const enum stage copy[] = { STAGE_COPY, STAGE_END };

/* The one that target_register() made. It is NULL for staged CUDA memory. */
static const struct ibv_mr *mr_of(const struct sroce_dio_buffer *buffer)
{
	return SLIST_FIRST(&buffer->registrations)->mr;
}

static bool is_staged(const struct piece *piece)
{
	return !mr_of(piece->request->asked.buffer);
}

static bool is_read(const struct piece *piece)
{
	return piece->request->asked.operation == SROCE_DIO_READ;
}

static void cut_blocks(const struct sroce_dio_info *info, struct piece *piece,
		       uint64_t offset, uint64_t left)
{
	uint32_t block = info->block_size;

	piece->length = MIN(left - left % block, info->max_transfer);
	if (offset % block || left < block) {
		piece->length = MIN(left, block - offset % block);
		piece->stage = is_read(piece) ? bounced_read : partial_write;
	} else if (is_staged(piece)) {
		piece->length = MIN(piece->length, STAGING_SLOT_SIZE);
		piece->stage = is_read(piece) ? bounced_read : bounced_write;
	} else {
		piece->stage = direct;
	}
	piece->first_block = offset / block;
	piece->end_block = howmany(offset + piece->length, block);
}

static bool is_staged_copy(const struct piece *piece)
{
	return is_staged(piece) || !mr_of(piece->request->source);
}

void piece_cut(struct target *target, struct piece *piece,
	       struct request *request)
{
	const struct sroce_dio_request *asked = &request->asked;
	uint64_t left = asked->length - request->cut;

	*piece = (struct piece){ .request = request,
				 .serial = target->serials++,
				 .start = request->cut };
	if (asked->operation == SROCE_DIO_FLUSH) {
		/* Like a read of every block, it follows all earlier writes. */
		piece->end_block = UINT64_MAX;
		piece->stage = flush;
	} else if (asked->operation == DIO_COPY) {
		piece->length = MIN(left, target->info.max_transfer);
		piece->stage = copy;
	} else {
		cut_blocks(&target->info, piece, asked->offset + request->cut,
			   left);
	}
	request->cut += piece->length;
	request->pieces++;
}

static unsigned int slot_of(struct target *target, const struct piece *piece)
{
	return piece - target->pieces;
}

static uint64_t buffer_iova(const struct piece *piece)
{
	const struct sroce_dio_request *asked = &piece->request->asked;

	return asked->buffer->iova + asked->buffer_offset + piece->start;
}

static uint64_t source_iova(const struct piece *piece)
{
	const struct request *request = piece->request;

	return request->source->iova + request->asked.offset + piece->start;
}

/* Where the slot's own memory holds the piece's blocks. */
static uint64_t blocks_iova(struct target *target, const struct piece *piece)
{
	size_t slot = slot_of(target, piece);

	if (is_staged(piece))
		return (uintptr_t)target->staging.bytes +
		       slot * STAGING_SLOT_SIZE;
	return (uintptr_t)target->bounce.bytes + slot * target->info.block_size;
}

/* Where it holds the bytes that were asked for. */
static uint64_t bounce_iova(struct target *target, const struct piece *piece)
{
	uint64_t offset = piece->request->asked.offset + piece->start;

	return blocks_iova(target, piece) + offset % target->info.block_size;
}

bool piece_needs_cuda(const struct piece *piece)
{
	return (*piece->stage == STAGE_BOUNCE && is_staged(piece)) ||
	       (*piece->stage == STAGE_COPY && is_staged_copy(piece));
}

int piece_copy_by_cuda(struct target *target, const struct piece *piece)
{
	const struct sroce_dio_buffer *buffer = piece->request->asked.buffer;
	uint64_t theirs = buffer_iova(piece), ours;

	if (*piece->stage == STAGE_COPY)
		return buffer_copy_by_cuda(buffer, theirs,
					   piece->request->source,
					   source_iova(piece), piece->length);
	ours = bounce_iova(target, piece);
	if (is_read(piece))
		return cuda_copy(&buffer->cuda, theirs, ours, piece->length);
	return cuda_copy(&buffer->cuda, ours, theirs, piece->length);
}

static int send_command(struct target *target, const struct piece *piece,
			struct nvme_command command, struct ibv_sge data)
{
	unsigned int slot = slot_of(target, piece);

	command.nsid = htole32(target->namespace_id);
	return step_command(target->conn, slot,
			    FIRST_IO_QUEUE + slot % target->info.queues,
			    &command, data);
}

static int move_blocks(struct target *target, const struct piece *piece,
		       uint8_t opcode, const struct ibv_mr *mr, uint64_t iova)
{
	uint32_t blocks = piece->end_block - piece->first_block;
	struct nvme_command command = {
		.opcode = opcode,
		.dword10 = htole32(piece->first_block),
		.dword11 = htole32(piece->first_block >> 32),
		.dword12 = htole32(blocks - 1),
	};

	return send_command(target, piece, command,
			    remote_range(mr, iova,
					 blocks * target->info.block_size));
}

static int move_own_blocks(struct target *target, const struct piece *piece,
			   uint8_t opcode)
{
	return move_blocks(target, piece, opcode,
			   is_staged(piece) ? target->staging.mr :
					      target->bounce.mr,
			   blocks_iova(target, piece));
}

static struct ibv_sge buffer_range(const struct piece *piece)
{
	return local_range(mr_of(piece->request->asked.buffer),
			   buffer_iova(piece), piece->length);
}

static int bounce(struct target *target, const struct piece *piece)
{
	struct ibv_sge ours = local_range(
		target->bounce.mr, bounce_iova(target, piece), piece->length);
	unsigned int slot = slot_of(target, piece);

	if (is_read(piece))
		return step_copy(target->conn, slot, buffer_range(piece), ours);
	return step_copy(target->conn, slot, ours, buffer_range(piece));
}

int piece_post_stage(struct target *target, const struct piece *piece)
{
	const struct request *request = piece->request;

	switch (*piece->stage) {
	case STAGE_DIRECT:
		return move_blocks(target, piece,
				   is_read(piece) ? NVME_READ : NVME_WRITE,
				   mr_of(request->asked.buffer),
				   buffer_iova(piece));
	case STAGE_FETCH:
		return move_own_blocks(target, piece, NVME_READ);
	case STAGE_BOUNCE:
		return bounce(target, piece);
	case STAGE_STORE:
		return move_own_blocks(target, piece, NVME_WRITE);
	case STAGE_FLUSH:
		return send_command(target, piece,
				    (struct nvme_command){ .opcode =
								   NVME_FLUSH },
				    (struct ibv_sge){});
	default:
		return step_copy(target->conn, slot_of(target, piece),
				 buffer_range(piece),
				 local_range(mr_of(request->source),
					     source_iova(piece),
					     piece->length));
	}
}

void piece_end_stage(struct target *target, struct piece *piece)
{
	struct sroce_dio_stats *stats = &target->dio->stats;
	enum stage stage = *piece->stage++;

	if (stage == STAGE_DIRECT)
		stats->direct_bytes += piece->length;
	if ((stage == STAGE_FETCH || stage == STAGE_STORE) && !is_staged(piece))
		stats->edge_bytes += target->info.block_size;
	if (stage == STAGE_BOUNCE && is_staged(piece))
		stats->staged_bytes += piece->length;
	else if (stage == STAGE_BOUNCE)
		stats->bounced_bytes += piece->length;
	else if (stage != STAGE_COPY)
		stats->commands++;
}

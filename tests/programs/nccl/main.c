// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * sroce-nccl-test: moves messages with NCCL's own transport, and checks each
 * byte. It is both ends of one connection.
 *
 * Each round posts a few receives at once, as NCCL's proxy does. A receive is a
 * group of up to eight messages, each with a slot of its own in the buffers.
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "buffer.h"
#include "net.h"

#define GROUPS 2
#define MAX_GROUP 8
#define SLOT_BYTES (BUFFER_BYTES / GROUPS / MAX_GROUP)
/* So many bytes on each side of a message must stay as they were. */
#define MARGIN 64
#define UNTOUCHED 0xee

struct group {
	int count;
	size_t offsets[MAX_GROUP];
	size_t sizes[MAX_GROUP];
	void *targets[MAX_GROUP];
	void *mrs[MAX_GROUP];
	void *receive;
	void *sends[MAX_GROUP];
};

static void *sender, *receiver;
static struct buffer source, target;
static unsigned long long messages, bytes, flushes;

/* Every order of magnitude is as likely, and some messages are empty. */
static void prepare_message(struct group *group, int i, size_t slot)
{
	size_t offset = slot * SLOT_BYTES + MARGIN + random() % MARGIN;
	size_t size = random() % ((SLOT_BYTES - 3 * MARGIN) >> random() % 17);

	for (size_t at = 0; at < size; at += sizeof(int))
		memcpy(source.bytes + offset + at, &(int){ random() },
		       sizeof(int));
	memset(target.bytes + offset - MARGIN, UNTOUCHED, size + 2 * MARGIN);
	group->offsets[i] = offset;
	group->sizes[i] = size;
	group->targets[i] = target.address + offset;
	group->mrs[i] = target.mr;
}

static void post_receive(struct group *group, size_t first_slot)
{
	int tags[MAX_GROUP] = { 0, 1, 2, 3, 4, 5, 6, 7 };
	void *profiles[MAX_GROUP] = {};

	*group = (struct group){ .count = 1 + random() % MAX_GROUP };
	for (int i = 0; i < group->count; i++)
		prepare_message(group, i, first_slot + i);
	while (!group->receive)
		check(!net->irecv(receiver, group->count, group->targets,
				  group->sizes, tags, group->mrs, profiles,
				  &group->receive));
}

/* Each polls on the entry that the receiver WRITEs to say where it goes. */
static void post_sends(struct group *group)
{
	for (int i = 0; i < group->count; i++)
		while (!group->sends[i])
			check(!net->isend(sender,
					  source.address + group->offsets[i],
					  group->sizes[i], i, source.mr, NULL,
					  &group->sends[i]));
}

static void await(void *request, int *sizes)
{
	for (int done = 0; !done;)
		check(!net->test(request, &done, sizes));
}

static void check_message(size_t offset, size_t size)
{
	const unsigned char *placed = (void *)(target.bytes + offset);

	check(!memcmp(placed, source.bytes + offset, size));
	for (int i = 0; i < MARGIN; i++)
		check(placed[-1 - i] == UNTOUCHED &&
		      placed[size + i] == UNTOUCHED);
	messages++;
	bytes += size;
}

static void finish(struct group *group)
{
	int sizes[MAX_GROUP];
	void *flush = NULL;

	await(group->receive, sizes);
	check(!net->iflush(receiver, group->count, group->targets, sizes,
			   group->mrs, &flush));
	if (flush) {
		await(flush, NULL);
		flushes++;
	}
	for (int i = 0; i < group->count; i++) {
		check((size_t)sizes[i] == group->sizes[i]);
		check_message(group->offsets[i], group->sizes[i]);
		await(group->sends[i], NULL);
	}
}

static void run_round(void)
{
	struct group groups[GROUPS];

	for (int i = 0; i < GROUPS; i++)
		post_receive(&groups[i], i * MAX_GROUP);
	for (int i = 0; i < GROUPS; i++)
		post_sends(&groups[i]);
	for (int i = 0; i < GROUPS; i++)
		finish(&groups[i]);
}

int main(int argc, char **argv)
{
	if (argc != 8)
		errx(2,
		     "usage: sroce-nccl-test LIBRARY TABLE_OFFSET FROM_LINK TO_LINK FROM_KIND TO_KIND ROUNDS");
	setvbuf(stdout, NULL, _IOLBF, 0);
	net_open(argv[1], strtoul(argv[2], NULL, 16));
	net_connect(net_find_device(argv[3]), net_find_device(argv[4]), &sender,
		    &receiver);
	source = buffer_register(sender, argv[5]);
	target = buffer_register(receiver, argv[6]);
	for (int rounds = atoi(argv[7]); rounds > 0; rounds--)
		run_round();
	check(!net->dereg_mr(sender, source.mr));
	check(!net->dereg_mr(receiver, target.mr));
	check(!net->close_send(sender) && !net->close_recv(receiver));
	printf("%llu messages, %llu bytes and %llu flushes were right\n",
	       messages, bytes, flushes);
	return 0;
}

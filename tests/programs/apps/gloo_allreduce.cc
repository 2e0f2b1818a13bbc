// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The same sums as in mpi_allreduce.c, over Gloo's ibverbs transport. */

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include <gloo/allreduce_ring_chunked.h>
#include <gloo/barrier_all_to_all.h>
#include <gloo/rendezvous/context.h>
#include <gloo/rendezvous/file_store.h>
#include <gloo/transport/ibverbs/device.h>

static const int LONGEST = 1 << 18;

static long element(int length, int i)
{
	return length + 7919L * i;
}

/* Gloo's own does not wait for its sends, and aborts if it is destroyed first. */
struct FullBarrier : gloo::BarrierAllToAll {
	using BarrierAllToAll::BarrierAllToAll;

	void run() override
	{
		BarrierAllToAll::run();
		for (auto &buffer : sendBuffers_)
			buffer->waitSend();
	}
};

int main(int argc, char **argv)
{
	if (argc != 6) {
		fprintf(stderr, "usage: %s DEVICE GID_INDEX FOLDER RANK RANKS\n", argv[0]);
		return 2;
	}

	int rank = std::stoi(argv[4]), ranks = std::stoi(argv[5]);
	auto device = gloo::transport::ibverbs::CreateDevice({ argv[1], 1, std::stoi(argv[2]) });
	auto context = std::make_shared<gloo::rendezvous::Context>(rank, ranks);
	gloo::rendezvous::FileStore store(argv[3]);

	context->connectFullMesh(store, device);

	FullBarrier barrier(context);

	for (int length = 1; length <= LONGEST; length *= 8) {
		std::vector<long> sums(length);

		for (int i = 0; i < length; i++)
			sums[i] = (rank + 1) * element(length, i);

		gloo::AllreduceRingChunked<long> allreduce(context, { sums.data() }, length);

		allreduce.run();
		/* Its buffers must outlive what the peer still sends and receives. */
		barrier.run();
		for (int i = 0; i < length; i++) {
			if (sums[i] == ranks * (ranks + 1) / 2 * element(length, i))
				continue;
			fprintf(stderr, "rank %d: sum %d of %d is wrong\n", rank, i, length);
			return 1;
		}
	}
	printf("rank %d of %d: all sums are right\n", rank, ranks);
	fflush(stdout);
	/*
	 * Gloo's thread posts a new receive after it has woken this one, and its
	 * destructors do not wait for that before they destroy the QP.
	 */
	std::_Exit(0);
}

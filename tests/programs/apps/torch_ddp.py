#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""One rank of a PyTorch job over MPI: an allreduce, and some steps of DDP.

Each rank also trains a copy of the model on all ranks' data, by itself. DDP
averages the gradients, so the two must end up alike.
"""

import copy

import torch
import torch.distributed as distributed

ELEMENTS = 1 << 19
WIDTH, BATCH, STEPS = 256, 8, 3


def check_allreduce(rank, ranks):
    ramp = torch.arange(ELEMENTS, dtype=torch.int64)
    vector = ramp * (rank + 1)
    distributed.all_reduce(vector)
    assert torch.equal(vector, ramp * sum(range(1, ranks + 1)))


def train(model, inputs):
    model.zero_grad()
    model(inputs).square().mean().backward()
    with torch.no_grad():
        for weights in model.parameters():
            weights -= weights.grad


def check_training(rank, ranks):
    # The ranks start apart, so that DDP has to broadcast the weights.
    torch.manual_seed(rank)
    shared = torch.nn.parallel.DistributedDataParallel(torch.nn.Sequential(
        torch.nn.Linear(WIDTH, WIDTH), torch.nn.ReLU(),
        torch.nn.Linear(WIDTH, WIDTH)))
    alone, untrained = (copy.deepcopy(shared.module) for _ in range(2))
    torch.manual_seed(ranks)
    for batches in torch.randn(STEPS, ranks, BATCH, WIDTH):
        train(shared, batches[rank])
        train(alone, batches)
    for got, expected, start in zip(shared.parameters(), alone.parameters(),
                                    untrained.parameters()):
        assert torch.allclose(got, expected, atol=1e-6)
        assert not torch.allclose(got, start, atol=1e-4)


torch.set_num_threads(1)
distributed.init_process_group("mpi")
place = distributed.get_rank(), distributed.get_world_size()
check_allreduce(*place)
check_training(*place)
print("rank %d of %d: all sums and weights are right" % place, flush=True)
distributed.destroy_process_group()

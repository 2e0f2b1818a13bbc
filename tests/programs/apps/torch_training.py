#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""One rank of a DDP job over MPI, which fits a small model to a function.

    torch_training.py STEPS FOLDER

It leaves its losses and the time of each step in FOLDER/RANK.json.
"""

import hashlib
import json
import sys
import time
from pathlib import Path

import torch
import torch.distributed as distributed

INPUTS, WIDTH, BATCH = 16, 352, 8
LEARNING_RATE = 0.02


def train(steps):
    # The ranks differ in their data, and in their weights until DDP's
    # broadcast.
    torch.manual_seed(distributed.get_rank())
    inputs = torch.randn(BATCH, INPUTS)
    targets = inputs.sin().sum(1, keepdim=True)
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Sequential(
        torch.nn.Linear(INPUTS, WIDTH), torch.nn.ReLU(),
        torch.nn.Linear(WIDTH, WIDTH), torch.nn.ReLU(),
        torch.nn.Linear(WIDTH, 1)))
    optimizer = torch.optim.SGD(model.parameters(), LEARNING_RATE)
    losses, seconds = [], []
    for _ in range(steps):
        start = time.monotonic()
        optimizer.zero_grad()
        loss = torch.nn.functional.mse_loss(model(inputs), targets)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
        seconds.append(time.monotonic() - start)
    weights = torch.nn.utils.parameters_to_vector(model.parameters()).detach()
    return {"losses": losses, "seconds": seconds,
            "gradient_bytes": weights.nbytes,
            "weights_hash": hashlib.sha256(
                repr(weights.tolist()).encode()).hexdigest()}


torch.set_num_threads(1)
distributed.init_process_group("mpi")
Path(sys.argv[2], f"{distributed.get_rank()}.json").write_text(
    json.dumps(train(int(sys.argv[1]))))
distributed.destroy_process_group()

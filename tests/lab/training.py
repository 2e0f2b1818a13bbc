# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Trains a small model with PyTorch's DDP, with a rank on each host."""

import json
import tempfile
from pathlib import Path
from typing import List, NamedTuple

from .cluster import Cluster

# With all of its components, Open MPI's allreduce hangs among these hosts.
COLLECTIVES = "--mca coll basic,libnbc,tuned"


class Rank(NamedTuple):
    """What one rank reports. The lists have an entry for each step."""

    losses: List[float]
    seconds: List[float]
    gradient_bytes: int
    weights_hash: str


def train(cluster: Cluster, steps: int, mpirun_options: str) -> List[Rank]:
    reports = Path(tempfile.mkdtemp(dir=cluster.guest.io))
    cluster.guest.run(cluster.mpirun(
        f"{COLLECTIVES} {mpirun_options}",
        f"torch_training.py {steps} /io/{reports.name}"), 600)
    return [Rank(**json.loads((reports / f"{rank}.json").read_text()))
            for rank in range(len(cluster.hosts))]

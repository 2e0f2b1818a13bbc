# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A step of PyTorch's DDP on four hosts: with the preload, and without."""

import functools
import statistics

from lab.cluster import Cluster, Link
from lab.training import train

from .allreduce import HOST_LINK, SLEEPY
from .report import SROCE, TCP, Figures
from .rig import Rig, Row, Table, with_pytorch

HOSTS = 4
# In its first steps, DDP regroups the gradients and MPI makes its connections.
WARM_UP_STEPS, TIMED_STEPS = 3, 21


@functools.cache
def _cluster(rig: Rig) -> Cluster:
    return Cluster(rig.network(SROCE), HOSTS, HOST_LINK,
                   Link(HOSTS * HOST_LINK.megabits))


def _measure(sizes: str, rig: Rig, column: str) -> Figures:
    cluster = _cluster(rig)
    preload = (f"{cluster.preload()} -x SROCE_AGG_SIZES={sizes}"
               if column == SROCE else "")
    before = cluster.node.statistics()["bytes"]
    ranks = train(cluster, WARM_UP_STEPS + TIMED_STEPS, f"{SLEEPY} {preload}")
    passed = cluster.node.statistics()["bytes"] - before
    return {
        "ms a step": 1e3 * max(statistics.median(rank.seconds[WARM_UP_STEPS:])
                               for rank in ranks),
        "KiB of gradients": ranks[0].gradient_bytes / 1024,
        "KiB at the node": passed / 1024,
        "last loss": statistics.mean(rank.losses[-1] for rank in ranks)}


TABLE = Table(
    f"Training on {HOST_LINK.megabits} Mb/s links, through a node and with "
    "Open MPI over TCP, by wall clock under User-Mode Linux", with_pytorch,
    [Row("train-ddp-auto", functools.partial(_measure, "auto"), (SROCE, TCP)),
     Row("train-ddp-all", functools.partial(_measure, "all"), (SROCE,))],
    runs=1)

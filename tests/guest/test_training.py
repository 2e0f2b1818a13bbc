# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""PyTorch's DDP learns the same through an aggregation node as without."""

import pytest

from lab.cluster import Cluster, Link
from lab.training import train

pytestmark = [pytest.mark.guests("training"), pytest.mark.long]

HOSTS, STEPS = 4, 12


def test_training_through_a_node(network):
    cluster = Cluster(network, HOSTS, Link(100), Link(HOSTS * 100))
    by_mpi = train(cluster, STEPS, "")
    by_node = train(cluster, STEPS,
                    f"{cluster.preload()} -x SROCE_AGG_SIZES=all")
    statistics = cluster.node.wait_until_empty()
    print(by_mpi, by_node, statistics, sep="\n")

    # MPI adds in another order, so the last digits may differ.
    for theirs, ours in zip(by_mpi, by_node):
        assert ours.losses == pytest.approx(theirs.losses, rel=1e-4)
    first, *_, last = map(sum, zip(*(rank.losses for rank in by_node)))
    assert last < first / 2
    assert len({rank.weights_hash for rank in by_node}) == 1
    # The broadcast of the first weights is as long as a step's gradients.
    assert statistics["bytes"] // by_node[0].gradient_bytes == STEPS + 1
    assert statistics["groups_failed"] == 0

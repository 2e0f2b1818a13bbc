# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""MPI programs give right results with libsroce-agg-mpi.so preloaded."""

import pytest

from lab.aggregation import Node

pytestmark = pytest.mark.guests("7.3")
long = pytest.mark.long


@pytest.mark.parametrize("preload, change, operations", [
    (True, "", 15), pytest.param(False, "", 0, marks=long),
    pytest.param(True, "((OMPI_COMM_WORLD_RANK)) || unset SROCE_AGG_NODE", 0,
                 marks=long),
    pytest.param(True, "((OMPI_COMM_WORLD_RANK)) || SROCE_AGG_NODE+=:1", 0,
                 marks=long),
    pytest.param(True, "SROCE_AGG_NODE+=:4k", 0, marks=long)],
    ids=["preloaded", "plain", "one_has_no_node", "one_has_a_wrong_node",
         "malformed_node"])
def test_mpi(pair, preload, change, operations):
    root = Node(pair.server, 4792)
    script = pair.client.guest.io / "rank"
    script.write_text(f"export SROCE_AGG_NODE={pair.server.address()}\n"
                      f"{change}\nexec sroce-agg-mpi-program")
    output = pair.client.guest.run(f"""
        {pair.client.enter} mpirun --allow-run-as-root -n 3 --oversubscribe \
            --mca pml ob1 --mca btl self,sm --mca smsc ^cma \
            {"-x LD_PRELOAD=libsroce-agg-mpi.so" * preload} bash /io/rank
        """, 300)
    assert output.count("is content") == 3, output
    assert ("leaving this" in output) == (preload and not operations), output
    assert ("SROCE_AGG_NODE takes an address" in output) == ("4k" in change)
    counted = root.wait_until_empty()
    assert operations == (counted["small_operations"]
                          + counted["streamed_operations"])

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A WRITE's bytes become visible in ascending order, as NCCL needs them to.

An emulated arm64 CPU keeps its host's order of stores. So there, this shows
the order of the instructions, and not that the barriers suffice.
"""

import pytest

from lab.guest import Guest
from lab.network import Network, Pair
from lab.programs import run_verbs

WRITES = "order.one_entry order.eight_entries order.blocks order.packets"


def check_both_paths(pair):
    run_verbs(pair, WRITES)
    before = pair.client.counters()
    run_verbs(Pair(pair.client, pair.client), WRITES)
    assert (pair.client.counters() - before)["same_host_bytes"]


@pytest.mark.guests("7.3", "arm64")
def test_reader_on_a_second_cpu(pair):
    check_both_paths(pair)


@pytest.mark.long
@pytest.mark.needs_qemu
@pytest.mark.guests("6.12")
@pytest.mark.parametrize("feature, present", [
    ("fsrm", True), ("fsrm", False), ("avx", False)])
def test_other_processors(flavour, feature, present):
    """Each has its own memcpy(), or makes sroce take another routine."""
    changes = f"+erms,+{feature}" if present else f"-{feature}"
    with Guest(flavour,
               qemu_options=["-cpu", f"max,-la57,{changes}"]) as guest:
        assert (feature in guest.run("cat /proc/cpuinfo").split()) == present
        check_both_paths(Network(guest).veth_pair().add_links())
        guest.check_console()


@pytest.mark.guests("7.3", "debian12", "arm64")
def test_query(pair):
    run_verbs(pair, "order.query_rc order.query_uc order.query_xrc "
              "order.query_ud")

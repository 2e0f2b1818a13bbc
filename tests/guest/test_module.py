# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The module unloads, reloads and leaks nothing."""

import pytest

from lab.leaks import checked_for_leaks
from lab.programs import run_verbs


@pytest.mark.last
@pytest.mark.quick_on_debug
@pytest.mark.on_every_guest
def test_unload_and_reload(guest, network):
    guest.drop_shared()
    pair = network.veth_pair().add_links()
    run_verbs(pair, "fresh.send")
    guest.run("rmmod sroce")
    assert "sroce" not in guest.run("rdma link")
    assert ":4791" not in pair.server.run("ss -Hlun")
    run_verbs(pair.add_links(), "fresh.send")


@pytest.mark.guests("debug")
@pytest.mark.needs_qemu
def test_nothing_leaks(flavour):
    with checked_for_leaks(flavour) as network:
        run_verbs(network.veth_pair().add_links(),
                  "fresh errors.reset_after_error ud.send srq.rc "
                  "xrc.largest_mtu atomics.swap_and_add", timeout=600)

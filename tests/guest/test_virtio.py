# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Bytes arrive intact between two guests, where batches are cut and merged."""

import re

import pytest

from lab import virtio
from bench.rig import end_of
from bench.work import Ends
from lab.programs import rping

COUNT, SIZE = 8, 65000
PINGPONG_PORT = 47592
FAULTS = ("icrc_errors", "malformed_packets", "batching_refused")

# Who cuts a batch: nobody, the sending guest, or the machine between them.
OFFLOADS = {"on": virtio.OFFLOADS, "off": (), "sending": virtio.SENDING}


@pytest.fixture
def hosts(guest_slot, flavour):
    guest_slot.empty()
    with virtio.two_guests(flavour) as wire:
        yield wire.pair().add_links()


def check_rping(pair, family):
    """It compares what has gone by READ and come back by WRITE."""
    session = rping(pair, family, COUNT, SIZE)
    server = pair.server.start(session.server_command)
    pair.server.guest.run(f"until [[ $({pair.server.enter} rdma resource "
                          "show cm_id) = *LISTEN*rping* ]]; do :; done")
    output = pair.client.run(session.client_command)
    server.wait()
    assert len(re.findall(r"ping data: rdma-ping-\d", output)) == COUNT
    assert "mismatch" not in output


def check_sends(pair):
    serve, ask = (f"fi_pingpong -p verbs -e msg -S {16 * SIZE} -I {COUNT} -c "
                  f"-d {host.link}" for host in pair.swapped())
    output = Ends(*(end_of(host, host.driver) for host in pair)).meet(
        serve, f"{ask} {pair.server.address()}", PINGPONG_PORT)
    assert re.search(rf"\s{COUNT}\s+={COUNT}\s", output), output


def check_with_offloads(pair, state, check):
    virtio.set_offloads(pair, OFFLOADS[state])
    before = pair.counters()
    check()
    counted = pair.counters() - before
    print(state, {name: count for name, count in counted.items() if count})
    assert counted["rcvd_packets"] >= 2 * COUNT * SIZE // 4096
    assert counted["sent_batches"] >= COUNT
    assert not any(counted[name] for name in FAULTS)
    # Without offloads, only GRO can have made these.
    assert counted["rcvd_batches"]


@pytest.mark.guests("7.3")
def test_offloads_on_and_off(hosts):
    for state in "on", "off":
        check_with_offloads(hosts, state, lambda: check_rping(hosts, 4))


@pytest.mark.long
@pytest.mark.guests("7.3", "6.12")
def test_every_operation_and_family(hosts):
    for state in OFFLOADS:
        for family in 4, 6:
            check_with_offloads(hosts, state,
                                lambda: check_rping(hosts, family))
        check_with_offloads(hosts, state, lambda: check_sends(hosts))

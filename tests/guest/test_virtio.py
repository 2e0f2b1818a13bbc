# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Bytes arrive intact between two guests, where batches are cut and merged."""

import re

import pytest

from lab import virtio
from lab.ends import Ends, end_of
from lab.programs import check_pings, rping
from lab.waiting import wait_for_listener

COUNT, SIZE = 8, 65000
PINGPONG_PORT = 47592
FAULTS = ("icrc_errors", "malformed_packets", "batching_refused",
          "out_of_sequence")

# Who cuts a batch: nobody, the sending guest, or the machine between them.
OFFLOADS = {"on": virtio.OFFLOADS, "off": (), "sending": virtio.SENDING}


@pytest.fixture
def hosts(flavour):
    with virtio.two_guests(flavour, flavour) as wire:
        yield wire.pair().add_links()


def rping_between_guests(pair, family):
    session = rping(pair, family, COUNT, SIZE)
    server = pair.server.start(session.server_command)
    wait_for_listener(pair.server, "rping")
    output = pair.client.run(session.client_command)
    server.wait()
    check_pings(output, COUNT)


def check_sends(pair):
    serve, ask = (f"fi_pingpong -p verbs -e msg -S {16 * SIZE} -I {COUNT} -c "
                  f"-d {host.link}" for host in pair.swapped())
    output = Ends(*map(end_of, pair)).meet(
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
@pytest.mark.needs_qemu
def test_offloads_on_and_off(hosts):
    for state in "on", "off":
        check_with_offloads(hosts, state,
                            lambda: rping_between_guests(hosts, 4))


@pytest.mark.long
@pytest.mark.guests("7.3", "6.12")
@pytest.mark.needs_qemu
def test_every_operation_and_family(hosts):
    for state in OFFLOADS:
        for family in 4, 6:
            check_with_offloads(hosts, state,
                                lambda: rping_between_guests(hosts, family))
        check_with_offloads(hosts, state, lambda: check_sends(hosts))

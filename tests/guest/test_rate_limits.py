# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Limits on rates are met from both sides: no faster, and no slower.

The guest's clock counts instructions, so the host's load moves no figure.
"""

import contextlib
import functools

import pytest

from lab.flows import Flows, rc_qps
from lab.guest import Guest
from lab.network import Network
from lab.router import routed_pair

pytestmark = [pytest.mark.guests("7.3"),
              pytest.mark.needs_qemu]

# A limit counts 64 bytes of headers for each packet.
OVERHEAD = (1024 + 64) / 1024

each_verb = pytest.mark.parametrize("read", [False, True],
                                    ids=["write", "read"])
# Packets are 3 ms apart at the first, and 40 us at the second.
each_rate = pytest.mark.parametrize("mbps", [3, 200])


@pytest.fixture(scope="module")
def counting_guest():
    """Boots a flavour once for all of these tests."""
    with contextlib.ExitStack() as stack:
        yield functools.cache(lambda flavour: stack.enter_context(
            Guest(flavour, count_instructions=True)))


@pytest.fixture
def network(counting_guest, flavour):
    network = Network(counting_guest(flavour))
    yield network
    network.close()
    network.guest.check_console()


@pytest.fixture
def pair(network):
    return network.veth_pair().add_links()


def check_rate(pair, mbps, qps=1, **options):
    """All QPs together move what that rate allows in about half a second."""
    size = mbps * 65536
    flows = Flows(pair, qps=qps, size=size // qps, **options)
    measured = size * OVERHEAD * 8 / flows.seconds / 1e6
    # The first packet of each QP leaves at once, which is 2% at the most.
    assert measured == pytest.approx(mbps, rel=0.03)


@each_verb
@each_rate
def test_qp_rate_limit(pair, mbps, read):
    check_rate(pair, mbps, read=read, kbps=1000 * mbps)
    assert rc_qps(pair.client)[0]["rate_limit_kbps"] == 1000 * mbps


@each_verb
@each_rate
def test_link_rate_limit_is_shared(pair, mbps, read):
    sender = pair.server if read else pair.client
    sender.run(f"sroce link set {sender.link} rate {mbps}mbit")
    check_rate(pair, mbps, read=read, qps=4)


@each_rate
def test_rp_max_rate(pair, mbps):
    pair.client.run(f"sroce cc set {pair.client.link} rp_max_rate {mbps}")
    check_rate(pair, mbps)


def test_time_between_cnps(network):
    router = routed_pair(network)
    client, server = router.pair
    interval = 0.05
    server.run(f"sroce cc set {server.link} np_min_time_between_cnps "
               f"{interval * 1e6:.0f}")
    router.mark(client, 4)
    # The limit spreads the marks over many intervals.
    flows = Flows(router.pair, size=256 * 1024, kbps=2500)
    qp, = rc_qps(server)
    intervals = flows.seconds / interval
    # A CNP that is due waits for the next marked packet.
    assert 0.8 * intervals <= qp["cnps_sent"] <= intervals + 1

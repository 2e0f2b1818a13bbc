# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Two QPs of one device behave as ever, and move their data with no packet."""

import pytest

from lab.network import Pair
from lab.programs import perftest, run_verbs

pytestmark = pytest.mark.guests("7.3", "debug")


@pytest.fixture
def alone(guest):
    def build(network):
        host = network.lone_host()
        host.add_link()
        return Pair(host, host)

    return guest.shared("alone", build)


def counted_over(pair, cases, family=4):
    before = pair.client.counters()
    run_verbs(pair, cases, family)
    return pair.client.counters() - before


@pytest.mark.quick_on_debug
def test_no_packets(alone):
    counted = counted_over(
        alone, "--mtu 1024 data.send data.write_imm data.read uc.send "
        "data.scatter_gather data.psn_wrap xrc.each_opcode")
    assert counted["same_host_bytes"] > 1 << 20
    assert counted["sent_packets"] < 10


@pytest.mark.quick_on_debug
def test_atomics_need_no_packets(alone):
    counted = counted_over(
        alone, "atomics.swap_and_add atomics.atomic_write "
        "atomics.count_singly flush.range flush.whole_mr")
    assert counted["same_host_bytes"] > 100 * 8
    # A result that lies across two pages takes a request and a response.
    assert counted["sent_packets"] <= 4


@pytest.mark.quick_on_debug
@pytest.mark.parametrize("family", [4, 6], ids="ipv{}".format)
def test_datagrams_need_no_packets(alone, family):
    counted = counted_over(
        alone, "ud.send ud.send_imm ud.burst ud.grh_addresses ud.own_qkey "
        "ud.to_itself ud.overrun_by_itself", family)
    assert counted["same_host_bytes"] > 10 * 4096
    assert counted["sent_packets"] == 0


@pytest.mark.parametrize("case, counter", [
    ("wrong_qkey", "wrong_qkey"),
    ("longer_than_receive", "datagram_length_errors")])
def test_refused_datagram_is_a_packet(alone, case, counter):
    counted = counted_over(alone, f"ud.{case}")
    assert counted[counter] == counted["sent_packets"] == 1
    assert counted["same_host_bytes"] == 100


def test_multicast_is_packets(alone):
    counted = counted_over(alone, "multicast.one_member")
    assert counted["sent_packets"] and not counted["same_host_bytes"]


@pytest.mark.parametrize("cases", [
    "errors protection windows",
    "--mtu 256 fresh data posting events",
    "atomics flush srq cq wr regions states uc ud xrc paging"])
def test_same_behaviour(alone, cases):
    assert counted_over(alone, cases)["same_host_bytes"]


@pytest.mark.quick_on_debug
def test_absent_pages_of_atomics_and_datagrams(alone):
    """The model of memory would show a sum that ran again after a fault."""
    counted = counted_over(
        alone, "paging.untouched_rc paging.untouched_ud paging.unmapped "
        "paging.read_only paging.unmapped_under_traffic")
    assert counted["page_faults"] and counted["same_host_bytes"]


@pytest.mark.guests("7.3")
def test_both_directions_at_once(alone):
    before = alone.client.counters()
    perftest(alone, "ib_write_bw", "-b -s 65536 -n 1000").run()
    counted = alone.client.counters() - before
    assert counted["same_host_bytes"] == 2 * 65536 * 1000
    assert counted["sent_packets"] == 0


def test_switched_off(guest, alone):
    link = alone.client.link
    guest.run(f"sroce link set {link} same-host off")
    try:
        counted = counted_over(
            alone, "--mtu 1024 data.write data.read ud.send atomics.count")
    finally:
        guest.run(f"sroce link set {link} same-host on")
    assert counted["same_host_bytes"] == 0 and counted["sent_packets"] > 100

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What two sroce peers add to RoCEv2, through the real stack."""

import pytest

from lab.flows import Flows, rc_qps, show
from lab.router import routed_pair, set_rules

pytestmark = pytest.mark.guests("7.3")

MIB = 1 << 20
each_verb = pytest.mark.parametrize("read", [False, True],
                                    ids=["write", "read"])


@pytest.fixture
def router(guest):
    router = guest.shared("router", routed_pair)
    yield router
    guest.end_jobs()
    router.run("nft flush ruleset")
    for host in router.pair:
        change(host, "extensions on multipath off")


def change(host, settings):
    host.run(f"sroce link set {host.link} {settings}")


def agreed(pair):
    return [(qp["extensions"], qp["multipath"])
            for host in pair for qp in rc_qps(host)]


@each_verb
def test_gaps_are_repaired_selectively(router, read):
    pair = router.pair
    flows = Flows(pair, read=read, size=MIB)
    assert agreed(pair) == [("on", "off")] * 2

    before = pair.counters()
    set_rules(router, "forward", "numgen inc mod 10 == 3 drop")
    flows.again()
    counted = pair.counters() - before
    assert counted["retransmitted_packets"]
    assert counted["implied_nak_seq_err" if read else "sacks_sent"]
    assert not counted["hellos_sent"] and not counted["malformed_packets"]


@each_verb
@pytest.mark.parametrize("end", ["client", "server"])
def test_either_end_can_keep_the_wire_plain(router, end, read):
    pair, plain = router.pair, getattr(router.pair, end)
    change(plain, "extensions off")
    assert show(plain, "link")[0]["extensions"] == "off"
    before, plain_before = pair.counters(), plain.counters()
    set_rules(router, "forward", "numgen inc mod 10 == 3 drop")
    Flows(pair, read=read, size=MIB)

    counted = pair.counters() - before
    assert agreed(pair) == [("off", "off")] * 2
    assert counted["retransmitted_packets"]
    assert not (plain.counters() - plain_before)["hellos_sent"]
    assert not any(counted[name] for name in (
        "polls_sent", "sacks_sent", "wrong_service"))


@each_verb
@pytest.mark.parametrize("family", [4, 6])
def test_one_qp_uses_both_next_hops(router, family, read):
    pair = router.pair
    change(pair.client, "multipath on")
    flows = Flows(pair, family, read=read, size=MIB)
    assert agreed(pair) == [("on", "on")] * 2

    sender = pair.server if read else pair.client
    router.watch_hops(sender)
    # A lone lane keeps its port, so the first few may all take one hop.
    for _ in range(20):
        flows.again()
        if all(router.hop_counts(sender).values()):
            break
    assert all(router.hop_counts(sender).values())

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Traffic keeps to its namespace, and passes the host's firewall."""

import pytest

from lab.network import Pair
from lab.programs import run_verbs
from lab.router import rule_counts, set_rules

pytestmark = pytest.mark.guests("7.3", "debug")

# Longer than any one packet at this MTU.
BATCH = "meta length > 2000"


@pytest.mark.parametrize("hook", ["input", "output"])
@pytest.mark.parametrize("batching, family", [
    ("on", 4), ("off", 6),
    pytest.param("on", 6, marks=pytest.mark.long),
    pytest.param("off", 4, marks=pytest.mark.long)])
def test_firewall(pair, batching, family, hook):
    host = pair.server if hook == "input" else pair.client
    set_batching = f"sroce link set {pair.client.link} batching"
    pair.client.run(f"{set_batching} {batching}")
    try:
        set_rules(host, hook, f"{BATCH} counter", "counter drop")
        run_verbs(pair, "--mtu 1024 blocked", family)
        batches, dropped = rule_counts(host)
    finally:
        host.run("nft flush ruleset")
        pair.client.run(f"{set_batching} auto")
    assert dropped and bool(batches) == (batching == "on")


def test_firewall_on_one_host(network):
    """It sees transfers within a device only if they are made as packets."""
    host = network.lone_host()
    host.add_link()
    alone = Pair(host, host)
    set_rules(host, "input", "counter drop")
    run_verbs(alone, "fresh.send ud.send")
    assert rule_counts(host) == [0]
    host.run(f"sroce link set {host.link} same-host off")
    run_verbs(alone, "blocked")


def test_same_addresses_in_another_namespace(network, pair):
    """The twin has the server's address, and the QP that the client names."""
    twin = network.add_host(network.add_namespace("twin"), 1, 2)
    network.guest.run(twin.ip(f"link add {twin.netdev} type dummy")
                      + twin.configure_netdev())
    twin.add_link()
    # The server takes that address for its own, and so tries the shortcut.
    for sender in pair:
        before = pair.server.counters()
        run_verbs(Pair(sender, twin), "blocked")
        assert (pair.server.counters() - before)["unknown_qp"]
    assert twin.counters()["rcvd_packets"] == 0

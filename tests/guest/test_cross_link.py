# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Two links of one host need no packets, if both of them allow it."""

import re

import pytest

from lab.flows import show
from lab.network import Pair
from lab.programs import perftest, run_rping, run_verbs, start_verbs
from lab.removals import remove_in_time
from lab.router import set_rules
from lab.waiting import wait_for_packets, wait_until

pytestmark = pytest.mark.guests("7.3", "debug")

DATA = ("--mtu 1024 data.send data.write_imm data.read uc.send "
        "data.scatter_gather data.psn_wrap xrc.each_opcode "
        "atomics.swap_and_add atomics.atomic_write flush.range")
SOME_DATA = "--mtu 1024 data.write data.read"
SILENCE = ["transport retry counter exceeded"]
DEVICE_GONE = ["Work Request Flushed Error", "no device"]


def switch(state, *hosts):
    for host in hosts:
        host.run(f"sroce link set {host.link} cross-link {state}")


def allowed(pair):
    switch("on", *pair.add_links())
    return pair


@pytest.fixture
def joined(guest):
    return guest.shared("joined", lambda net: allowed(net.veth_pair()))


def counted_over(pair, cases, family=4):
    before = pair.counters()
    run_verbs(pair, cases, family)
    return pair.counters() - before


def wait_for_copies(host):
    before = host.counters()
    assert wait_until(
        host.guest, lambda: (host.counters() - before)["same_host_bytes"])


def start_stream(pair):
    stream = start_verbs(pair, "--ack-timeout 16 removal.stream")
    stream.wait_for_output("ready")
    wait_for_copies(pair.client)
    return stream


def end_of(stream):
    return re.search("ended with: (.*)", stream.wait().output)[1]


@pytest.mark.quick_on_debug
@pytest.mark.parametrize("family", [4, 6], ids="ipv{}".format)
def test_no_packets(joined, family):
    before = joined.server.counters()
    counted = counted_over(joined, DATA, family)
    assert counted["same_host_bytes"] > 1 << 20
    assert counted["sent_packets"] < 10 and not counted["hellos_sent"]
    assert not (joined.server.counters() - before)["same_host_bytes"]


@pytest.mark.parametrize("cases", [
    "errors protection windows isolation",
    "--mtu 256 fresh data posting events",
    "atomics flush srq cq wr regions states uc ud xrc"])
def test_same_behaviour(joined, cases):
    assert counted_over(joined, cases)["same_host_bytes"]


@pytest.mark.quick_on_debug
def test_each_link_takes_its_own_faults(joined):
    """The cases check which link counts each."""
    assert counted_over(joined, "paging")["same_host_bytes"]


@pytest.mark.quick_on_debug
def test_spoilt_rings(joined):
    assert counted_over(joined, "rings")["same_host_bytes"]


@pytest.mark.quick_on_debug
def test_rdma_cm(joined):
    """rping's server is a requester too, after its client has been."""
    before = [host.counters() for host in joined]
    run_rping(joined, count=3, size=10000)
    client, server = ((host.counters() - earlier)["same_host_bytes"]
                      for host, earlier in zip(joined, before))
    assert client and server >= 2 * 3 * 10000


@pytest.mark.guests("7.3")
def test_both_directions_at_once(joined):
    before = joined.counters()
    perftest(joined, "ib_write_bw", "-b -s 65536 -n 1000").run()
    counted = joined.counters() - before
    assert counted["same_host_bytes"] == 2 * 65536 * 1000
    assert counted["sent_packets"] == 0


@pytest.mark.parametrize("sides", [(), ("client",), ("server",)],
                         ids=["default", "client", "server"])
def test_both_must_allow_it(network, sides):
    pair = network.veth_pair().add_links()
    for side in sides:
        switch("on", getattr(pair, side))
    assert [show(host, "link")[0]["cross_link"] for host in pair] == [
        "on" if side in sides else "off" for side in pair._fields]
    counted = counted_over(pair, SOME_DATA)
    assert not counted["same_host_bytes"] and counted["sent_packets"] > 100
    # As with any peer on another host.
    assert pair.client.counters()["hellos_sent"]
    assert pair.server.counters()["hellos_sent"]
    assert not counted["hellos_ignored"]


def test_firewall_sees_nothing(network):
    pair = allowed(network.veth_pair())
    set_rules(pair.server, "input", "counter drop")
    run_verbs(pair, "fresh.send blocked.ud")
    switch("off", pair.server)
    run_verbs(pair, "blocked")


def test_two_links_of_one_namespace(network):
    first = network.lone_host()
    pair = allowed(Pair(first, network.lone_host(beside=first)))
    counted = counted_over(pair, SOME_DATA)
    assert counted["same_host_bytes"] and not counted["sent_packets"]


def test_same_addresses_elsewhere(network):
    """Each pair has the other's addresses, and only one may take copies."""
    pair, twins = allowed(network.veth_pair()), allowed(network.veth_pair())
    switch("off", pair.server)
    stream = start_stream(twins)
    counted = counted_over(pair, SOME_DATA)
    assert not counted["same_host_bytes"] and counted["sent_packets"] > 100
    switch("on", pair.server)
    assert not counted_over(pair, SOME_DATA)["sent_packets"]
    wait_for_copies(twins.client)
    assert not twins.counters()["sent_packets"]
    stream.kill()


def test_rate_limit_of_the_side_that_is_read(network):
    pair = allowed(network.veth_pair())
    pair.server.run(f"sroce link set {pair.server.link} rate 1gbit")
    counted = counted_over(pair, "--mtu 1024 data.read")
    assert not counted["same_host_bytes"] and counted["sent_packets"] > 100


@pytest.mark.quick_on_debug
def test_switched_under_traffic(network):
    pair = allowed(network.veth_pair())
    stream = start_stream(pair)
    for host in pair:
        switch("off", host)
        wait_for_packets(pair.server, 200)
        copied = pair.counters()["same_host_bytes"]
        wait_for_packets(pair.server, 200)
        assert pair.counters()["same_host_bytes"] == copied
        switch("on", host)
        wait_for_copies(pair.client)
    remove_in_time("down", pair.server)
    assert end_of(stream) in SILENCE


@pytest.mark.quick_on_debug
@pytest.mark.parametrize("side", ["client", "server"])
@pytest.mark.parametrize("removal", ["link", "netdev", "namespace"])
def test_removal_under_traffic(network, removal, side):
    pair = allowed(network.bridged_pair().pair)
    stream = start_stream(pair)
    remove_in_time(removal, getattr(pair, side))
    assert end_of(stream) in SILENCE + DEVICE_GONE * (side == "client")
    run_verbs(allowed(network.veth_pair()), "fresh.send")


@pytest.mark.guests("7.3")
@pytest.mark.needs_qemu
def test_rootless_container_cannot_allow_it(network, guest):
    name = network.add_namespace("rootless")
    owner = guest.start("unshare -Urn sh -c 'echo $$ > /tmp/rootless.pid; "
                        "echo ready; exec sleep 1h'")
    owner.wait_for_output("ready")
    pid = int(guest.run("cat /tmp/rootless.pid"))
    host = network.add_host(name, 1, 1)
    guest.run(f"ip netns del {name}; ip netns attach {name} {pid}\n"
              + host.ip(f"link add {host.netdev} type dummy")
              + host.configure_netdev())
    host.add_link()

    change = f"nsenter -t {pid} -U -n sroce link set {host.link} cross-link"
    refused = guest.start(f"{change} on multipath on").wait(check=False)
    assert refused.status and "initial user namespace" in refused.output
    link, = show(host, "link")
    assert link["cross_link"] == link["multipath"] == "off"
    switch("on", host)
    guest.run(f"{change} off")
    assert show(host, "link")[0]["cross_link"] == "off"

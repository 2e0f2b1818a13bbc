# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Links work on hosts with several queues and NICs, firewalls and VRFs."""

import json
import re

import pytest

from lab import netdevs
from lab.flows import Flows
from lab.network import Pair
from lab.programs import device_info, perftest, run_verbs
from lab.router import rule_counts

pytestmark = pytest.mark.guests("7.3", "debug")
each_family = pytest.mark.parametrize("family", [4, 6])

MAX_RD_ATOMIC = "/sys/module/sroce/parameters/max_rd_atomic"


@pytest.mark.guests("7.3")
@pytest.mark.parametrize("sent_by", ["acks", "doorbells"])
def test_qp_keeps_to_one_transmit_queue(network, sent_by):
    # Less than a window is sent as it is posted.
    load = "--size 16384 --depth 4" * (sent_by == "doorbells")
    client, server = pair = network.veth_pair(
        options="numtxqueues 2 numrxqueues 2")
    pair.add_links()
    netdev = client.netdev
    sent = json.loads(network.guest.run(f"""
        {client.enter} tc qdisc add dev {netdev} root handle 1: mq
        for queue in 1 2; do
            {client.enter} tc qdisc add dev {netdev} parent 1:$queue \
                tbf rate 20mbit burst 70k limit 10m
            ip netns exec {client.namespace} sh -c "echo $queue > \
                /sys/class/net/{netdev}/queues/tx-$((queue - 1))/xps_cpus"
        done
        sroce-load --op write --duration 1000 --ack-timeout 20 {load} \
            {server.link} {client.link} > /dev/null &
        # Whoever looks at a QP may run it.
        while [ -e /proc/$! ]; do
            cpu=$((!cpu))
            taskset -c $cpu {client.enter} sroce link set {client.link} \
                rate none
            taskset -pc $cpu $! &> /dev/null || break
        done
        wait $!
        {client.enter} tc -j -s qdisc show dev {netdev}"""))
    less, more = sorted(qdisc["bytes"] for qdisc in sent
                        if qdisc["kind"] == "tbf")
    assert not server.counters()["out_of_sequence"]
    # A QP whose program stalls is idle, and may then change queues.
    if sent_by == "doorbells":
        assert less + more > 1000000
    else:
        assert more > 1000000 and less < 1000


@each_family
@pytest.mark.needs_qemu
@pytest.mark.guests("7.3")  # the debug kernel has no NAT
def test_conntrack_sees_one_new_flow(network, family):
    client, server = pair = network.veth_pair()
    server.run("""nft -f - <<END
        table inet nat {
            chain prerouting {
                type nat hook prerouting priority -100
                udp dport 4791 counter
                tcp dport 80 redirect to 8080
            }
        }\nEND""")
    pair.add_links()
    Flows(pair, family, size=1 << 22)
    assert server.counters()["rcvd_batches"] > 50
    assert rule_counts(server)[0] <= 1 + client.counters()["path_changes"]
    assert not re.search(r"Errors|NoPorts", server.run("nstat -as"))


def test_ipv6_leaves_by_the_link_s_netdev(network):
    other = network.veth_pair()
    client, server = pair = network.veth_pair(beside=other).add_links()
    network.guest.run(client.ip(
        f"route add {server.address(6)} dev {other.client.netdev} metric 100",
        f"route add {server.address(6)} dev {client.netdev} metric 101",
        # As if both were on one switch.
        f"neighbour add {server.address(6)} lladdr {other.server.mac} "
        f"dev {other.client.netdev}"))
    before = server.received_bytes(server.netdev)
    Flows(pair, 6)
    assert server.received_bytes(server.netdev) - before > 65536


@pytest.mark.needs_qemu
@pytest.mark.guests("7.3")  # the debug kernel has no VRFs
def test_same_addresses_in_two_vrfs(network):
    first = network.veth_pair()
    second = network.veth_pair(beside=first)
    pairs = [netdevs.in_vrf(pair, addresses_of=first).add_links()
             for pair in (first, second)]
    for used, idle in pairs, pairs[::-1]:
        before = idle.counters()
        for family in 4, 6:
            run_verbs(used, "fresh multicast.one_member", family)
        assert not (idle.counters() - before)["rcvd_packets"]
    run_verbs(Pair(first.client, first.client), "atomics.swap_and_add")


def test_link_on_a_vlan_has_gid_0(network):
    host, _ = netdevs.vlan(netdevs.cabled(network, "cable"), "cable",
                           5).add_links()
    assert network.guest.run(f"cat {host.port}/gids/0").startswith("fe80:")
    assert f"Device: {host.link}:1" in host.run(
        "env UCX_MODULES=ib ucx_info -d")


@each_family
def test_one_device_needs_no_lo(network, family):
    host = network.lone_host()
    host.add_link()
    host.run("ip link set lo down")
    host.run(f"sroce link set {host.link} same-host off")
    run_verbs(Pair(host, host), "atomics.swap_and_add ud.burst "
              "protection.wrong_key_low", family)
    assert host.counters()["rcvd_packets"]


@pytest.mark.parametrize("peer", ["same_link", "other_link", "other_host"])
def test_path_mtu_above_the_port_s(network, peer):
    if peer == "other_host":
        client, server = network.veth_pair()
    else:
        client = network.lone_host()
        server = network.lone_host(beside=client)
    for host in client, server:
        host.run(f"ip link set {host.netdev} mtu 1500")
        host.add_link()
    server = client if peer == "same_link" else server
    client.run(f"sroce link set {client.link} same-host off")

    done = network.guest.start(
        "sroce-load --mtu 4096 --duration 100 --ack-timeout 20 "
        f"{server.link} {client.link}").wait(check=False)
    if peer == "other_host":
        assert done.status and "only within this host. Use 1024" in done.output
    else:
        assert not done.status, done.output
        flow, = json.loads(done.output)["flows"]
        assert flow["total_bytes"] and not flow["failure"]


def test_fewer_reads_can_be_advertised(network):
    client, server = pair = network.veth_pair()
    client.add_link()
    for value in "0", "129", "many":
        assert network.guest.start(
            f"echo {value} > {MAX_RD_ATOMIC}").wait(check=False).status
    network.guest.run(f"echo 16 > {MAX_RD_ATOMIC}")
    try:
        server.add_link()
    finally:
        network.guest.run(f"echo 128 > {MAX_RD_ATOMIC}")
    for host, reads in zip(pair, ("128", "16")):
        info = device_info(host)
        assert info["max_qp_rd_atom"] == info["max_qp_init_rd_atom"] == reads
    # As an old perftest does, each end takes its peer's number.
    perftest(pair, "ib_read_bw", "-n 200").run()


@pytest.mark.parametrize("batching, slowed", [("off", True), ("on", False)])
def test_sender_that_outruns_the_cpu_gets_cnps(network, batching, slowed):
    """A veth with GRO has a receive ring, and the CPU is given no time."""
    client, server = pair = network.veth_pair().add_links(batching)
    client.run(f"ethtool -K {client.netdev} tso off tx-udp-segmentation off")
    server.run(f"ethtool -K {server.netdev} gro on")
    budget = "/proc/sys/net/core/netdev_budget"
    usual = network.guest.run(f"cat {budget}; echo 1 > {budget}").strip()
    try:
        Flows(pair, size=1 << 20)
    finally:
        network.guest.run(f"echo {usual} > {budget}")
    counted = pair.counters()
    assert bool(counted["np_overload_packets"]) == slowed
    assert bool(counted["rp_cnp_handled"]) == slowed
    assert not counted["np_ecn_marked_roce_packets"]

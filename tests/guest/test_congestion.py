# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""ECN, CNPs, classes and ECMP work through the real stack."""

import contextlib
import re

import pytest
from scapy.contrib.roce import BTH
from scapy.layers.inet import ICMP, IP, UDP
from scapy.layers.l2 import Dot1Q, Ether

from lab.flows import Flows, rc_qps
from lab.frames import Capture, hardware_frames, ip_layer
from lab.network import Host, Pair
from lab.router import routed_pair, rule_counts, set_rules
from lab.waiting import wait_until

pytestmark = pytest.mark.guests("7.3")

KIB = 1024
NOT_ECT, ECT_0 = 0, 2
CNP = 0x81
TRACING = "/sys/kernel/debug/tracing"

each_family = pytest.mark.parametrize("family", [4, 6])
each_verb = pytest.mark.parametrize("read", [False, True],
                                    ids=["write", "read"])


@pytest.fixture
def later(guest):
    """Takes the commands that put the shared hosts back as they were."""
    commands = []
    yield lambda where, command: commands.append(f"{where.enter} {command}")
    guest.end_jobs()
    guest.run("\n".join(reversed(commands)))


@pytest.fixture
def router(guest, later):
    router = guest.shared("router", routed_pair)
    later(router, "nft flush ruleset")
    return router


@pytest.fixture
def tune(later):
    def tune(host, name, value):
        shown = host.run(f"sroce cc show {host.link}")
        old, = re.findall(rf" {name} +value (\d+)", shown)
        later(host, f"sroce cc set {host.link} {name} {old}")
        host.run(f"sroce cc set {host.link} {name} {value}")

    return tune


@contextlib.contextmanager
def capture(pair):
    """Gives a list that ends up with the RoCE packets on the client's wire."""
    client, server = pair
    tcpdump = Capture(client, "-s 128 --immediate-mode")
    packets = []
    yield packets

    def up_to_ping():
        seen = [Ether(frame) for frame in tcpdump.frames() if len(frame) > 14]
        return seen if any(ICMP in packet for packet in seen) else []

    client.run(f"busybox ping -c 1 {server.address(4)}")
    packets += [packet for packet in wait_until(client.guest, up_to_ping)
                if BTH in packet]
    tcpdump.stop()
    assert packets


def traffic_class(packet):
    return packet[IP].tos if IP in packet else ip_layer(packet).tc


def sent_by(host, packets):
    return [packet for packet in packets if packet.src == host.mac]


@each_family
def test_ect_follows_rp_enable(pair, tune, family):
    tune(pair.server, "rp_enable", 0)
    with capture(pair) as packets:
        Flows(pair, family)
        Flows(pair, family, read=True)
    assert [{traffic_class(packet) for packet in sent_by(host, packets)}
            for host in pair] == [{ECT_0}, {NOT_ECT}]


@each_family
@each_verb
@pytest.mark.parametrize("split", [False, True], ids=["whole", "split"])
def test_marks_slow_the_sender(router, later, family, read, split):
    sender, receiver = ends = router.pair.swapped() if read else router.pair
    if split:
        later(sender, f"ethtool -K {sender.netdev} "
              "tx on tx-udp-segmentation on")
        sender.segment_in_software()
    router.mark(sender, family)
    before = [host.counters() for host in ends]
    Flows(router.pair, family, read=read, size=128 * KIB)

    (slowed,), (notifier,) = map(rc_qps, ends)
    rp, np = (host.counters() - old for host, old in zip(ends, before))
    assert rp["sent_batches"] and bool(np["rcvd_batches"]) != split
    control = rp["hellos_sent"] + rp["polls_sent"] + rp["sacks_sent"]
    assert (np["np_ecn_marked_roce_packets"]
            == np["rcvd_packets"] - control >= 128)
    assert (np["np_cnp_sent"] == notifier["cnps_sent"]
            == rp["rp_cnp_handled"] == slowed["cnps_received"] > 0)
    assert slowed["dcqcn_rate_kbps"]
    assert not rp["np_ecn_marked_roce_packets"] and not rp["np_cnp_sent"]


def test_either_end_can_opt_out(router, tune):
    client, server = router.pair
    router.mark(client, 4)
    tune(client, "rp_enable", 0)
    before = router.pair.counters()
    # The application asks for ECT itself.
    flows = Flows(router.pair, tclass=ECT_0)
    counted = router.pair.counters() - before
    assert counted["rp_cnp_ignored"] and not counted["rp_cnp_handled"]
    assert rc_qps(client)[0]["dcqcn_rate_kbps"] is None

    tune(server, "np_enable", 0)
    before = server.counters()
    flows.again()
    counted = server.counters() - before
    assert counted["np_ecn_marked_roce_packets"] and not counted["np_cnp_sent"]


def cnps_for_client(router, family):
    router.mark(router.pair.client, family)
    with capture(router.pair) as packets:
        Flows(router.pair, family, size=16 * KIB)
    cnps = [packet for packet in packets if packet[BTH].opcode == CNP]
    assert cnps
    return cnps


def test_cnp_is_the_hardware_s(router):
    recorded, = (frame for name, frame in hardware_frames().items()
                 if re.match(r"hw-\S*cnp", name))

    def fields(packet):
        """All but the addresses, and what varies from packet to packet."""
        varying = {"src", "dst", "id", "ttl", "IP chksum", "dqpn", "icrc"}
        return {(layer.__name__, name): value for layer in (IP, UDP, BTH)
                for name, value in packet[layer].fields.items()
                if not {name, f"{layer.__name__} {name}"} & varying
                } | {"payload": bytes(packet[BTH].payload)}

    cnps = cnps_for_client(router, 4)
    qp, = rc_qps(router.pair.client)
    for cnp in cnps:
        assert fields(cnp) == fields(Ether(recorded))
        assert cnp[BTH].dqpn == qp["qpn"]
        assert cnp[BTH].compute_icrc(b"") == bytes(cnp)[-4:]


def test_cnp_dscp(router, tune):
    tune(router.pair.server, "np_cnp_dscp", 40)
    assert {traffic_class(cnp) >> 2
            for cnp in cnps_for_client(router, 6)} == {40}


@each_family
def test_class_and_level_set_dscp_and_priority(pair, later, family):
    later(pair.client, "nft flush ruleset")
    set_rules(pair.client, "postrouting",
              "meta priority 0:5 counter", "counter")
    with capture(pair) as packets:
        Flows(pair, family, tclass=26 << 2, sl=5)
    assert {traffic_class(packet) for packet in packets} == {26 << 2 | ECT_0}
    with_priority, total = rule_counts(pair.client)
    assert with_priority == total > 0


class OnVlan(Host):
    """The same link, by the addresses of a VLAN on its netdev."""

    def address(self, family=4):
        return Host(**vars(self) | {"subnet": 7}).address(family)


def test_level_is_the_vlan_priority(pair, later):
    tagged = Pair(*(OnVlan(**vars(host)) for host in pair))
    # The map need not be the identity.
    for host, qos_map in zip(tagged, ("3:3 5:5", "2:5 5:1")):
        host.guest.run(host.ip(
            f"link add vlan7 link {host.netdev} up type vlan id 7 "
            f"egress-qos-map {qos_map}",
            f"address add {host.address()}/24 dev vlan7"))
        later(host, "ip link del vlan7")
    with capture(tagged) as packets:
        Flows(tagged, sl=5)
    assert {(packet.src, packet[Dot1Q].vlan, packet[Dot1Q].prio)
            for packet in packets} == {(host.mac, 7, 5) for host in pair}


def test_raising_a_link_s_limit_wakes_its_qps(pair, later):
    client = pair.client
    later(client, f"sroce link set {client.link} rate none")
    flows = Flows(pair, qps=64, size=4 * KIB)
    client.run(f"sroce link set {client.link} rate 1kbit")
    before = client.counters()
    flows.start_round()
    # A packet from each books the link for nine minutes.
    assert wait_until(client.guest, lambda: (
        client.counters() - before)["sent_packets"] >= 64)
    client.run(f"sroce link set {client.link} rate 1gbit")
    flows.finish_round()


@each_family
def test_qps_spread_over_next_hops(router, family):
    client = router.pair.client
    router.watch_hops(client)
    Flows(router.pair, family, qps=64, size=KIB)
    # More than a stray QP, which a timeout could have moved.
    assert min(router.hop_counts(client).values()) >= 8
    assert len({qp["source_port"] for qp in rc_qps(client)}) > 32


@pytest.mark.parametrize("end, read, family", [
    ("client", False, 4), ("client", True, 6),
    ("server", False, 6), ("server", True, 4)])
def test_qp_leaves_a_dead_path(router, family, read, end):
    host = getattr(router.pair, end)
    flows = Flows(router.pair, family, read=read, size=4 * KIB)
    # A slow guest can time out by itself, and then the path is not known.
    for _ in range(5):
        before = host.counters()
        router.watch_hops(host)
        flows.again()
        if not (host.counters() - before)["path_changes"]:
            break
    used, = (hop for hop, count in router.hop_counts(host).items() if count)
    old, = rc_qps(host)

    set_rules(router, "forward", f"iifname {used} counter drop")
    flows.again()
    assert rule_counts(router)[0]
    assert (host.counters() - before)["path_changes"]
    assert rc_qps(host)[0]["source_port"] != old["source_port"]


@pytest.mark.needs_qemu
def test_tracepoints(router, later):
    client = router.pair.client
    events = f"{TRACING}/events/sroce/enable"
    later(client, f"sh -c 'echo 0 > {events}; nft flush ruleset'")
    client.guest.run(f"echo > {TRACING}/trace; echo 1 > {events}")
    router.mark(client, 4)
    set_rules(client, "output", "numgen inc mod 100000 == 1 drop")
    Flows(router.pair, size=128 * KIB)

    qp, = rc_qps(client)
    assert qp["retransmissions"]
    ifindex = client.run(f"ip -o link show {client.netdev}").split(":")[0]
    link, flow = f"ifindex={ifindex}", f"ifindex={ifindex} qpn={qp['qpn']}"
    trace = client.guest.run(f"cat {TRACING}/trace")
    for event in (f"sroce_rate: {flow} rate_kbps={qp['dcqcn_rate_kbps']} ",
                  rf"sroce_retransmit: {flow} psn=\d+ .* cause=\w+",
                  rf"sroce_drop: {link} packets=\d+ reason=local_drops"):
        assert re.search(event, trace), trace[-3000:]

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What monitoring tools read: byte and port counters, and the identity."""

import json
import re
import struct

import pytest
from scapy.contrib.roce import BTH
from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import Ether

from lab.flows import Flows, rc_qps
from lab.frames import Capture
from lab.network import Counters, Pair
from lab.programs import device_info, run_verbs
from lab.waiting import wait_until

newest = pytest.mark.guests("7.3")

MIB = 1 << 20
ETHERNET_LEN = 14
UD_SEND_ONLY, GSI_QP, GSI_QKEY = 0x64, 1, 0x80010000
PERFORMANCE_CLASS, GET, GET_RESPONSE, PORT_COUNTERS = 0x04, 0x01, 0x81, 0x12
UNSUPPORTED = 0x0c


def port_counters(host):
    lines = host.guest.run(f"cd {host.port}/counters; grep . *").split()
    return Counters({name: int(value) for name, value
                     in (line.split(":") for line in lines)})


def frame_to_gsi(pair, mad, pkey=0xffff):
    client, server = pair
    return bytes(
        Ether(src=client.mac, dst=server.mac)
        / IP(src=client.address(), dst=server.address(), flags="DF")
        / UDP(sport=49152, dport=4791, chksum=0)
        / BTH(opcode=UD_SEND_ONLY, dqpn=GSI_QP, pkey=pkey)
        / (struct.pack("!II", GSI_QKEY, GSI_QP) + mad.ljust(256, b"\0")))


def inject(pair, frame, times=1):
    pair.client.guest.run(f"""for _ in {{1..{times}}}; do
        {pair.client.enter} sroce-inject {pair.client.netdev} {frame.hex()}
        done""")


@newest
@pytest.mark.parametrize("family", [4, 6], ids="ipv{}".format)
def test_bytes_are_those_on_the_wire(network, family):
    """The client counts whole batches, and the server their packets."""
    client, server = pair = network.veth_pair().add_links("on")
    client.segment_in_software()
    tcpdump = Capture(server, "-B 32768 -s 9100 udp port 4791 and src "
                      + client.address(family))
    Flows(pair, family, size=MIB // 4 + 1)

    def counts():
        on_wire = sum(len(frame) - ETHERNET_LEN for frame in tcpdump.frames())
        return [on_wire, client.counters()["sent_bytes"],
                server.counters()["rcvd_bytes"]]

    wait_until(network.guest, lambda: len(set(counts())) == 1)
    on_wire, sent, received = counts()
    assert MIB // 4 < on_wire == sent == received < MIB // 3
    assert client.counters()["sent_batches"]


@newest
@pytest.mark.parametrize("read", [False, True], ids=["write", "read"])
@pytest.mark.parametrize("way", ["packets", "same_link", "cross_link"])
def test_both_ends_count_a_transfer(network, way, read):
    """Batches arrive whole, and so a round is counted when it has ended."""
    pair = network.veth_pair().add_links()
    if way == "same_link":
        pair = Pair(pair.client, pair.client)
    if way == "cross_link":
        for host in pair:
            network.guest.run(f"sroce link set {host.link} cross-link on")
    flows = Flows(pair, read=read, size=MIB)
    source, sink = pair.swapped() if read else pair

    def totals():
        """Of each link, and then of each QP."""
        qps = {(qp["link"], qp["qpn"]): qp
               for host in pair for qp in rc_qps(host)}
        return [source.counters(), sink.counters(), *(
            Counters(sent_bytes=qp["sent_bytes"], rcvd_bytes=qp["rcvd_bytes"])
            for qp in qps.values())]

    before = totals()
    flows.again()
    sent, received, *qps = (now - then for now, then in zip(totals(), before))
    assert bool(sent["sent_packets"]) == (way == "packets")
    taker, giver = sorted(qps, key=lambda qp: qp["sent_bytes"])
    counted, = {sent["sent_bytes"], received["rcvd_bytes"],
                giver["sent_bytes"], taker["rcvd_bytes"]}
    assert MIB < counted < 1.1 * MIB if way == "packets" else counted == MIB
    assert max(taker["sent_bytes"], giver["rcvd_bytes"]) < MIB / 20


@newest
def test_datagrams_within_a_link_are_counted(network):
    host = network.lone_host()
    host.add_link()
    run_verbs(Pair(host, host), "ud.send")
    counted = host.counters()
    assert not counted["sent_packets"]
    assert (counted["sent_bytes"] == counted["rcvd_bytes"]
            == counted["same_host_bytes"] > 0)


@newest
def test_top_shows_a_reader_s_traffic(pair):
    client = pair.client
    flows = Flows(pair, read=True, size=8 * MIB)
    before, = (qp["rcvd_bytes"] for qp in rc_qps(client))
    tops = [client.start(f"sroce {form} top interval 200ms")
            for form in ("-j", "")]
    for top in tops:
        top.wait_for_output("\n")
    flows.again()
    for top in tops:
        top.wait_for_output("(.*\n){%d}" % (top.output.count("\n") + 9))
    after, = (qp["rcvd_bytes"] for qp in rc_qps(client))

    rows = [row for line in tops[0].output.split("\n")[:-1]
            for row in json.loads(line) if row["owner"] == "user"]
    sent, received = (sum(row[rate] * row["interval_ns"] / 8e6 for row in rows)
                      for rate in ("rate_kbps", "receive_rate_kbps"))
    assert received == pytest.approx(after - before, 0.01)
    assert sent < MIB < 8 * MIB < received
    for pattern in (r"send ([\d.]+) Mb/s and receive ([\d.]+) Mb/s",
                    rf"{pair.server.address()} +([\d.]+) +([\d.]+) "):
        rates = re.findall(pattern, tops[1].output)
        sent, received = (sum(map(float, column)) for column in zip(*rates))
        assert received > 8 * sent and received > 1


@pytest.mark.quick_on_debug
@pytest.mark.long_on("6.12", "debian12")
def test_port_counters(network):
    client, server = pair = network.veth_pair().add_links()
    assert not any(port_counters(server).values())
    run_verbs(pair, "fresh.send")
    good = frame_to_gsi(pair, b"")
    inject(pair, good[:-1] + bytes([good[-1] ^ 1]), 2)
    inject(pair, frame_to_gsi(pair, b"", pkey=0x8123), 3)
    wait_until(network.guest, lambda: server.counters()["wrong_pkey"] == 3)
    server.run(f"ip link set {server.netdev} down")

    own = server.counters()
    assert own["sent_bytes"] and own["rcvd_bytes"]
    assert {name: n for name, n in port_counters(server).items() if n} == {
        "port_xmit_data": own["sent_bytes"] // 4,
        "port_rcv_data": own["rcvd_bytes"] // 4,
        "port_xmit_packets": own["sent_packets"],
        "port_rcv_packets": own["rcvd_packets"],
        "port_rcv_errors": 2, "port_rcv_constraint_errors": 3,
        "link_downed": 1}


@newest
def test_narrow_port_counter_stops_at_its_greatest_value(network):
    host = network.lone_host()
    host.add_link()
    network.guest.run(host.ip(*260 * [f"link set {host.netdev} down",
                                      f"link set {host.netdev} up"]))
    assert host.counters()["link_downed"] == 260
    assert port_counters(host)["link_downed"] == 255


@newest
def test_discards_are_a_port_counter(network):
    client, _ = pair = network.veth_pair().add_links()
    flows = Flows(pair)
    client.run(f"tc qdisc add dev {client.netdev} root pfifo limit 0")
    flows.start_round()
    least = wait_until(network.guest, lambda: client.counters()["local_drops"])
    assert (0 < least <= port_counters(client)["port_xmit_discards"]
            <= client.counters()["local_drops"])


@newest
def test_network_cannot_read_the_port_counters(network):
    client, server = pair = network.veth_pair().add_links()
    client.segment_in_software()
    tcpdump = Capture(client, f"udp port 4791 and src {server.address()}")
    header = struct.pack("!BBBB12xH6x", 1, PERFORMANCE_CLASS, 1, GET,
                         PORT_COUNTERS)
    request = header + bytes(41) + b"\1"
    inject(pair, frame_to_gsi(pair, request))
    answer, = wait_until(network.guest, tcpdump.frames)
    mad = bytes(Ether(answer)[BTH].payload)[8:]
    assert struct.unpack_from("!3xBH", mad) == (GET_RESPONSE, UNSUPPORTED)
    assert mad[24:256] == request.ljust(256, b"\0")[24:]


@pytest.mark.quick_on_debug
@pytest.mark.long_on("6.12", "debian12")
def test_identity(network):
    host = network.lone_host()
    host.add_link()
    assert device_info(host)["vendor_id"] == "0x726f63"
    parent = f"cat /sys/class/infiniband/{host.link}/parent"
    assert network.guest.run(parent) == f"{host.netdev}\n"
    network.guest.run(host.ip(f"link set {host.netdev} down",
                              f"link set {host.netdev} name renamed"))
    assert network.guest.run(parent) == "renamed\n"
    # In a namespace's own sysfs, the core shows a stand-in for the device.
    assert network.guest.run(
        f"ip netns exec {host.namespace} {parent}") == "renamed\n"


@pytest.mark.guests("monitors")
@pytest.mark.long
def test_node_exporter(network):
    client, _ = pair = network.veth_pair().add_links()
    Flows(pair, size=MIB)
    exporter = client.start(
        "prometheus-node-exporter --web.listen-address=127.0.0.1:9100 "
        "--collector.disable-defaults --collector.infiniband")
    exporter.wait_for_output("Listening on")
    text = client.run("busybox wget -qO - http://127.0.0.1:9100/metrics")
    assert 'collector_success{collector="infiniband"} 1' in text
    metrics = {name: float(value) for name, value in re.findall(
        rf'^node_infiniband_(\w+){{device="{client.link}",port="1"}} (.*)',
        text, re.M)}
    own = client.counters()
    assert own["sent_bytes"] > MIB
    assert metrics["port_data_transmitted_bytes_total"] == own["sent_bytes"]
    assert metrics["port_data_received_bytes_total"] == own["rcvd_bytes"]
    assert metrics["port_packets_transmitted_total"] == own["sent_packets"]
    assert metrics["port_packets_received_total"] == own["rcvd_packets"]
    assert "Active" in network.guest.run(f"ibstat {client.link}")

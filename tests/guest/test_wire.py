# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What sroce sends is RoCEv2 to scapy, and what it drops is counted."""

import struct

import pytest
from scapy.contrib.roce import BTH
from scapy.layers.inet import IP, UDP, in4_chksum
from scapy.layers.inet6 import IPv6, in6_chksum
from scapy.layers.l2 import Ether

from lab.frames import Capture, hardware_frames, ip_layer
from lab.programs import run_verbs
from lab.waiting import wait_until

ROCE_PORT = 4791
GSI_QP, GSI_QKEY = 1, 0x80010000

SEND_ONLY, WRITE_ONLY, READ_REQUEST, ACKNOWLEDGE = 0x04, 0x0a, 0x0c, 0x11
UD_SEND_ONLY, UD_SEND_ONLY_WITH_IMMEDIATE = 0x64, 0x65
POLL, SACK, METERED_READ, PADDED = 0xc0, 0xc1, 0xc2, 0xc4


def frames_of(pair, cases, family):
    """Every frame that two new links exchange during the cases."""
    tcpdump = Capture(pair.server, f"-B 32768 -s 9100 udp port {ROCE_PORT}")
    run_verbs(pair, cases, family)
    sent = pair.counters()["sent_packets"]
    wait_until(pair.server.guest, lambda: len(tcpdump.frames()) >= sent)
    tcpdump.stop()
    assert len(tcpdump.frames()) == sent
    return tcpdump.frames()


def udp_checksum_is_valid(packet):
    checksum = in4_chksum if IP in packet else in6_chksum
    return checksum(17, ip_layer(packet), bytes(packet[UDP])) == 0


def true_opcode(bth):
    return bytes(bth.payload)[0] if bth.opcode == PADDED else bth.opcode


@pytest.mark.parametrize("batching, family", [
    ("on", 4),
    *(pytest.param(*case, marks=[pytest.mark.guests("7.3", "6.12"),
                                 pytest.mark.long_on("6.12")])
      for case in [("on", 6), ("off", 4)]),
    pytest.param("off", 6, marks=pytest.mark.guests("6.12", "debug")),
])
@pytest.mark.long_on("debian12")
def test_capture(network, batching, family):
    pair = network.veth_pair().add_links(batching)
    for host in pair:
        host.segment_in_software()
        # With both off, the wire is as a NIC would make it.
        host.run(f"sroce link set {host.link} extensions {batching}")
    frames = frames_of(pair, "fresh data.small_bursts data.psn_wrap ud.send "
                       "ud.send_imm ud.burst", family)

    packets = [Ether(frame) for frame in frames]
    for frame, packet in zip(frames, packets):
        assert ip_layer(packet).version == family
        assert packet[BTH].compute_icrc(b"") == frame[-4:], packet.summary()
        assert packet[BTH].version == 0 and packet[BTH].pkey == 0xffff
        assert packet[UDP].len == len(packet[UDP])
        assert packet[UDP].len % 4 == 0
        assert not packet[UDP].chksum or udp_checksum_is_valid(packet)
    added = {POLL, SACK, METERED_READ} if batching == "on" else set()
    opcodes = {packet[BTH].opcode for packet in packets}
    if batching == "on":
        opcodes = {true_opcode(packet[BTH]) for packet in packets}
    assert opcodes - added == {
        *range(ACKNOWLEDGE + 1), UD_SEND_ONLY, UD_SEND_ONLY_WITH_IMMEDIATE}

    hellos = [packet for packet in packets if not packet[BTH].dqpn]
    assert bool(hellos) == (batching == "on")
    for hello in hellos:
        qkey, _, version, _ = struct.unpack("!4sIII",
                                            bytes(hello[BTH].payload))
        assert (hello[BTH].opcode, hello[UDP].chksum, qkey, version) == (
            UD_SEND_ONLY, 0, b"sROC", 1)

    with_checksum = any(packet[UDP].chksum for packet in packets)
    assert with_checksum == (batching == "on")
    for host in pair:
        assert bool(host.counters()["sent_batches"]) == (batching == "on")


def drop_reason(pair, frame):
    """Send the server a frame, and return the one counter that explains it."""
    before = pair.server.counters()
    pair.client.run(f"sroce-inject {pair.client.netdev} {frame.hex()}")

    def reasons():
        counted = pair.server.counters() - before
        return [name for name in counted for _ in range(counted[name])
                if not name.startswith(("rcvd_", "sent_"))]

    found = wait_until(pair.server.guest, reasons)
    assert len(found) == 1, f"{frame.hex()} was counted as {found}"
    return found[0]


def damaged(frame, offset):
    """With one bit flipped, and no UDP checksum to give that away."""
    checksum = len(frame) - len(Ether(frame)[UDP]) + 6
    copy = bytearray(frame)
    copy[checksum:checksum + 2] = bytes(2)
    copy[offset] ^= 0x10
    return bytes(copy)


@pytest.mark.long_on("6.12", "debian12")
def test_hardware_frames(network):
    recorded = hardware_frames()
    pair = network.veth_pair().add_links()
    server = pair.server
    for name, frame in recorded.items():
        packet = Ether(frame)
        ip = ip_layer(packet)
        address = f"{ip.dst} dev {server.netdev}"
        network.guest.run(
            server.ip(f"link set {server.netdev} address {packet.dst}",
                      f"address add {address}") + server.find_gid(ip.dst))

        reason = drop_reason(pair, frame)
        assert reason != "icrc_errors", name
        if packet[BTH].opcode <= ACKNOWLEDGE:
            assert reason == "unknown_qp", name
        # The ICRC itself, and the last byte that it covers.
        for offset in (-1, -5):
            reason = drop_reason(pair, damaged(frame, offset))
            assert reason == "icrc_errors", name
        # The next frame may come from this address.
        server.run(f"ip address del {address}")


def to_gsi(qkey=GSI_QKEY, pkey=0xffff):
    deth = struct.pack("!II", qkey, GSI_QP)
    return BTH(opcode=UD_SEND_ONLY, dqpn=GSI_QP, pkey=pkey) / (
        deth + bytes(256))


def bare(opcode, payload=b"", dqpn=GSI_QP, **fields):
    return BTH(opcode=opcode, dqpn=dqpn, **fields) / payload


# Whatever is long enough to have an ICRC has the right one.
BAD_PACKETS = {
    "empty": (b"", "malformed_packets"),
    "half a BTH": (bytes(6), "malformed_packets"),
    "no ICRC": (bytes(12), "malformed_packets"),
    "unknown version": (bare(SEND_ONLY, version=1), "malformed_packets"),
    "half a RETH": (bare(WRITE_ONLY, bytes(8)), "malformed_packets"),
    "no RETH": (bare(READ_REQUEST), "malformed_packets"),
    "no AETH": (bare(ACKNOWLEDGE), "malformed_packets"),
    "no DETH": (bare(UD_SEND_ONLY), "malformed_packets"),
    "padded datagram": (bare(PADDED, bytes([UD_SEND_ONLY]) + bytes(15)),
                        "malformed_packets"),
    "too few zeros": (bare(PADDED, bytes([SEND_ONLY, 0, 0, 2]) + bytes(4)),
                      "malformed_packets"),
    "too much pad": (bare(SEND_ONLY, padcount=3), "malformed_packets"),
    "not padded": (bare(SEND_ONLY, bytes(5)), "malformed_packets"),
    "reserved opcode": (bare(0x7f), "invalid_requests"),
    "RC to UD": (bare(SEND_ONLY, bytes(8)), "wrong_service"),
    "no such QP": (bare(SEND_ONLY, bytes(8), dqpn=0xabcdef), "unknown_qp"),
    "wrong Q_Key": (to_gsi(qkey=1), "wrong_qkey"),
    "wrong P_Key": (to_gsi(pkey=0x8123), "wrong_pkey"),
}


@pytest.mark.parametrize("family", [
    4, pytest.param(6, marks=pytest.mark.guests("7.3", "6.12"))])
@pytest.mark.long_on("6.12", "debian12")
def test_bad_packets_are_counted(pair, family):
    client, server = pair
    headers = (Ether(src=client.mac, dst=server.mac)
               / (IP(flags="DF") if family == 4 else IPv6())
               / UDP(sport=49152, dport=ROCE_PORT, chksum=0))
    ip_layer(headers).src = client.address(family)
    ip_layer(headers).dst = server.address(family)
    reasons = {name: drop_reason(pair, bytes(headers / payload))
               for name, (payload, _) in BAD_PACKETS.items()}
    assert reasons == {name: why for name, (_, why) in BAD_PACKETS.items()}
    run_verbs(pair, "fresh.send", family)

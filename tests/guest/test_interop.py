# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""sroce-interop passes a good peer, and says what is wrong with a bad one."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from lab.network import Pair
from lab.programs import NOBODY
from lab.router import set_rules
from lab.waiting import wait_for_packets

pytestmark = pytest.mark.guests("uml")

CHECKOUT = Path(__file__).parents[2]
PORT = 18791
QUICK = "--seconds 0.05"
ENDS = ("near", "far")
BATCHES = ("requests", "responses", "short requests")
UC = ["send", "send_imm", "write", "write_imm"]
OPERATIONS = {"RC": [*UC, "read", "fetch_add", "compare_swap"], "UC": UC,
              "UD": UC[:2]}


def start(host, options, by_name=True):
    """The lab's hosts share addresses, and see each other's devices."""
    device = f"--device {host.link}" if by_name else ""
    return host.start(f"{NOBODY} sroce-interop {device} {options}")


def listen(host, options="", by_name=True):
    far = start(host, options, by_name)
    far.wait_for_output("waiting on")
    return far


def finish(job):
    """The exit status, and the report without the notes before it."""
    result = job.wait(check=False)
    print(result.output)
    return result.status, re.sub(r"\A(sroce-interop: .*\n)*", "",
                                 result.output)


def report_of(job):
    status, output = finish(job)
    report = json.loads(output)
    assert status == {"passed": 0, "failed": 1}[report["status"]]
    return report


def run(pair, both="", far="", family=4):
    """The report, on which the two ends must agree."""
    far_end = listen(pair.server, f"--json {both} {far}")
    report = report_of(start(
        pair.client, f"--json {QUICK} {both} {pair.server.address(family)}"))
    assert report_of(far_end) == report
    return report


def key_of(row):
    return row["transport"], row["operation"], row["requester"]


def not_passed(rows):
    return {key_of(row): row for row in rows if row["status"] != "passed"}


def verdicts(report):
    return {(row["sender"], row["packets"]): row["verdict"]
            for row in report["batches"]}


def check_all_passed(report):
    assert report["status"] == "passed"
    assert [key_of(row) for row in report["operations"]] == [
        (transport, name, end) for transport, names in OPERATIONS.items()
        for name in names for end in ENDS]
    assert not not_passed(report["operations"])
    assert report["operations"][0]["size_bytes"] > 256 * report["path_mtu"]
    assert [row["kbit_per_s"] > 0 for row in report["speeds"]] == [True] * 4


def expect_error(job, words, status=1):
    result = job.wait(30, check=False)
    assert result.status == status and words in result.output, result


def test_against_rxe(rxe_pair):
    before = rxe_pair.client.counters()
    report = run(rxe_pair, far="--read-depth 16")
    rises = rxe_pair.client.counters() - before

    check_all_passed(report)
    assert (report["path_mtu"], report["read_depth"]) == (4096, 16)
    assert verdicts(report) == {("near", kind): "accepted" for kind in BATCHES}
    near, far = report["near"], report["far"]
    assert (near["driver"], far["driver"]) == ("sroce", "rdma_rxe")
    assert near["tool_version"] == near["driver_version"] != ""
    assert near["batching_parameter"] == "auto"
    assert near["counters"]["sent_batches"] == rises["sent_batches"]
    assert "icrc_errors" not in near["counters"]
    assert far["counters"]["rcvd_pkts"] > 1000
    assert far["kernel"].startswith(rxe_pair.server.guest.kver)
    assert re.fullmatch(r"1\.\d+\.56\.\d+", far["libibverbs"])
    assert far["netdev_driver"].startswith("veth")
    assert far["netdev_mtu"] == 9000
    assert "tx-udp-segmentation" in far["offloads"].split()


def test_against_sroce_with_nothing_but_an_address(network, guest):
    # No other host has an address in this subnet.
    client, server = network.veth_pair(beside=Pair(*(
        network.add_host(network.add_namespace("interop"), 76, number)
        for number in (1, 2)))).add_links()
    server.run(f"ip link set {server.netdev} mtu 1500")
    far = listen(server, by_name=False)
    status, text = finish(start(client, f"{QUICK} {server.address(6)}", False))

    assert finish(far) == (status, text)
    assert status == 0 and text.endswith("\nPASSED\n")
    assert "over IPv6, path MTU 1024, READ depth 128" in text
    assert len(re.findall(r"passed +passed", text)) == 13
    assert len(re.findall(r"of the (near|far) end: accepted", text)) == 6
    assert len(re.findall(r"\d Mb/s", text)) == 4
    for private in ("fd00", "10.0.", client.link, server.link, client.netdev,
                    guest.run("uname -n").strip()):
        assert private not in text


@pytest.mark.long
def test_refused_batches(network):
    pair = network.veth_pair().add_links()
    set_rules(pair.server, "input", "udp checksum != 0 drop")
    report = run(pair, "--mtu 1024")
    check_all_passed(report)
    assert verdicts(report) == {
        (end, packets): verdict for packets in ("requests", "responses")
        for end, verdict in zip(ENDS, ("refused", "accepted"))} | {
        ("near", "short requests"): "not sent",
        ("far", "short requests"): "accepted"}
    assert report["near"]["counters"]["batching_refused"]


@pytest.mark.long
def test_failed_operation_leaves_the_rest(network):
    pair = network.veth_pair().add_links(batching="off")
    read_request = "@th,64,8 0x0c"
    set_rules(pair.server, "input", f"{read_request} drop")
    report = run(pair)

    assert report["status"] == "failed"
    assert len(report["operations"]) == 26
    for rows in report["operations"], report["speeds"]:
        (key, row), = not_passed(rows).items()
        assert key == ("RC", "read", "near")
        assert row["reason"].startswith("transport retry counter exceeded")
    assert verdicts(report)["near", "requests"] == "not sent"


@pytest.mark.long
def test_failed_batches(network):
    pair = network.veth_pair().add_links(batching="off")
    # No other trial has a WRITE of 15 packets.
    write_first = f"@th,64,8 0x06 @th,256,32 {15 * 1024}"
    set_rules(pair.server, "input", f"{write_first} drop")
    report = run(pair, "--mtu 1024")

    assert report["status"] == "failed"
    assert not not_passed(report["operations"] + report["speeds"])
    assert [verdicts(report)["near", kind] for kind in BATCHES] == [
        "failed", "not tried", "not tried"]


@pytest.mark.long
def test_refused_short_batches(network):
    pair = network.veth_pair().add_links()
    short_write = "@th,64,8 0x0a @th,256,32 16"
    set_rules(pair.server, "input", f"{short_write} udp checksum != 0 drop")
    report = run(pair)

    check_all_passed(report)
    assert [verdicts(report)["near", kind] for kind in BATCHES] == [
        "accepted", "accepted", "refused"]


def test_command_line(guest):
    assert guest.run("sroce-interop --version") == guest.run(
        "sroce --version").replace("sroce", "sroce-interop")
    assert "--gid-index" in guest.run("sroce-interop --help")
    for arguments, words in {
            "--nonsense": 'no option "--nonsense"',
            "-z": '"-z"',
            "--port": "--port needs a value",
            "--port 65536": "from 1 to 65535",
            "--gid-index -1": "from 0 to 255",
            "--mtu 1500": "256, 512",
            "--seconds nan": "from 10ms to 1min",
            "--timeout 1x": "--timeout takes a time",
            "--timeout 2m": "such as 30s",
            "--port 4k": "whole number",
            "--mtu 3KiB": "256, 512",
            "'[fd00::1'": "the peer takes an address",
            "--listen 10.0.1.1:0": "--listen takes an address",
            "10.0.1.1:1 --port 2": "port 2 is given too",
            "10.0.1.1 10.0.1.2": "one peer is enough",
            "--listen 10.0.1.1 10.0.1.2": "takes no peer"}.items():
        expect_error(guest.start(f"sroce-interop {arguments}"), words, 2)


def test_address_with_port_and_units(pair):
    address = pair.server.address(6)
    far = listen(pair.server, f"--json --listen '[{address}]:9001'")
    assert f"port 9001 of {address}" in far.output
    report = report_of(start(
        pair.client, f"--json -s 10ms -t 1m --mtu 2KiB '[{address}]:9001'"))
    assert (report["status"], report["path_mtu"]) == ("passed", 2048)


@pytest.mark.long
def test_cannot_start(pair):
    client, server = pair
    address = server.address()
    expect_error(start(client, address), "start sroce-interop there first")
    expect_error(start(client, f"--listen {address}"), "cannot listen")
    for options, words in {"--device absent": "no RDMA device absent",
                           "--gid-index 99": "no RoCEv2 GID with index 99",
                           "--ib-port 2": "no RoCEv2 GID of"}.items():
        far = listen(server, f"--listen {address}")
        expect_error(start(client, f"{options} {address}"), words)
        expect_error(far, "the peer has closed the connection")


@pytest.mark.parametrize("says, seconds, words", [
    (r"GET / HTTP/1.0\r\n\r\n", 5, "does not speak"),
    (r"sroceiop\0\0\0\x09\0\0\0\x01", 5, "version 9 of the protocol"),
    (r"sroceiop\0\0\0\x01\0\0\0\x01half", 0.1, "not answer in 0.2 seconds"),
], ids=["rubbish", "other_version", "stalls"])
def test_stranger(pair, says, seconds, words):
    far = listen(pair.server, f"--timeout {seconds}")
    pair.client.start(f"""bash <<'END'
        exec 3<> /dev/tcp/{pair.server.address()}/{PORT}
        printf '{says}' >&3
        cat <&3 > /dev/null\nEND""")
    expect_error(far, words)


@pytest.mark.parametrize("signal, words", [
    ("KILL", "closed the connection"),
    pytest.param("STOP", "did not answer", marks=pytest.mark.long)])
def test_peer_vanishes(pair, signal, words):
    far = listen(pair.server, "--timeout 2")
    near = start(pair.client, f"--json -t 2 {pair.server.address()}")
    # More than the first trial has.
    wait_for_packets(pair.server, 600)
    far.kill(signal)
    report = report_of(near)
    assert report["status"] == "failed" and words in report["error"]
    assert report["operations"][0]["status"] == "passed"


def through_relay(pair, *edits, expected=True):
    """Both ends' jobs. To the far one, the relay is like NAT."""
    client, server = pair
    shutil.copy(CHECKOUT / "tests/programs/interop/relay.py", server.guest.io)
    gid = f"--gid-index {server.gid_index(4)}" if expected else ""
    far = listen(server, f"--json --port 9000 {gid}")
    server.start(f"python3 /io/relay.py {server.address()} {PORT} 9000 "
                 + " ".join(edits)).wait_for_output("relaying")
    return start(client, f"--json {QUICK} {server.address()}"), far


@pytest.mark.long
def test_wrong_bytes_are_found(pair):
    # The buffer starts a page, so these move the far end's address by 8.
    near, _ = through_relay(pair, *(
        f"far:qp:{trial}:7:08" for trial in (6, 8, 10)))
    failed = not_passed(report_of(near)["operations"])
    assert [(*key, row["witness"], row["reason"].split()[:2])
            for key, row in failed.items()] == [
        ("RC", "write_imm", "near", "far", ["wrong", "bytes:"]),
        ("RC", "read", "near", "near", ["wrong", "bytes:"]),
        ("RC", "fetch_add", "near", "near", ["the", "result"])]


@pytest.mark.long
@pytest.mark.parametrize("edit, words", [
    ("hello:0:15:01", "GID is not its TCP address"),
    ("hello:0:16:00100000", "out of range"),
    ("hello:0:20:00000000", "out of range"),
    ("hello:0:24:ffffffff", "out of range"),
    ("qp:0:-1:03", "out of turn"),
    ("qp:0:12:00000001", "wrong QP number"),
    ("outcome:5:0:00000003", "unknown outcome")])
def test_wrong_message(pair, edit, words):
    near, _ = through_relay(pair, f"far:{edit}")
    expect_error(near, words)


@pytest.mark.long
def test_unexpected_gid_is_refused(pair):
    _, far = through_relay(pair, expected=False)
    expect_error(far, "give --gid-index on both ends")


@pytest.mark.long
def test_unsupported_operation_and_hostile_text(pair):
    text = (b'\x1b"\\\xff' * 40).hex()
    near, _ = through_relay(pair, f"far:hello:0:44:{text}", *(
        f"{end}:outcome:0:0:0000000100000000{text}" for end in ENDS))
    report = report_of(near)
    row, = not_passed(report["operations"]).values()
    assert (report["status"], row["status"]) == ("passed", "unsupported")
    assert row["reason"] == report["far"]["tool_version"] == (
        '?"\\?' * 40)[:-1]


@pytest.mark.long
def test_address_of_two_devices(pair, rxe_pair):
    listen(pair.server)
    expect_error(start(pair.client, pair.server.address(), by_name=False),
                 "choose one with --device")


@pytest.mark.long
@pytest.mark.parametrize("family, mtu", [(4, 256), (6, 1024)])
def test_rxe_over_a_wire(network, family, mtu):
    """Batches are split, counters are slow to change, and rxe connects."""
    pair = network.veth_pair()
    pair.client.driver = "rxe"
    for host in pair.add_links():
        host.segment_in_software()
    network.guest.run(f"echo 500 > {pair.server.port}/hw_counters/lifespan")
    report = run(pair, f"--mtu {mtu}", family=family)
    check_all_passed(report)
    assert (report["ip_version"], report["path_mtu"]) == (family, mtu)
    assert verdicts(report) == {("far", kind): "accepted" for kind in BATCHES}


@pytest.mark.long
def test_refused_responses(network):
    pair = network.veth_pair().add_links()
    read_responses = "@th,64,8 0x0d-0x10"
    set_rules(pair.server, "input", f"{read_responses} udp checksum != 0 drop")
    report = run(pair)
    assert verdicts(report)["near", "requests"] == "accepted"
    assert verdicts(report)["near", "responses"] == "refused"


@pytest.mark.long
def test_builds_without_the_project(tmp_path):
    def shell(command):
        return subprocess.check_output(command, shell=True, text=True,
                                       cwd=tmp_path)

    for folder in "interop", "common":
        shutil.copytree(CHECKOUT / "tools" / folder, tmp_path / folder)
    manual = (CHECKOUT / "Documentation/hardware.md").read_text()
    shell(re.search(r"^ +(cc .*)", manual, re.M)[1])
    assert shell("./sroce-interop -V") == "sroce-interop unknown\n"
    assert re.findall(r"NEEDED +lib(\w+)", shell(
        "objdump -p sroce-interop")) == ["ibverbs", "c"]

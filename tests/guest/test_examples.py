# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""rdma-core's example programs and qperf work between two hosts."""

import re

import pytest

from lab.programs import Session

pytestmark = pytest.mark.guests("7.3")
long = pytest.mark.long

COUNT = 20


def pingpong(pair, service, options, family):
    size = 2048 if service == "ud" else 16384
    # ibv_xsrq_pingpong cannot check its buffer.
    client, server = (
        f"ibv_{service}_pingpong -d {host.link} -g {host.gid_index(family)} "
        f"-s {size} -n {COUNT} {'' if service == 'xsrq' else '-c'} {options}"
        for host in pair)
    session = Session(pair, server, f"{client} {pair.server.address()}", False)
    output = session.run_for_packets(
        COUNT * (1 if service == "ud" else size // 1024), *pair)
    assert "invalid data" not in output
    return output


@pytest.mark.parametrize("service, options, family", [
    ("rc", "-e -N", 4), ("uc", "-e", 6), ("ud", "-e", 4),
    ("srq", "-e -q 4", 4), ("xsrq", "-e", 4),
    pytest.param("rc", "", 6, marks=long),
    pytest.param("rc", "-e -o -P", 4, marks=long),
    pytest.param("ud", "", 6, marks=long),
    pytest.param("srq", "-e -q 4 -o", 6, marks=long)])
def test_pingpong(pair, service, options, family):
    pingpong(pair, service, options, family)


def test_pingpong_with_timestamps(pair):
    output = pingpong(pair, "rc", "-t", 4)
    shortest = re.search(r"Min receive .* cycles = (\d+)", output)
    assert 0 < int(shortest[1]) < 10**10


@long
@pytest.mark.parametrize("service", ["rc", "uc", "ud", "srq"])
def test_pingpong_with_rxe(rxe_pair, service):
    pingpong(rxe_pair, service, "-e -q 4" if service == "srq" else "-e", 4)


@pytest.mark.parametrize("family", [4, pytest.param(6, marks=long)],
                         ids="ipv{}".format)
@pytest.mark.parametrize("program, packets", [
    (f"ucmatose -c 4 -C {COUNT} -S 8192", 8 * COUNT),
    (f"udaddy -c 2 -C {COUNT} -S 1000", 2 * COUNT),
    (f"rstream -T v -T b -I 2 -C {COUNT} -S 65536", 32 * COUNT),
], ids=["ucmatose", "udaddy", "rstream"])
def test_cm_example(pair, program, packets, family):
    address = pair.server.address(family)
    Session(pair, f"{program} -b {address}", f"{program} -s {address}",
            True).run_for_packets(packets, *pair)


def test_mckey(pair):
    """IPv4 only: the kernel's CM joins no IPv6 group on any RoCEv2 device."""
    sender, receiver = (
        f"stdbuf -oL mckey -m 239.1.2.3 -b {host.address()} -C {COUNT} -S 1000"
        for host in pair)
    before = pair.server.counters()
    receiving = pair.server.start(receiver)
    receiving.wait_for_output("joined")
    pair.client.run(f"{sender} -s")
    assert "data transfers complete" in receiving.wait(30).output
    assert (pair.server.counters() - before)["rcvd_packets"] == COUNT


@pytest.mark.parametrize("tests", [
    "rc_bw",
    pytest.param("rc_lat rc_bi_bw rc_rdma_read_bw rc_rdma_write_bw "
                 "rc_rdma_write_poll_lat rc_compare_swap_mr rc_fetch_add_mr "
                 "ver_rc_compare_swap ver_rc_fetch_add",
                 marks=long, id="others")])
def test_qperf(pair, tests):
    server = pair.server.start("qperf")
    for test in tests.split():
        before = pair.server.counters()
        # The client waits for the server to listen.
        output = pair.client.run(
            f"qperf {pair.server.address()} -cm1 -t 1 {test}")
        assert re.search(r"(bw|latency|msg_rate) += +[1-9]", output), output
        assert (pair.server.counters() - before)["rcvd_packets"] >= 10
    assert not server.done(), server.output

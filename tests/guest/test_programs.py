# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Debian's unmodified programs work, with another sroce and with rxe."""

import itertools
import json
import re

import pytest

from lab.network import Pair
from lab.programs import (check_pings, device_info, perftest, perftest_row,
                          rping, run_verbs)

PROGRAMS = [f"ib_{operation}_{figure}" for figure in ("bw", "lat")
            for operation in ("send", "write", "read")]
MODES = [(4, False), (6, True), (4, True), (6, False)]
ITERATIONS = 10

COUNTERS = """
    sent_packets sent_batches rcvd_packets rcvd_batches retransmitted_packets
    batching_refused icrc_errors malformed_packets unknown_qp wrong_qp_state
    wrong_peer wrong_pkey wrong_qkey out_of_buffer out_of_sequence
    duplicate_request packet_seq_err implied_nak_seq_err local_ack_timeout_err
    rnr_nak_retry_err
""".split()

# perftest's other modes. rxe has those in the first two lists.
QUICK_MODES = [
    "ib_atomic_bw -A FETCH_AND_ADD",
    "ib_send_bw -c UD -s 2048",
    "ib_write_bw -c UC",
    "ib_send_bw --use-srq -q 4",
    "ib_send_bw --use-srq -s 5000",
]
LONG_MODES = [
    "ib_atomic_bw -A CMP_AND_SWAP",
    "ib_atomic_lat -A FETCH_AND_ADD",
    "ib_atomic_lat -A CMP_AND_SWAP",
    "ib_send_bw -c UC",
    "ib_send_lat -c UC",
    "ib_write_lat -c UC",
    "ib_send_lat -c UD -s 2048",
    "ib_send_bw -c UD -s 2048 -R",
    "ib_send_bw -b",
    "ib_write_bw -b",
    "ib_read_bw -b",
    "ib_write_bw -l 8 -Q 8",
    "ib_send_bw -l 8 --recv_post_list 8",
    "ib_write_bw -q 16 --mr_per_qp",
    "ib_write_bw --write_with_imm",
    "ib_write_bw --use_old_post_send",
    "ib_send_lat -I 256 -s 256",
    "ib_read_bw -o 1 -m 256",
]
MODES_BEYOND_RXE = [
    "ib_send_bw -c XRC",
    "ib_write_bw -c XRC -b",
    "ib_read_bw -c XRC",
    "ib_atomic_bw -c XRC",
    "ib_send_lat -c XRC",
    "ib_send_bw --odp",
    "ib_write_bw --odp",
    "ib_read_bw --odp",
    "ib_send_lat -I 512 -s 512",
]


def perftest_runs(all_on=(), one_on=()):
    """Every mode on some guests. Others run each program in one by default."""
    for (n, program), mode in itertools.product(enumerate(PROGRAMS), MODES):
        family, uses_cm = mode
        name = f"{program}-ipv{family}{'-cm' if uses_cm else ''}"
        quick, slow = list(all_on), []
        for shift, guest in enumerate(one_on):
            # Debian 12's perftest cannot give the CM an IPv6 address.
            modes = [m for m in MODES if (guest, m) != ("debian12", (6, True))]
            if mode == modes[(n + shift) % len(modes)]:
                quick.append(guest)
            elif mode in modes:
                slow.append(guest)
        marks = [pytest.mark.guests(*quick)]
        if program == "ib_write_bw":
            marks.append(pytest.mark.quick_on_debug)
        yield pytest.param(program, family, uses_cm, id=name, marks=marks)
        yield pytest.param(program, family, uses_cm, id=f"{name}-too", marks=[
            pytest.mark.guests(*slow), pytest.mark.long])


def each_perftest_run(**guests):
    return pytest.mark.parametrize("program, family, uses_cm",
                                   list(perftest_runs(**guests)))


each_family = pytest.mark.parametrize("family", [4, 6], ids="ipv{}".format)


@pytest.fixture(params=["to_rxe", "from_rxe"])
def mixed_pair(request, rxe_pair):
    return rxe_pair if request.param == "to_rxe" else rxe_pair.swapped()


def run_and_count(session, receiver, family, payload):
    """Many programs exit with 0 though no data has arrived."""
    traffic, counters = receiver.traffic(), receiver.counters()
    output = session.run()
    # Within one host, a driver may deliver without the IP layer.
    if session.pair.client is not session.pair.server:
        assert (receiver.traffic() - traffic)[f"ipv{family}"] >= payload
    counted = receiver.counters() - counters
    assert (counted["rcvd_packets"] >= payload // 4096
            or counted["same_host_bytes"] >= payload)
    return output


def check_rping(pair, family):
    count, size = 3, 10000
    output = run_and_count(rping(pair, family, count, size), pair.server,
                           family, count * size)
    check_pings(output, count)


def check_perftest(pair, program, family, uses_cm):
    size = 65536 if program.endswith("bw") else 4096
    # Two programs that spin would leave the driver no CPU.
    events = "" if "write" in program else "-e"
    session = perftest(pair, program, f"-s {size} -n {ITERATIONS} {events}",
                       family, uses_cm)
    receiver = pair.client if "read" in program else pair.server
    output = run_and_count(session, receiver, family, size * ITERATIONS)
    assert perftest_row(output)[:2] == [size, ITERATIONS]


def check_perftest_mode(pair, mode, family=4):
    program, options = mode.split(maxsplit=1)
    count, size = 64, 8
    if "atomic" not in program:
        options += "" if "-s " in options else " -s 8192"
        size = int(re.search(r"-s (\d+)", options)[1])
    uses_cm = "-R" in options
    options = options.replace("-R", "")
    session = perftest(pair, program, f"-n {count} {options}", family, uses_cm)
    receiver = pair.client if "read" in program else pair.server
    before = receiver.counters()
    row = perftest_row(run_and_count(session, receiver, family, size * count))
    assert row[0] == size and row[1] >= count
    assert (receiver.counters() - before)["rcvd_packets"] >= count


def test_devinfo(pair):
    host = pair.client
    fields = device_info(host)
    expected = {"hca_id": host.link, "state": "PORT_ACTIVE",
                "link_layer": "Ethernet", "active_mtu": "4096",
                "max_sge": "32", "max_msg_sz": "0x40000000"}
    assert {name: fields[name] for name in expected} == expected
    assert f"::ffff:{host.address(4)}, RoCE v2" in fields.values()
    assert f"{host.address(6)}, RoCE v2" in fields.values()


def test_rdma_stat_shows_the_counters(pair):
    host = pair.client
    run_verbs(pair, "fresh.write")
    shown, = json.loads(host.run(f"rdma -j stat show link {host.link}/1"))
    assert set(COUNTERS) <= set(shown)
    assert shown["sent_packets"] >= 120


@each_family
@pytest.mark.quick_on_debug
@pytest.mark.on_every_guest
def test_rping(pair, family):
    check_rping(pair, family)


@each_perftest_run(all_on=["7.3"], one_on=["debian12", "debug", "6.12"])
def test_perftest(pair, program, family, uses_cm):
    check_perftest(pair, program, family, uses_cm)


@pytest.mark.guests("7.3")
@pytest.mark.parametrize("mode", QUICK_MODES + [
    pytest.param(mode, marks=pytest.mark.long)
    for mode in LONG_MODES + MODES_BEYOND_RXE])
def test_perftest_mode(pair, mode):
    check_perftest_mode(pair, mode)


@pytest.mark.long
@pytest.mark.guests("7.3")
def test_perftest_multicast(pair):
    """Its groups are IPv6, and its default one may not leave the host."""
    group = "255:14" + ":0" * 13 + ":1"
    check_perftest_mode(pair, f"ib_send_bw -c UD -s 2048 -g -M {group}", 6)


@pytest.mark.long
@pytest.mark.guests("7.3")
@pytest.mark.parametrize("mode", QUICK_MODES + LONG_MODES)
def test_perftest_mode_with_rxe(mixed_pair, mode):
    check_perftest_mode(mixed_pair, mode)


@pytest.mark.guests("7.3")
@each_family
def test_rping_with_rxe(mixed_pair, family):
    check_rping(mixed_pair, family)


@each_perftest_run(one_on=["7.3"])
def test_perftest_with_rxe(mixed_pair, program, family, uses_cm):
    check_perftest(mixed_pair, program, family, uses_cm)


@pytest.mark.guests("7.3")
@pytest.mark.parametrize("family, mtu", [(4, 1024), (6, 4096)])
def test_verbs_with_rxe(mixed_pair, family, mtu):
    run_verbs(mixed_pair, f"--mtu {mtu} data ud.send ud.send_imm", family)


@each_family
@pytest.mark.long_on("6.12")
def test_two_processes_on_one_link(network, family):
    host = network.lone_host()
    host.add_link()
    check_rping(Pair(host, host), family)
    check_perftest(Pair(host, host), "ib_write_bw", family, uses_cm=False)
    run_verbs(Pair(host, host), "fresh ud.send", family)

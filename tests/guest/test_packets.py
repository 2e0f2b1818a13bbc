# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Wrong packets with right ICRCs harm nothing but the QP that they are for."""

import dataclasses
import re

import pytest

# What a storm must have brought about, to have been worth running.
COUNTERS = """
    rcvd_batches malformed_packets wrong_qp_state wrong_service out_of_buffer
    out_of_sequence duplicate_request invalid_requests remote_access_errors
    unexpected_responses implied_nak_seq_err retransmitted_packets page_faults
    path_changes np_cnp_sent rp_cnp_handled req_cqe_error resp_cqe_error
    """.split()
RARE_COUNTERS = """
    unknown_qp wrong_peer wrong_pkey wrong_qkey datagram_length_errors
    rx_overruns packet_seq_err rnr_nak_retry_err probes local_ack_timeout_err
    rp_cnp_ignored""".split()
RARE_STATUSES = [
    "local length error", "local protection error", "bad response error",
    "remote invalid request error", "transport retry counter exceeded",
    "RNR retry counter exceeded"]


def run_packets(pair, options, family):
    """The program's output. Its packets come from two unused addresses."""
    client, server = pair
    if client.guest.flavour == "6.1":
        pytest.skip("packet sockets carry UDP batches only from Linux 6.2")
    peer, stranger = (dataclasses.replace(client, number=n).address(family)
                      for n in (3, 4))
    neighbour = f"{peer} lladdr {client.mac} dev {server.netdev}"
    output = client.guest.run(
        server.ip(f"neighbour replace {neighbour}")
        + f"""trap 'ip -n {server.namespace} neighbour del {neighbour}' EXIT
        {client.enter} sroce-packets-test -p {30 * client.guest.slowness} \
            {options} {client.link} {server.link} {client.netdev} \
            {server.mac} {peer} {stranger}""", timeout=900)
    print(output)
    return output


def log_lines(guest):
    """Those since the last call."""
    return guest.run("""
        dmesg | sed -n '/packets test mark/h; //!H; $ { x; p }'
        echo '<7>packets test mark' > /dev/kmsg""").splitlines()


def run_storm(pair, seed, rounds, family, counters):
    log_lines(pair.server.guest)
    before = pair.server.counters()
    output = run_packets(pair, f"-s {seed} -r {rounds}", family)
    counted = pair.server.counters() - before
    print(counted)
    assert not [name for name in counters if not counted[name]]
    assert not counted["icrc_errors"]
    assert len(log_lines(pair.server.guest)) < 10
    return output


@pytest.mark.parametrize("family", [
    pytest.param(4, marks=pytest.mark.quick_on_debug),
    pytest.param(6, marks=pytest.mark.guests("6.12"))])
@pytest.mark.long_on("debian12")
def test_rules(pair, family):
    run_packets(pair, "", family)


@pytest.mark.parametrize("seed, family", [
    pytest.param(1, 4, marks=pytest.mark.quick_on_debug),
    pytest.param(2, 6, marks=pytest.mark.guests("6.12"))])
@pytest.mark.long_on("debian12")
def test_storm(pair, seed, family):
    """126 rounds take each kind of QP through each state."""
    run_storm(pair, seed, 126, family, COUNTERS)


def slab_kib(guest):
    return int(re.search(r"SUnreclaim:\s*(\d+)",
                         guest.run("cat /proc/meminfo"))[1])


@pytest.mark.long
@pytest.mark.guests("7.3", "debug")
@pytest.mark.parametrize("seed, family", [(3, 4), (4, 6)])
def test_long_storm(guest, pair, seed, family):
    debug = guest.slowness > 1
    run_packets(pair, "-r 126", family)
    before = slab_kib(guest)
    output = run_storm(pair, seed, 1000 if debug else 5000, family,
                       COUNTERS + RARE_COUNTERS)
    assert not [status for status in RARE_STATUSES if status not in output]
    # KASAN holds on to what has been freed.
    assert debug or slab_kib(guest) - before < 2048

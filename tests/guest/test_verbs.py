# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The cases of tests/programs/verbs pass, on clean and faulty paths."""

from pathlib import Path

import pytest

from lab.network import Pair
from lab.programs import run_verbs

CASES = Path(__file__).parents[1] / "programs" / "verbs" / "cases"
GROUPS = sorted({path.stem for path in CASES.glob("*.c")}
                - {"counts", "data", "huge", "lossy", "paging", "removal",
                   "mappings", "peer", "probes", "revocation",
                   "allocations", "blocked", "quotas"})

# netem's parameters, and a counter that proves that they took effect.
FAULTS = {
    "loss": ("loss 5%", "retransmitted_packets"),
    "duplication": ("duplicate 5%", "duplicate_request"),
    "reordering": ("delay 3ms reorder 5%", "out_of_sequence"),
    "all": ("loss 5% duplicate 5% delay 3ms reorder 5%",
            "retransmitted_packets"),
}


@pytest.mark.parametrize("group", [
    pytest.param(group, marks=pytest.mark.long_on("debug"))
    if group in ("atomics", "limits", "multicast", "order", "posting")
    else group
    for group in GROUPS])
@pytest.mark.quick_on_debug
def test_group(pair, group):
    run_verbs(pair, group)


@pytest.mark.quick_on_debug
@pytest.mark.on_every_guest
def test_paging(pair):
    before = pair.counters()
    run_verbs(pair, "paging")
    assert (pair.counters() - before)["page_faults"]


@pytest.mark.long
@pytest.mark.guests("7.3", "debug")
@pytest.mark.parametrize("hosts", ["two_hosts", "one_host"])
def test_rings_with_more_seeds(guest, pair, hosts):
    if hosts == "one_host":
        pair = Pair(pair.client, pair.client)
    for seed in range(2, 2 + 30 // guest.slowness):
        run_verbs(pair, f"--seed {seed} rings")


@pytest.mark.long
@pytest.mark.guests("7.3")
@pytest.mark.parametrize("limit", [
    "pd", "mr", "mw", "ah", "cq", "srq", "qp", "total_mcast_qp_attach", "cqe"])
def test_count(guest, pair, limit):
    guest.run("echo 1000000 > /proc/sys/vm/max_map_count")
    run_verbs(pair, f"counts.max_{limit}", timeout=1800)


@pytest.mark.parametrize("options", [
    pytest.param("", id="every_mtu",
                 marks=pytest.mark.guests("7.3", "6.12", "debian12")),
    pytest.param("--mtu 2048", id="one_mtu",
                 marks=pytest.mark.guests("debug")),
])
@pytest.mark.quick_on_debug
@pytest.mark.on_every_guest
def test_data(pair, options):
    before = pair.counters()
    run_verbs(pair, f"{options} data")
    counted = pair.counters() - before
    assert counted["sent_batches"] and counted["rcvd_batches"]
    assert not counted["icrc_errors"] and not counted["malformed_packets"]


def test_ipv6(pair):
    run_verbs(pair, "--seed 6 --mtu 4096 data.write data.mixed fresh ud", 6)


@pytest.mark.guests("7.3", "debug")
def test_other_services_on_ipv6(pair):
    run_verbs(pair, "multicast uc.send xrc.largest_mtu", 6)


@pytest.mark.guests("7.3")
@pytest.mark.parametrize("direction", ["to_rxe", "from_rxe"])
def test_operations_with_rxe(rxe_pair, direction):
    """All but flush, whose headers rxe sums twice into the ICRC."""
    cases = """
        uc.send uc.send_imm uc.write uc.write_imm srq.rc srq.ud wr.rc wr.uc
        atomics.swap_and_add atomics.atomic_write atomics.count
        atomics.among_others windows.atomic windows.other_qp_1
        windows.local_invalidate windows.send_invalidate
        windows.closed_by_send""".split()
    if direction == "from_rxe":
        rxe_pair = rxe_pair.swapped()
        # rxe sends to a group, but never joins one.
        cases.append("multicast.one_member")
    else:
        # rxe refuses to post it.
        cases.append("atomics.misaligned_add")
    run_verbs(rxe_pair, " ".join(cases))


@pytest.mark.guests("7.3")
@pytest.mark.parametrize("case", [
    "too_long", *(pytest.param(operation, marks=pytest.mark.long)
                  for operation in ("read", "send", "write"))])
def test_huge(pair, case):
    run_verbs(pair, f"huge.{case}", timeout=900)


def shared_bridge(guest, unit):
    """netem treats a batch as one packet, unless the sender has split it."""
    def build(network):
        bridge = network.bridged_pair()
        for host in bridge.pair.add_links():
            if unit == "packets":
                host.segment_in_software()
        return bridge

    return guest.shared(f"bridge for {unit}", build)


def run_with_faults(bridge, netem, arguments, family=4):
    """What both links counted meanwhile."""
    # Each lost tail costs a timeout, but eight in a row fail the QP.
    timeout = 15 if bridge.guest.slowness == 1 else 16
    before = bridge.pair.counters()
    with bridge.faults(netem):
        run_verbs(bridge.pair, f"--ack-timeout {timeout} {arguments}", family)
    return bridge.pair.counters() - before


@pytest.mark.guests("7.3")
@pytest.mark.parametrize("unit", ["packets", "batches"])
@pytest.mark.parametrize("fault", ["loss", "duplication", "reordering"])
def test_one_fault(guest, unit, fault):
    netem, proof = FAULTS[fault]
    counted = run_with_faults(
        shared_bridge(guest, unit), netem,
        "--mtu 4096 data.send data.write_imm data.read data.mixed")
    assert counted[proof]


@pytest.mark.parametrize("unit, family", [("packets", 4), ("batches", 6)])
@pytest.mark.parametrize("cases", [
    pytest.param("data", id="every_case", marks=pytest.mark.guests("6.12")),
    pytest.param("fresh data.mixed data.psn_wrap data.scatter_gather",
                 id="some_cases",
                 marks=pytest.mark.guests("7.3", "debian12", "debug")),
])
def test_all_faults(guest, unit, family, cases):
    netem, proof = FAULTS["all"]
    counted = run_with_faults(shared_bridge(guest, unit), netem,
                              f"--mtu 1024 {cases}", family)
    assert counted[proof]


@pytest.mark.guests("7.3", "6.12")
@pytest.mark.parametrize("unit", ["packets", "batches"])
def test_random_loss_leaves_batching_on(guest, unit):
    bridge = shared_bridge(guest, unit)
    counted = run_with_faults(bridge, FAULTS["loss"][0],
                              "--mtu 4096 fresh data.write data.mixed")
    assert counted["retransmitted_packets"]
    assert counted["batching_refused"] == 0
    # data.write alone has ten messages of three packets or more.
    assert counted["sent_batches"] >= 20


@pytest.mark.guests("7.3", "debug")
@pytest.mark.parametrize("cases", [
    pytest.param("atomics.count atomics.among_others atomics.atomic_write "
                 "flush.range", id="atomics"),
    pytest.param("xrc.each_opcode xrc.count xrc.two_srqs", id="xrc"),
    pytest.param("windows.send_invalidate", id="invalidate"),
    pytest.param("srq.resize_under_traffic cq.resize_under_traffic "
                 "paging.unmapped_under_traffic", id="changes"),
])
def test_other_operations_with_faults(guest, cases):
    counted = run_with_faults(shared_bridge(guest, "packets"),
                              FAULTS["all"][0], cases)
    assert counted["retransmitted_packets"] and counted["duplicate_request"]


@pytest.mark.guests("7.3", "debug")
def test_uc_with_loss(guest):
    run_with_faults(shared_bridge(guest, "packets"), FAULTS["loss"][0],
                    "lossy")


@pytest.mark.guests("7.3")
@pytest.mark.parametrize("direction", ["to_rxe", "from_rxe"])
def test_loss_with_a_peer_that_goes_back(guest, direction):
    def build(network):
        bridge = network.bridged_pair()
        bridge.pair.server.driver = "rxe"
        for host in bridge.pair.add_links():
            host.segment_in_software()
        return bridge

    bridge = guest.shared("bridge to rxe", build)
    pair = bridge.pair if direction == "to_rxe" else bridge.pair.swapped()
    before = pair.counters()
    with bridge.faults("loss 2%"):
        run_verbs(pair, "--ack-timeout 15 --mtu 1024 fresh data.mixed "
                  "data.read_pieces atomics.swap_and_add")
    assert (pair.counters() - before)["retransmitted_packets"]

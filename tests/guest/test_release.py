# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""This checkout works with the last release: as its peer, and under it."""

import json
import shutil

import pytest

from lab import virtio
from lab.aggregation import Node
from lab.guest import Guest
from lab.layers import RELEASED_SOURCE
from lab.network import Network
from lab.programs import run_verbs
from lab.router import set_rules
from lab.storage import (NQN, NVME_BACKING, NVME_SUBSYSTEM, initial_host,
                         nvme_target)

pytestmark = [pytest.mark.long, pytest.mark.guests("7.3"),
              pytest.mark.needs_qemu, pytest.mark.also_boots("released")]

MEMBERS = "/io/sroce-agg-members"


def module_of(guest):
    return guest.root / f"usr/lib/modules/{guest.kver}/updates/sroce.ko"


def check_every_operation(pair):
    far = pair.server.start("sroce-interop")
    far.wait_for_output("waiting on")
    output = pair.client.start(
        f"sroce-interop --json --seconds 0.05 --mtu 1024 "
        f"{pair.server.address()}").wait(600).output
    far.wait()
    report = json.loads(output[output.index("{"):])
    assert {row["status"] for row in report["operations"]} == {"passed"}
    return report


def check_batches(pair):
    """The release sends single packets without a UDP checksum.

    GRO lets those overtake a batch, and the resends would blur the verdict.
    """
    gro = f"ethtool -K {pair.client.netdev} gro"
    pair.client.run(f"{gro} off")
    report = check_every_operation(pair)
    assert {row["verdict"] for row in report["batches"]} == {"accepted"}
    pair.client.run(f"{gro} on")


def share_released_members(ours, released):
    """Each guest runs this one program on its own library."""
    assert len({(guest.root / "usr/local/lib/libsroce-agg.so.1").read_bytes()
                for guest in (ours, released)}) == 2
    released.run(f"make -C {RELEASED_SOURCE}/tests/agg OUT=/io {MEMBERS} "
                 "CFLAGS=-O1", 600)
    shutil.copy(released.io / "sroce-agg-members", ours.io)


def check_aggregation(upper, lower, port):
    """The root and the leaf each have a member of either release."""
    root = Node(upper, port)
    leaf = Node(lower, port, root)
    for job in [host.start(f"{MEMBERS} shapes test 4 2 "
                           f"{rank} '{root.address}' "
                           f"{rank + 2} '{leaf.address}'")
                for rank, host in enumerate((upper, lower))]:
        job.wait(600)


def check_aggregation_key(ours, released):
    (ours.guest.io / "key").write_text("sixteen letters!")
    node = Node(ours, 1102, key_file="/io/key")
    assert released.run(f"{MEMBERS} refused test 1 1 "
                        f"0 '{node.address}'") == "EPROTONOSUPPORT\n"
    ours.run("env SROCE_AGG_KEY_FILE=/io/key sroce-agg-members rebuilt test "
             f"1 1 0 '{Node(released, 1102).address}'")


def test_released_peer(flavour):
    with virtio.two_guests(flavour, "released") as wire:
        assert len({module_of(guest).read_bytes()
                    for guest in wire.guests}) == 2
        pair = wire.pair().add_links()
        virtio.set_offloads(pair, ())
        check_batches(pair)
        check_every_operation(pair)
        share_released_members(*wire.guests)
        check_aggregation(*pair, 1100)
        check_aggregation(*pair.swapped(), 1101)
        check_aggregation_key(*pair)

        before = [host.counters() for host in pair]
        for host in pair:
            # RC's opcodes are below 32.
            set_rules(host, "input",
                      "@th,64,8 < 32 numgen random mod 100 < 3 drop")
        check_every_operation(pair)
        check_every_operation(pair.swapped())
        ours, released = (host.counters() - earlier
                          for host, earlier in zip(pair, before))
        assert ours["retransmitted_packets"]
        assert released["retransmitted_packets"]
        # It drops our HELLOs, and so sees nothing else that is new.
        assert ours["hellos_sent"] and not released["wrong_service"]
        assert not ours["polls_sent"] and not ours["sacks_sent"]


def test_released_program_on_this_storage_library(guest):
    """It is compiled with the released header, and linked to that library.

    Its case "arguments" is left out: that sets the field after the last one
    that it knows, and expects the library not to know it either.
    """
    enable = f"{NVME_SUBSYSTEM}/namespaces/1/enable"
    with Guest("released") as released:
        library, = (guest.root / "usr/local/lib").glob("libsroce-dio.so.1.*")
        shutil.copy(library, released.io / "libsroce-dio.so.1")
        released.run(f"""make -C {RELEASED_SOURCE}/tests/dio \
            OUT=/tmp/dio /tmp/dio/sroce-dio-test CFLAGS=-O0 \
            LDFLAGS=-Wl,-rpath,/io
            ldd /tmp/dio/sroce-dio-test | grep /io/libsroce-dio""", 600)
        with initial_host(Network(released)) as host, \
                nvme_target(host, 8 << 20):
            released.run(f"""/tmp/dio/sroce-dio-test -a {host.address()} \
                -q {NQN} -b {NVME_BACKING} \
                -s 'echo 0 > {enable}' -e 'echo 1 > {enable}' \
                alignments batches copies failed_command""", 300)
        released.check_console()


def test_released_programs_on_this_module(guest):
    with Guest("released") as released:
        shutil.copy(module_of(guest), released.io)
        released.run("""
            modprobe -a $(modinfo -F depends /io/sroce.ko | tr , ' ')
            insmod /io/sroce.ko""")
        pair = Network(released).veth_pair().add_links()
        assert "busy_rnr_naks" in pair.client.counters()
        run_verbs(pair, "fresh data.mixed atomics uc ud xrc")
        shown = pair.client.run(f"sroce --json link show {pair.client.link}")
        assert pair.client.netdev in shown
        released.check_console()

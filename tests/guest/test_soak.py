# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Connections come and go, and traffic meets faults, while memory stays flat.

"make soak" runs these at full length.
"""

import itertools
import random
import time

import pytest

from lab.leaks import kernel_memory
from lab.programs import run_verbs, start_verbs

# What the kernel's own caches may add, in KiB.
OBJECTS_SLACK, PAGES_SLACK = 1024, 8192

FAULTS = ["delay 1ms", "loss 1%", "loss 5%", "duplicate 5%", "corrupt 2%",
          "delay 3ms reorder 5%", "loss 10% ecn",
          "loss 3% duplicate 3% delay 2ms reorder 3%"]
CASES = """
    data.mixed data.small_bursts data.scatter_gather data.psn_wrap fresh
    data.read_pieces atomics.count atomics.among_others flush.range
    xrc.each_opcode xrc.two_srqs windows.send_invalidate srq.rc wr.rc
    srq.resize_under_traffic cq.resize_under_traffic
    paging.unmapped_under_traffic""".split()


def memory_with_stream_paused(guest):
    """KASAN keeps freed packets, so traffic would add megabytes at random."""
    guest.run("pkill -STOP sroce-verbs")
    memory = kernel_memory(guest)
    guest.run("pkill -CONT sroce-verbs")
    return memory


def check_flat(before, after):
    objects = after.objects.total() - before.objects.total()
    pages = after.pages - before.pages
    print(f"objects grew by {objects} KiB, and other pages by {pages} KiB")
    print("most in", (after.objects - before.objects).most_common(8))
    assert objects < OBJECTS_SLACK and pages < PAGES_SLACK


@pytest.mark.parametrize("count", [
    pytest.param(500, marks=pytest.mark.guests("7.3")),
    pytest.param(100, marks=[pytest.mark.guests("debug"),
                             pytest.mark.quick_on_debug]),
    pytest.param(100_000, marks=[pytest.mark.guests("6.12"),
                                 pytest.mark.soak]),
    # As many would take the debug guest half a day.
    pytest.param(2000, marks=[pytest.mark.guests("debug"), pytest.mark.soak],
                 id="2000_slowly")])
def test_cycles(guest, pair, count):
    def cycle(times):
        guest.run(f"sroce-cycles {times} {pair.server.address()} "
                  f"/run/netns/{pair.server.namespace} "
                  f"/run/netns/{pair.client.namespace}", timeout=60 + times)

    cycle(10)
    before = kernel_memory(guest)
    cycle(count)
    check_flat(before, kernel_memory(guest))


@pytest.mark.guests("debug")
@pytest.mark.parametrize("seconds", [
    pytest.param(15, marks=pytest.mark.quick_on_debug),
    pytest.param(60, marks=pytest.mark.long),
    pytest.param(3600, marks=pytest.mark.soak)])
def test_traffic(network, guest, seconds):
    bridge = network.bridged_pair()
    pair = bridge.pair.add_links()
    pair.client.segment_in_software()
    lasting = start_verbs(pair, "--ack-timeout 16 removal.stream")
    lasting.wait_for_output("ready")
    before = memory_with_stream_paused(guest)

    end = time.monotonic() + seconds
    for seed in itertools.takewhile(lambda _: time.monotonic() < end,
                                    itertools.count(1)):
        chance = random.Random(seed)
        with bridge.faults(f"{chance.choice(FAULTS)} seed {seed}"):
            run_verbs(
                chance.choice([pair, pair.swapped()]),
                f"--seed {seed} --mtu {256 << chance.randrange(5)} "
                f"--ack-timeout 16 {' '.join(chance.sample(CASES, 2))}",
                chance.choice([4, 6]))

    assert not lasting.done(), lasting.output
    counted = pair.counters()
    print(f"{counted['rcvd_packets']} packets arrived, and "
          f"{counted['retransmitted_packets']} were sent again")
    assert counted["retransmitted_packets"]
    check_flat(before, memory_with_stream_paused(guest))

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Finds kernel memory that is lost, and memory that only grows."""

import contextlib
import re
from collections import Counter
from typing import Iterator, NamedTuple

from .guest import Guest
from .network import Network
from .shell import LabError

KMEMLEAK = "/sys/kernel/debug/kmemleak"
# A debug kernel keeps each call stack that it has ever seen allocate or free.
STACK_DEPOT = "/sys/kernel/debug/stackdepot/stats"


class KernelMemory(NamedTuple):
    """In KiB. Files, programs and the stack depot are not counted."""

    objects: Counter[str]  # by slab cache
    pages: int  # all others, less a constant


def kernel_memory(guest: Guest) -> KernelMemory:
    # Shrinking empties the CPUs' own lists, and KASAN's quarantine.
    text = guest.run(f"""
        sleep 2
        echo 2 > /proc/sys/vm/drop_caches
        for file in /sys/kernel/slab/*/shrink; do echo 1 > $file; done
        echo 1 > /proc/sys/vm/stat_refresh
        [ ! -e {STACK_DEPOT} ] || cat {STACK_DEPOT}
        cat /proc/slabinfo /proc/meminfo /proc/zoneinfo""", timeout=600)

    def total(pattern: str) -> int:
        return sum(map(int, re.findall(pattern, text, re.M)))

    slabs = re.findall(r"^(\S+) +(\d+) +\d+ +(\d+) .* : slabdata", text,
                       re.M)
    return KernelMemory(
        Counter({name: int(used) * int(size) // 1024
                 for name, used, size in slabs}),
        -total(r"^(?:MemFree|Cached|AnonPages|Slab): +(\d+)")
        - 4 * total(r"^ +count: +(\d+)")
        - total(r"^persistent_bytes: (\d+)") // 1024)


def lost_memory(guest: Guest) -> str:
    """kmemleak's report, of what is five seconds old and stays unchanged."""
    return guest.run(f"""
        echo scan > {KMEMLEAK}
        sleep 5
        echo scan > {KMEMLEAK}
        cat {KMEMLEAK}""", timeout=600)


@contextlib.contextmanager
def checked_for_leaks(flavour: str) -> Iterator[Network]:
    """A network in a guest of its own, where kmemleak has the last word."""
    with Guest(flavour, check_leaks=True) as guest:
        guest.run(f"echo scan=off > {KMEMLEAK}")
        network = Network(guest)
        yield network
        network.close()
        guest.run("rmmod sroce")
        report = lost_memory(guest)
        if report:
            raise LabError(f"memory was lost:\n{report}")
        guest.check_console()

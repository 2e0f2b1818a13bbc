# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Makes the debug kernel fail allocations that have sroce among their callers.

The RDMA core's own are left alone: not all of its error paths are clean.
"""

import contextlib
from typing import Iterator

from .guest import Guest

SLAB = "/sys/kernel/debug/failslab"
PAGES = "/sys/kernel/debug/fail_page_alloc"
BUDGET = 1 << 30


class Failures:
    """With no probability, only what /proc/self/fail-nth asks for fails."""

    def __init__(self, guest: Guest) -> None:
        self.guest = guest

    def count(self, kind: str) -> int:
        return BUDGET - int(self.guest.run(f"echo $(<{kind}/times)"))

    def set(self, kind: str, **values: int) -> None:
        self.guest.run("\n".join(
            f"echo {value} > {kind}/{name.replace('_', '-')}"
            for name, value in values.items()))


@contextlib.contextmanager
def failing(guest: Guest, atomic_only: bool = False,
            frames: int = 32) -> Iterator[Failures]:
    """The module must be within so many frames of the allocator."""
    guest.run(f"""
        [ -d /sys/module/sroce ] || modprobe sroce
        start=$(</sys/module/sroce/sections/.text)
        printf -v end %#x $((start + $(</sys/module/sroce/coresize)))
        for kind in {SLAB} {PAGES}; do
            echo $start > $kind/require-start
            echo $end > $kind/require-end
            echo {frames} > $kind/stacktrace-depth
            echo {int(atomic_only)} > $kind/ignore-gfp-wait
            echo {BUDGET} > $kind/times
            echo 0 > $kind/verbose
        done
        echo 0 > {PAGES}/min-order
        echo 0 > {PAGES}/ignore-gfp-highmem""")
    try:
        yield Failures(guest)
    finally:
        guest.run(f"echo 0 > {SLAB}/probability; echo 0 > {PAGES}/probability")

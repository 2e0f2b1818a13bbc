# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The benchmark's rows for two guests, joined by virtio-net."""

import contextlib
import dataclasses
from typing import Dict, Iterator, Sequence

from lab import virtio
from lab.network import Pair

from .report import RXE, SROCE, TCP, Figures
from .rig import GUEST, Rig, Row, Table, add_links, timed_row
from .work import STREAMS, Work

COLUMNS = (SROCE, RXE, TCP)


class TwoGuests(Rig):
    """Each column has a NIC of its own in both."""

    def __init__(self, wire: virtio.Wire) -> None:
        super().__init__(wire.guests[0], counts_instructions=False)
        self._wire = wire
        self._offloads: Dict[str, Sequence[str]] = {}

    def _make_pair(self, column: str) -> Pair:
        return add_links(self._wire.pair(self.network(column).driver), column)

    def set_offloads(self, column: str, offloads: Sequence[str]) -> None:
        if self._offloads.get(column) != offloads:
            virtio.set_offloads(self.pair(column), offloads)
            self._offloads[column] = offloads


@contextlib.contextmanager
def _two_guests() -> Iterator[Rig]:
    with virtio.two_guests(GUEST, GUEST, len(COLUMNS)) as wire:
        yield TwoGuests(wire)


def _row(state: str, offloads: Sequence[str], work: Work) -> Row:
    row = timed_row(f"virtio-{state}", work)

    def measure(rig: Rig, column: str) -> Figures:
        assert isinstance(rig, TwoGuests)
        rig.set_offloads(column, offloads)
        return row.measure(rig, column)

    return dataclasses.replace(row, measure=measure)


TABLE = Table(
    "Two guests on virtio-net, by wall clock. Offloads, on or off: "
    + ", ".join(virtio.OFFLOADS), _two_guests,
    [_row(state, offloads, work)
     for state, offloads in (("on", virtio.OFFLOADS), ("off", ()))
     for work in STREAMS if work.mtu == 4096 or work.operation == "send"])

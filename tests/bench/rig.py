# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What the benchmark's rows run on: guests, with two hosts for each column."""

import contextlib
import json
import os
from dataclasses import dataclass, replace
from typing import (Any, Callable, ContextManager, Dict, Iterator, Optional,
                    Sequence, Tuple)

from lab.ends import TIMEOUT, End, Ends, end_of
from lab.guest import KEEP_TSC, Guest
from lab.network import Host, Network, Pair
from lab.programs import Session
from lab.shell import LabError

from .report import MIB, RDMA, RXE, SIW, SROCE, TCP, UNBATCHED, Figures, Point
from .work import STREAMS, Work, over_rdma, over_tcp

GUEST, NATIVE_GUEST, TRAINING_GUEST = "bench", "native", "training"


@dataclass(frozen=True)
class Neighbours(Ends):
    """Two ends in one guest."""

    pair: Pair

    def meet(self, serve: str, ask: str, port: int) -> str:
        return Session(self.pair, serve, ask, False, port).run(TIMEOUT)


def end_for(host: Host, column: str) -> End:
    return end_of(host, has_gids=column not in (SIW, TCP))


def add_links(pair: Pair, column: str) -> Pair:
    if column == SIW:
        for host in pair:
            host.add_siw_link()
    elif column != TCP:
        pair.add_links("off" if column == UNBATCHED else None)
    return pair


class Rig:
    """One guest. A column's hosts are made when it first needs them."""

    def __init__(self, guest: Guest, counts_instructions: bool) -> None:
        self.guest = guest
        self._repeats_itself = counts_instructions
        self._pairs: Dict[str, Pair] = {}
        self._ends: Dict[str, Ends] = {}
        self._tcp: Dict[Tuple[int, str, str], Figures] = {}

    def network(self, column: str) -> Network:
        return Network(self.guest, column if column in (RXE, SIW) else SROCE)

    def _make_pair(self, column: str) -> Pair:
        return add_links(self.network(column).veth_pair(), column)

    def pair(self, column: str) -> Pair:
        if column not in self._pairs:
            self._pairs[column] = self._make_pair(column)
        return self._pairs[column]

    def ends(self, column: str) -> Ends:
        if column not in self._ends:
            pair = self.pair(column)
            client, server = (end_for(host, column) for host in pair)
            self._ends[column] = (
                Neighbours(client, server, pair)
                if pair.client.guest is pair.server.guest else
                Ends(client, server))
        return self._ends[column]

    def measure(self, column: str, work: Work) -> Figures:
        if column != TCP:
            return over_rdma(self.ends(column), work)
        # TCP knows no operations and no path MTU, so many rows share a figure.
        key = work.size, work.figure, work.options
        if key not in self._tcp or not self._repeats_itself:
            self._tcp[key] = over_tcp(self.ends(column), work)
        return self._tcp[key]


@contextlib.contextmanager
def _one_guest(flavour: str, count_instructions: bool,
               *options: str) -> Iterator[Rig]:
    with Guest(flavour, count_instructions, boot_options=options) as guest:
        yield Rig(guest, count_instructions)
        guest.check_console()


def counted() -> ContextManager[Rig]:
    return _one_guest(GUEST, True)


def timed() -> ContextManager[Rig]:
    return _one_guest(GUEST, False, KEEP_TSC)


def with_pytorch() -> ContextManager[Rig]:
    return _one_guest(TRAINING_GUEST, False)


def native() -> ContextManager[Rig]:
    """Between two cores, each of its system calls would wait for a wake-up."""
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    return _one_guest(NATIVE_GUEST, False)


@dataclass(frozen=True)
class Row:
    name: str
    measure: Callable[[Rig, str], Figures]
    columns: Sequence[str] = (*RDMA, TCP)
    point: Optional[Point] = None


@dataclass(frozen=True)
class Table:
    method: str
    rig: Callable[[], ContextManager[Rig]]
    rows: Sequence[Row]
    runs: int = 0  # of each row, if not the usual number for its rig


def work_row(prefix: str, work: Work, columns: Sequence[str]) -> Row:
    return Row(f"{prefix}-{work.name}",
               lambda rig, column: rig.measure(column, work), columns)


def timed_row(prefix: str, work: Work) -> Row:
    """Short, for it is repeated. One row of a kind is enough for TCP."""
    if work not in STREAMS:
        return work_row(prefix, work, (SROCE, RXE, TCP))
    return work_row(prefix, replace(work, iterations=256),
                    (SROCE, RXE, TCP) if work is STREAMS[0] else (SROCE, RXE))


def load_command(sender: Host, receiver: Host, milliseconds: int,
                 options: str) -> str:
    # With one CPU for a thousand QPs, an answer may take a second.
    return (f"sroce-load --duration {milliseconds} --interval {milliseconds} "
            f"--ack-timeout 19 {options} {receiver.link} {sender.link}")


@dataclass
class Moved:
    """What one or more runs of sroce-load moved, side by side."""

    payload: int
    microseconds: int

    @classmethod
    def parse(cls, lines: Sequence[str]) -> "Moved":
        reports: Sequence[Any] = list(map(json.loads, lines))
        flows = [flow for report in reports for flow in report["flows"]]
        for flow in flows:
            if flow["failure"]:
                raise LabError(f"a QP failed: {flow['failure']}")
        return cls(sum(flow["total_bytes"] for flow in flows),
                   max(report["ended_us"] for report in reports)
                   - min(report["began_us"] for report in reports))

    @property
    def mebibytes_a_second(self) -> float:
        return self.payload / self.microseconds * 1e6 / MIB


def stream(rig: Rig, column: str, milliseconds: int, options: str) -> float:
    """The MiB/s at which sroce-load moves data over the column's veth."""
    receiver = rig.ends(column).server
    before = receiver.received()
    moved = Moved.parse([rig.guest.run(
        load_command(*rig.pair(column), milliseconds, options), TIMEOUT)])
    receiver.check_received(before, moved.payload)
    return moved.mebibytes_a_second

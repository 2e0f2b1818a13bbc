# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The benchmark's rows in which every column does the same work on a veth.

sroce-stream never spins, and compares the bytes that it has moved.
"""

import json
from dataclasses import dataclass
from typing import List, Optional

from lab.ends import TIMEOUT
from lab.network import MTU, Pair

from .report import (BANDWIDTH, MIB, RDMA, RXE, SIW, SROCE, TCP, Figures,
                     Point)
from .rig import Moved, Rig, Row, Table, counted, native, timed
from .work import SWEEP

# The RDMA CM derives the path MTU from the netdev's.
NETDEV_MTUS = {256: 576, 1024: 1500, 4096: 9000}
NATIVE_RUNS = 7


@dataclass(frozen=True)
class Stream:
    operation: str
    size: int
    netdev_mtu: int = MTU
    serial: bool = False
    span: int = 1  # of each end's buffers, if that is more than a list


@dataclass(frozen=True)
class Scale:
    """How much a row posts at once, and how much it moves in all."""

    list_bytes: int
    longest_list: int
    total_bytes: int
    most_lists: int

    def options(self, stream: Stream) -> str:
        length = 1 if stream.serial else min(
            max(self.list_bytes // stream.size, 1), self.longest_list)
        lists = min(self.total_bytes // (length * stream.size),
                    self.most_lists)
        return (f"--op {stream.operation} --size {stream.size} "
                f"--span {stream.span} --list {length} --lists {lists} "
                + "--serial" * stream.serial)


COUNTED = Scale(MIB // 2, 32, 16 * MIB, 500)
TIMED = Scale(MIB // 2, 32, 64 * MIB, 500)
# A system call is slow under User-Mode Linux, so its lists are longer.
NATIVE = Scale(2 * MIB, 512, 1024 * MIB, 1000)

STREAMS = {
    **{f"{operation}-64k-netdev{mtu}": Stream(operation, 65536, mtu)
       for mtu in (9000, 1500) for operation in ("write", "read")},
    "write-4k": Stream("write", 4096),
    "write-10001b": Stream("write", 10001),
    "write-64b": Stream("write", 64),
    "read-8b-serial": Stream("read", 8, serial=True),
}


def _set_mtu(pair: Pair, mtu: int) -> str:
    return "".join(host.ip(f"link set {host.netdev} mtu {mtu}")
                   for host in pair)


def _command(pair: Pair, options: str) -> str:
    client, server = pair
    return (f"sroce-stream {options} {server.address()} "
            f"/run/netns/{server.namespace} /run/netns/{client.namespace}")


def _run(rig: Rig, column: str, stream: Stream, script: str) -> Moved:
    """What the script's one or more streams have moved."""
    pair, ends = rig.pair(column), rig.ends(column)
    receiver = ends.client if stream.operation == "read" else ends.server
    before = receiver.received()
    rig.guest.run(_set_mtu(pair, stream.netdev_mtu))
    try:
        reports = [json.loads(line) for line
                   in rig.guest.run(script, TIMEOUT).splitlines()]
    finally:
        rig.guest.run(_set_mtu(pair, MTU))
    moved = Moved(sum(report["payload"] for report in reports),
                  max(report["ended_us"] for report in reports)
                  - min(report["began_us"] for report in reports))
    receiver.check_received(before, moved.payload)
    return moved


def _row(name: str, stream: Stream, scale: Scale,
         point: Optional[Point] = None) -> Row:
    def measure(rig: Rig, column: str) -> Figures:
        options = scale.options(stream) + " --tcp" * (column == TCP)
        moved = _run(rig, column, stream, _command(rig.pair(column), options))
        return {BANDWIDTH: moved.mebibytes_a_second}

    return Row(name, measure, (*(RDMA if scale is COUNTED else (SROCE, RXE)),
                               SIW, TCP), point)


def _rows(prefix: str, scale: Scale) -> List[Row]:
    return [_row(f"{prefix}-{name}", stream, scale)
            for name, stream in STREAMS.items()]


def _four_qps(rig: Rig, column: str) -> Figures:
    """Each QP has a process of its own."""
    stream = Stream("write", 65536)
    command = _command(rig.pair(column), TIMED.options(stream))

    def rate(cpus: str) -> float:
        return _run(rig, column, stream, f"""
            for cpu in {cpus}; do
                taskset -c $cpu {command} & jobs+=" $!"
            done
            for job in $jobs; do wait $job; done""").mebibytes_a_second

    one, two = rate("0 0 0 0"), rate("0 1 0 1")
    return {BANDWIDTH: two, "times one CPU's": two / one}


TABLE = Table("sroce-stream over a veth, by instruction count", counted, [
    *_rows("stream", COUNTED),
    *(_row(f"sweep-{work.name}",
           Stream(work.operation, work.size, NETDEV_MTUS[work.mtu or 0]),
           COUNTED, work.point) for work in SWEEP)])

TWO_CPUS_TABLE = Table(
    "sroce-stream over a veth, by wall clock on two virtual CPUs", timed,
    [Row("wall-four-qps", _four_qps, [SROCE])])

NATIVE_TABLE = Table("sroce-stream over a veth, on one real CPU", native, [
    *_rows("native", NATIVE),
    _row("native-write-1m-over-128m", Stream("write", MIB, span=128 * MIB),
         NATIVE)], NATIVE_RUNS)

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The benchmark's rows for a bare veth, where the CPU is the limit."""

from lab.ends import TIMEOUT
from lab.shell import LabError

from .report import BANDWIDTH, MIB, RDMA, RXE, TCP, Figures
from .rig import (Moved, Rig, Row, Table, counted, load_command, stream,
                  work_row)
from .work import OPERATIONS, SMALL, STREAMS, SWEEP, Work

MILLISECONDS = 40


def _options(operation: str, size: int, mtu: object) -> str:
    depth = min(max(MIB // size, 2), 128)
    return f"--op {operation} --size {size} --mtu {mtu} --depth {depth}"


def _sweep_row(work: Work) -> Row:
    def measure(rig: Rig, column: str) -> Figures:
        if column == TCP:
            return rig.measure(column, work)
        return {BANDWIDTH: stream(rig, column, MILLISECONDS, _options(
            work.operation, work.size, work.mtu))}

    return Row(f"sweep-{work.name}", measure, point=work.point)


def _same_host_row(operation: str) -> Row:
    def measure(rig: Rig, column: str) -> Figures:
        host = rig.pair(column).client
        before = host.counters()
        moved = Moved.parse([rig.guest.run(load_command(
            host, host, MILLISECONDS, _options(operation, MIB, 4096)),
            TIMEOUT)])
        counts = host.counters() - before
        copied = counts["rcvd_packets"] * 4096 + (
            0 if column == RXE else counts["same_host_bytes"])
        if copied < moved.payload:
            raise LabError(f"the link counted {copied} bytes of "
                           f"{moved.payload}")
        return {BANDWIDTH: moved.mebibytes_a_second}

    return Row(f"same-host-{operation}-1m", measure, RDMA)


TABLES = [
    Table("perftest over a veth, by instruction count", counted,
          [work_row("veth", work, (*RDMA, TCP)) for work in STREAMS + SMALL]),
    Table("sroce-load over a veth, by instruction count", counted,
          list(map(_sweep_row, SWEEP))),
    Table("Between two QPs of one device, by instruction count", counted,
          list(map(_same_host_row, OPERATIONS))),
]

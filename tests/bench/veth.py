# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The benchmark's rows for a bare veth, where the CPU is the limit."""

from lab.ends import TIMEOUT
from lab.shell import LabError

from .report import BANDWIDTH, MIB, RDMA, RXE, TCP, Figures
from .rig import Moved, Rig, Row, Table, counted, load_command, work_row
from .work import OPERATIONS, SMALL, STREAMS

MILLISECONDS = 40


def _same_host_row(operation: str) -> Row:
    def measure(rig: Rig, column: str) -> Figures:
        host = rig.pair(column).client
        before = host.counters()
        moved = Moved.parse([rig.guest.run(load_command(
            host, host, MILLISECONDS,
            f"--op {operation} --size {MIB} --mtu 4096 --depth 2"), TIMEOUT)])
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
    Table("Between two QPs of one device, by instruction count", counted,
          list(map(_same_host_row, OPERATIONS))),
]

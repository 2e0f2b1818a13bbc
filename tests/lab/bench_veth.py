# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The benchmark's rows for a bare veth, where the CPU is the limit."""

from dataclasses import dataclass

from .network import Pair
from .programs import perftest, perftest_row
from .shell import LabError


@dataclass(frozen=True)
class Figure:
    """One column of perftest's report."""

    unit: str
    column: int
    scale: float = 1
    less_is_better: bool = False


BANDWIDTH = Figure("MiB/s", 3)
MESSAGE_RATE = Figure("kmsg/s", 4, scale=1000)
LATENCY = Figure("us", 4, less_is_better=True)


@dataclass(frozen=True)
class Row:
    name: str
    program: str
    size: int
    iterations: int
    options: str
    figure: Figure


# Both ends share the CPU, so they sleep (-e) wherever perftest lets them.
ROWS = [
    Row("read-64k-mtu4096", "ib_read_bw", 65536, 600, "-e -m 4096", BANDWIDTH),
    Row("send-64k-mtu4096", "ib_send_bw", 65536, 600, "-e -m 4096", BANDWIDTH),
    Row("write-64k-mtu4096", "ib_write_bw", 65536, 600, "-m 4096", BANDWIDTH),
    Row("read-64k-mtu1024", "ib_read_bw", 65536, 400, "-e -m 1024", BANDWIDTH),
    Row("send-64k-mtu1024", "ib_send_bw", 65536, 400, "-e -m 1024", BANDWIDTH),
    Row("write-64k-mtu1024", "ib_write_bw", 65536, 400, "-m 1024", BANDWIDTH),
    Row("write-64-rate", "ib_write_bw", 64, 5000, "", MESSAGE_RATE),
    Row("read-8-latency", "ib_read_lat", 8, 1000, "-e", LATENCY),
]


def measure(pair: Pair, row: Row) -> float:
    receiver = pair.client if "read" in row.program else pair.server
    session = perftest(pair, row.program,
                       f"-s {row.size} -n {row.iterations} {row.options}")
    before = receiver.traffic()
    report = perftest_row(session.run(timeout=600))
    crossed = (receiver.traffic() - before)["netdev"]
    if crossed < row.size * row.iterations:
        raise LabError(f"{row.name}: only {crossed} bytes crossed the veth")
    return report[row.figure.column] * row.figure.scale

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The work that perftest and qperf do between two ends, wherever those are."""

import re
from dataclasses import dataclass
from typing import List, Optional

from lab.ends import Ends
from lab.programs import PERFTEST_PORT, perftest_row
from lab.shell import LabError

from .report import BANDWIDTH, LATENCY, MESSAGE_RATE, MIB, Figures, Point

QPERF_PORT = 19765
OPERATIONS = ("read", "send", "write")
MTUS = (256, 1024, 4096)


@dataclass(frozen=True)
class Work:
    name: str
    operation: str
    size: int
    iterations: int
    figure: str = BANDWIDTH
    mtu: Optional[int] = None
    options: str = ""
    seconds: Optional[int] = None  # in place of the iterations

    @property
    def point(self) -> Point:
        return Point(f"{self.operation.upper()}, MTU {self.mtu}", self.size)


def _stream(operation: str, size: int, mtu: int) -> Work:
    label = (f"{size // MIB}m" if not size % MIB else
             f"{size // 1024}k" if not size % 1024 else f"{size}b")
    return Work(f"{operation}-{label}-mtu{mtu}", operation, size,
                32 * MIB // size, mtu=mtu)


STREAMS = [_stream(operation, 65536, mtu)
           for mtu in (4096, 1024) for operation in OPERATIONS]
SMALL = [
    Work("write-64-rate", "write", 64, 6400, MESSAGE_RATE),
    Work("write-64-list32", "write", 64, 6400, MESSAGE_RATE,
         options="-l 32 -Q 32"),
    Work("read-8-latency", "read", 8, 1000, LATENCY),
]
# Both its ends spin, so each needs a CPU.
WRITE_LATENCY = Work("write-8-latency", "write", 8, 1000, LATENCY)
# At 4,097 bytes a message ends in a packet of one byte, which ends its batch.
SWEEP = [_stream(operation, size, mtu)
         for mtu in MTUS for operation in OPERATIONS
         for size in (4096, 4097, 10001, 16384, 65536, MIB)]


def _perftest(ends: Ends, serve: str, ask: str) -> List[float]:
    """On a busy machine it may fail to time its clock, and still succeed."""
    for _ in range(3):
        output = ends.meet(serve, ask, PERFTEST_PORT)
        if "Correlation coefficient" not in output:
            row = perftest_row(output)
            if row[3]:
                return row
    raise LabError(f"perftest could not measure time:\n{output}")


def over_rdma(ends: Ends, work: Work, sleep: bool = True) -> Figures:
    """With sleep, perftest waits for events where it can, and spins less."""
    program = (f"ib_{work.operation}_lat" if work.figure == LATENCY else
               f"ib_{work.operation}_bw --noPeak")
    length = f"-D {work.seconds}" if work.seconds else f"-n {work.iterations}"
    options = f"-F -s {work.size} {length} {work.options}"
    if work.mtu:
        options += f" -m {work.mtu}"
    if sleep and work.operation != "write":
        options += " -e"
    serve, ask = (f"{program} -d {end.link} -x {end.gid_index} {options}"
                  for end in (ends.server, ends.client))
    receiver = ends.client if work.operation == "read" else ends.server
    before = receiver.received()
    row = _perftest(ends, serve, f"{ask} {ends.server.address}")
    receiver.check_received(before, work.size * row[1])
    return {work.figure: {BANDWIDTH: row[3], MESSAGE_RATE: row[4] * 1000,
                          LATENCY: row[4]}[work.figure]}


def over_tcp(ends: Ends, work: Work) -> Figures:
    """A second of writes of that size, or of exchanges."""
    if work.options:
        return {}
    test = "tcp_lat" if work.figure == LATENCY else "tcp_bw"
    before = ends.server.received()
    output = ends.meet("qperf", f"qperf {ends.server.address} -t 1 -uu -vvs "
                       f"-m {work.size} {test} quit", QPERF_PORT)
    said = {name: float(number.replace(",", "")) for name, number
            in re.findall(r"(\w+) += +([\d.,]+)", output)}
    try:
        ends.server.check_received(
            before, said.get("recv_bytes") or said["rem_recv_bytes"])
        if work.figure == LATENCY:
            # Both tools halve a round trip, but for a READ's.
            trips = 2 if work.operation == "read" else 1
            return {LATENCY: said["latency"] / 1000 * trips}
        return {work.figure: said["bw"] / (
            MIB if work.figure == BANDWIDTH else work.size * 1000)}
    except KeyError as name:
        raise LabError(f"qperf reported no {name}:\n{output}") from None

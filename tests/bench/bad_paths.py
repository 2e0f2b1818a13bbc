# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The benchmark's rows for lossy and congested paths, and their figures.

Every figure covers a whole run, with its start. Where one flow has a head
start, it covers the time for which both run.
"""

import math
import statistics
from dataclasses import dataclass
from typing import Callable, Optional, Sequence

from lab import paths
from lab.paths import Path, Star

from . import load
from .load import Load, Outcome
from .report import BBR, TCP, Figures, Value

ECN_CAPABLE = 2
# Enough messages to fill a long path, with some to spare behind a gap.
DEEP = "--depth 128"


@dataclass(frozen=True)
class Figure:
    name: str
    decimals: int
    of: Callable[[Outcome], float]


def _p99(values: Sequence[int]) -> float:
    return sorted(values)[math.ceil(0.99 * len(values)) - 1]


def _jain_index(outcome: Outcome) -> float:
    rates = [flow.megabits for flow in outcome.flows]
    return sum(rates) ** 2 / len(rates) / sum(rate ** 2 for rate in rates)


def _sender_times(outcome: Outcome) -> Sequence[int]:
    return [us for flow in outcome.rdma for us in flow.round_us]


def _burst_times(outcome: Outcome) -> Sequence[int]:
    """A burst is complete when its slowest sender is."""
    return [max(us) for us in zip(*(flow.round_us for flow in outcome.rdma))]


def _probe_times(outcome: Outcome) -> Sequence[int]:
    return outcome.probe.round_us if outcome.probe else []


def _tail(times: Sequence[int]) -> float:
    return _p99(times) / statistics.median(times)


GOODPUT = Figure("Mb/s", 1, lambda o: sum(flow.megabits for flow in o.flows))
# Headers alone make it 1.057 for RDMA, and 1.046 for TCP.
OVERHEAD = Figure("sent/payload", 3, lambda o: o.sent_bytes / sum(
    flow.total_bytes for flow in o.flows))
QUEUE = [
    Figure("dropped %", 2, lambda o: 100 * o.dropped_packets / (
        o.dropped_packets + o.forwarded_packets)),
    Figure("mean queue KiB", 1, lambda o: statistics.mean(
        waiting for _, waiting in o.queue) / 1024)]
INCAST = [
    GOODPUT,
    Figure("slowest Mb/s", 1, lambda o: min(f.megabits for f in o.flows)),
    Figure("Jain index", 3, _jain_index), *QUEUE]
BURSTS = [
    Figure("burst median ms", 1,
           lambda o: statistics.median(_burst_times(o)) / 1000),
    Figure("burst p99/median", 2, lambda o: _tail(_burst_times(o))),
    Figure("sender p99/median", 2, lambda o: _tail(_sender_times(o))), *QUEUE]
PROBE = [
    GOODPUT,
    Figure("probe median ms", 2,
           lambda o: statistics.median(_probe_times(o)) / 1000),
    Figure("probe p99 ms", 2, lambda o: _p99(_probe_times(o)) / 1000)]
SHARE = [
    GOODPUT,
    Figure("RDMA's share %", 1,
           lambda o: 100 * o.rdma[0].megabits / GOODPUT.of(o))]


@dataclass(frozen=True)
class Row:
    name: str
    path: Path
    figures: Sequence[Figure] = (GOODPUT, OVERHEAD)
    options: str = ""
    flows: int = 1
    seconds: int = 2
    probe: bool = False
    rival: Optional[str] = None  # the algorithm of a TCP flow beside ours
    head_start_ms: int = 0  # of ours over it, or of it over ours if negative
    with_tcp: bool = True  # whether iperf3 can do the same work


def _each_operation(name: str, path: Path, options: str = "",
                    seconds: int = 2) -> Sequence[Row]:
    return [Row(f"{name}-{operation}", path, seconds=seconds,
                options=f"--op {operation} {options}",
                with_tcp=operation == "send")
            for operation in ("send", "write", "read")]


def _beside_cubic(name: str, path: Path) -> Sequence[Row]:
    return [Row(f"share-cubic-{name}-{first}", path, SHARE, DEEP, seconds=8,
                rival="cubic", head_start_ms=ms, with_tcp=False)
            for first, ms in (("first", 1000), ("second", -1000))]


ROWS = [
    Row("path-clean", paths.shaped()),
    *_each_operation("path-loss1", paths.shaped("loss 1%")),
    *_each_operation("path-loss5", paths.shaped("loss 5%")),
    *_each_operation("path-loss10", paths.shaped("loss 10%")),
    *_each_operation("path-runs4", paths.shaped("loss gemodel 1% 25%")),
    *_each_operation("path-40ms-loss0.1", paths.shaped("loss 0.1%", 40), DEEP,
                     seconds=3),
    *_each_operation("path-40ms-loss1", paths.shaped("loss 1%", 40), DEEP,
                     seconds=3),
    Row("path-42ms-100mbit", paths.shaped("", 42, 100, "512k"), options=DEEP,
        seconds=3),
    *(Row(f"path-{rtt}ms-50mbit", paths.shaped("", rtt, 50, "2m"),
          options=DEEP, seconds=10) for rtt in (80, 200)),
    *_each_operation("path-reorder5", paths.shaped("reorder 5%")),
    Row("path-10ms", paths.LONG, options="--depth 64", seconds=1),
    Row("path-own-queue", paths.SHORT_OWN_QUEUE),
    Row("incast8-ecn", paths.INCAST_MARKING, INCAST, "--depth 4", 8),
    Row("incast8-drops", paths.INCAST_DROPPING, INCAST, "--depth 4", 8),
    Row("incast8-bursts", paths.INCAST_MARKING, BURSTS,
        "--depth 4 --bursts 10", 8, seconds=3, with_tcp=False),
    Row("incast8-probe", paths.INCAST_MARKING, PROBE, "--depth 4", 8,
        probe=True, with_tcp=False),
    Row("incast32-ecn", paths.INCAST_MARKING, INCAST, "--depth 2", 32,
        seconds=3),
    Row("share-cubic", paths.INCAST_DROPPING, SHARE, rival="cubic",
        with_tcp=False),
    *_beside_cubic("deep", paths.shaped("", 10, queue="512k")),
    *_beside_cubic("shallow", paths.shaped("", 10, queue="64k")),
    Row("share-dctcp", paths.INCAST_MARKING, SHARE, rival="dctcp",
        with_tcp=False),
]


def _load(row: Row, driver: str, seconds: int) -> Load:
    if driver == BBR:
        return Load(seconds * 1000, tcp_flows=row.flows, tcp_algorithm=BBR)
    if driver == TCP:
        return Load(seconds * 1000, tcp_flows=row.flows,
                    tcp_algorithm="dctcp" if row.path.marks else "cubic")
    options = row.options
    # rxe does best if a switch marks its packets, though it ignores marks.
    if driver == "rxe" and row.path.marks:
        options += f" --traffic-class {ECN_CAPABLE}"
    return Load(seconds * 1000, row.flows, options, row.probe,
                int(bool(row.rival)), row.rival or "cubic", row.head_start_ms)


def _cell(figure: Figure, outcome: Outcome) -> Value:
    try:
        return round(figure.of(outcome), figure.decimals)
    except (ZeroDivisionError, IndexError, statistics.StatisticsError):
        return "no data"


def measure(star: Star, driver: str, row: Row,
            seconds: Optional[int] = None) -> Figures:
    """One column of the report, by the figures' names."""
    if driver in (TCP, BBR) and not row.with_tcp:
        return {}
    outcome = load.run(star, row.path,
                       _load(row, driver, seconds or row.seconds))
    column = {figure.name: _cell(figure, outcome) for figure in row.figures}
    failed = sum(bool(flow and flow.failure)
                 for flow in (*outcome.rdma, outcome.probe))
    if failed:
        column["QPs failed"] = failed
    return column

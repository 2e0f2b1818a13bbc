# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Prints the benchmark's figures, and keeps them as JSON and as a plot."""

import argparse
import json
import statistics
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Callable, Dict, List, NamedTuple, Optional, Sequence, Union

from lab.shell import LabError

OUTPUT = Path("build/bench")
RESULTS = OUTPUT / "results.json"
PLOTS = ("sizes", "allreduce")

# The columns.
SROCE, UNBATCHED, RXE, SIW = "sroce", "unbatched", "rxe", "siw"
TCP, BBR = "tcp", "bbr"
RDMA = (SROCE, UNBATCHED, RXE)

# The figures that are compared with rxe's and siw's.
BANDWIDTH, MESSAGE_RATE, LATENCY = "MiB/s", "kmsg/s", "us"
MIB = 1 << 20
TIMED_RUNS = 3
# By their headings: how many times faster one column is than another.
RATIOS = {"times rxe": (SROCE, RXE), "times siw": (SROCE, SIW),
          "unbatched": (UNBATCHED, RXE)}

Value = Union[float, str]  # a figure, or why there is none
Figures = Dict[str, Value]  # of one column, by their names


def add_options(parser: argparse.ArgumentParser,
                columns: Sequence[str]) -> None:
    """Those that choose what is in the report."""
    parser.add_argument("words", nargs="*", metavar="WORD",
                        help="run only the rows whose name has one of these")
    parser.add_argument("--list", action="store_true",
                        help="name the rows, and run nothing")
    parser.add_argument("--driver", choices=columns, action="append",
                        help="measure only this column; may be repeated")
    parser.add_argument("--runs", type=int, choices=range(1, 16),
                        metavar="1..15", help="of each row; the median counts "
                        f"(default: {TIMED_RUNS} by wall clock or through "
                        "the switch, or else 1)")


def is_chosen(row: str, args: argparse.Namespace) -> bool:
    return any(word in row for word in args.words or [""])


class Point(NamedTuple):
    """Where a row is in one of the plots."""

    panel: str
    size: int
    plot: str = PLOTS[0]


@dataclass
class Result:
    """One line of the report."""

    row: str
    figure: str
    method: str
    values: Dict[str, Value]
    ratios: Dict[str, float]
    point: Optional[Point]


def _ratios(figure: str, values: Dict[str, Value]) -> Dict[str, float]:
    numbers = {column: value for column, value in values.items()
               if not isinstance(value, str) and value > 0}
    if figure not in (BANDWIDTH, MESSAGE_RATE, LATENCY):
        return {}
    power = -1 if figure == LATENCY else 1
    return {name: (numbers[ours] / numbers[theirs]) ** power
            for name, (ours, theirs) in RATIOS.items()
            if ours in numbers and theirs in numbers}


def _median(values: Sequence[Value]) -> Value:
    """One failed run is enough to spoil the figure."""
    for value in values:
        if isinstance(value, str):
            return value
    return statistics.median(map(float, values))


def _cell(value: Value) -> str:
    if isinstance(value, str):
        return value
    return f"{value:.0f}" if value >= 1000 else f"{value:.4g}"


def _print_line(row: str, figure: str, cells: Sequence[str]) -> None:
    print(f"{row:29}{figure:18}{''.join(f' {cell:>10}' for cell in cells)}"
          .rstrip(), flush=True)


class Report:
    def __init__(self) -> None:
        self.results: List[Result] = []
        self.failures = 0
        self._method = ""
        self._columns: Sequence[str] = ()
        self._ratios: Sequence[str] = ()
        OUTPUT.mkdir(parents=True, exist_ok=True)
        for stale in RESULTS, *(OUTPUT / f"{plot}.png" for plot in PLOTS):
            stale.unlink(missing_ok=True)

    def begin_table(self, method: str, columns: Sequence[str]) -> None:
        self._method, self._columns = method, columns
        print(f"\n{method}")
        self._ratios = [name for name, compared in RATIOS.items()
                        if set(compared) <= set(columns)]
        _print_line("", "", [*columns, *self._ratios])

    def add_row(self, row: str, measure: Callable[[str], Figures],
                runs: int = 1, point: Optional[Point] = None) -> None:
        """The columns take turns, so that a busy spell hits them alike."""
        samples: Dict[str, Dict[str, List[Value]]] = {}
        failed: Dict[str, Value] = {}
        for column in list(self._columns) * runs:
            try:
                figures = {} if column in failed else measure(column)
            except LabError as error:
                self.add_failure(f"{row}, {column}: {error}")
                failed[column], figures = "failed", {}
            for figure, value in figures.items():
                samples.setdefault(figure, {}).setdefault(
                    column, []).append(value)
        for number, figure in enumerate(samples or [""] * bool(failed)):
            values = {column: _median(taken) for column, taken
                      in samples.get(figure, {}).items()} | failed
            self._add(Result(row, figure, self._method, values,
                             _ratios(figure, values), point), not number)

    def add_failure(self, message: str) -> None:
        print(message, file=sys.stderr)
        self.failures += 1

    def _add(self, result: Result, first: bool) -> None:
        _print_line(result.row if first else "", result.figure, [
            *(_cell(result.values.get(name, "-")) for name in self._columns),
            *(f"{result.ratios[name]:.2f}x" if name in result.ratios else "-"
              for name in self._ratios)])
        self.results.append(result)
        RESULTS.write_text(
            json.dumps(list(map(asdict, self.results)), indent=1) + "\n")

    def finish(self) -> int:
        """Returns the program's exit status."""
        if self.results:
            print(f"\nThe figures: {RESULTS}")
        for plot in PLOTS:
            _plot([result for result in self.results
                   if result.point and result.point.plot == plot
                   and result.figure == BANDWIDTH], OUTPUT / f"{plot}.png")
        if self.failures:
            print(f"{self.failures} measurements failed", file=sys.stderr)
        return int(bool(self.failures))


def _plot(results: Sequence[Result], file: Path) -> None:
    panels: Dict[str, Dict[str, Dict[int, float]]] = {}
    for result in results:
        for column, value in result.values.items():
            if result.point and not isinstance(value, str):
                panels.setdefault(result.point.panel, {}).setdefault(
                    column, {})[result.point.size] = value
    if not any(len(curve) > 1 for curves in panels.values()
               for curve in curves.values()):
        return
    try:
        from matplotlib.figure import Figure
    except ImportError:
        print("For a plot too, install python3-matplotlib.")
        return

    across = min(3, len(panels))
    down = -(-len(panels) // across)
    figure = Figure(figsize=(12, 1 + 3 * down), layout="constrained")
    figure.suptitle(results[0].method)
    for number, (title, curves) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(down, across, number)
        for column, curve in curves.items():
            axes.plot(list(curve), list(curve.values()), ".-", label=column)
        axes.set_xscale("log", base=2)
        axes.set(title=title, xlabel="Message, bytes", ylabel=BANDWIDTH,
                 ylim=(0, None))
    figure.axes[0].legend()
    figure.savefig(file, dpi=100)
    print(f"Speed against message size: {file}")

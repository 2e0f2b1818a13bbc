# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Measures sroce and rxe in one boot, by instruction count.

The guest's clock advances a nanosecond for each instruction of its one CPU,
which runs both ends. So the figures repeat whatever this machine's load is.
"""

import argparse
from dataclasses import dataclass
from typing import Dict, List

from .guest import Guest
from .network import MODULES, MTU, Network, Pair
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


def _print_line(name: str, unit: str, cells: List[str]) -> None:
    print(f"{name:20}{unit:8}{''.join(f'{cell:>11}' for cell in cells)}",
          flush=True)


def _cells(row: Row, results: Dict[str, float]) -> List[str]:
    cells = [f"{result:.1f}" for result in results.values()]
    if len(results) == len(MODULES):
        ratio = results["sroce"] / results["rxe"]
        cells.append(
            f"{1 / ratio if row.figure.less_is_better else ratio:.2f}x")
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"Rows: {', '.join(row.name for row in ROWS)}")
    parser.add_argument("words", nargs="*", metavar="WORD",
                        help="run only the rows whose name has one of these")
    parser.add_argument("--driver", choices=MODULES, help="measure it alone")
    args = parser.parse_args()
    drivers = [args.driver] if args.driver else list(MODULES)
    rows = [row for row in ROWS
            if any(word in row.name for word in args.words or [""])]
    if not rows:
        parser.error("no such row: see --help")

    print("By instruction count under emulation (1 instruction = 1 ns), both "
          f"ends on one CPU,\nover a veth with MTU {MTU}. These are not the "
          "speeds of real hardware.\n", flush=True)
    with Guest("7.3", count_instructions=True) as guest:
        pairs = {driver: Network(guest, driver).veth_pair().add_links()
                 for driver in drivers}
        _print_line("", "", drivers + ([] if args.driver else ["speed-up"]))
        for row in rows:
            results = {driver: measure(pair, row)
                       for driver, pair in pairs.items()}
            _print_line(row.name, row.figure.unit, _cells(row, results))
        guest.check_console()


if __name__ == "__main__":
    main()

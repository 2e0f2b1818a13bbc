# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Measures sroce, rxe and TCP in one boot, by instruction count.

The guest's clock advances a nanosecond for each instruction of its one CPU,
which runs all ends. So the figures do not depend on this machine's load.
"""

import argparse
import functools
import time
from typing import Callable, Optional, Sequence

from . import bench_paths, bench_plot, bench_veth, paths
from .bench_paths import TCP
from .guest import Guest
from .network import MODULES, MTU, Network

DRIVERS = [*MODULES, TCP]


def _print_line(name: str, unit: str, cells: Sequence[str]) -> None:
    print(f"{name:20}{unit:18}{''.join(f'{cell:>10}' for cell in cells)}",
          flush=True)


def _report_veth(guest: Guest, rows: Sequence[bench_veth.Row],
                 drivers: Sequence[str]) -> None:
    print(f"\nperftest over a veth with MTU {MTU}", flush=True)
    pairs = [Network(guest, driver).veth_pair().add_links()
             for driver in drivers]
    compare = len(drivers) > 1
    _print_line("", "", [*drivers, "speed-up"] if compare else drivers)
    for row in rows:
        results = [bench_veth.measure(pair, row) for pair in pairs]
        cells = [f"{result:.1f}" for result in results]
        if compare:
            ratio = results[0] / results[1]
            cells.append(
                f"{1 / ratio if row.figure.less_is_better else ratio:.2f}x")
        _print_line(row.name, row.figure.unit, cells)


def _report_paths(star_for: Callable[[str], paths.Star],
                  rows: Sequence[bench_paths.Row], drivers: Sequence[str],
                  seconds: Optional[int]) -> None:
    print(f"\n64 KiB messages at MTU 1024 through a switch, at "
          f"{paths.MEGABITS} Mb/s but for path-10ms", flush=True)
    _print_line("", "", [*drivers, "took"])
    for row in rows:
        began = time.monotonic()
        columns = [bench_paths.measure(star_for(driver), driver, row, seconds)
                   for driver in drivers]
        name, took = row.name, [f"{time.monotonic() - began:.0f} s"]
        for figure in dict.fromkeys(key for keys in columns for key in keys):
            _print_line(name, figure,
                        [column.get(figure, "-") for column in columns] + took)
            name, took = "", []


def main() -> None:
    names = [*(row.name for row in bench_veth.ROWS),
             *(row.name for row in bench_paths.ROWS), bench_plot.NAME]
    parser = argparse.ArgumentParser(description=__doc__,
                                     epilog=f"Rows: {', '.join(names)}")
    parser.add_argument("words", nargs="*", metavar="WORD",
                        help="run only the rows whose name has one of these")
    parser.add_argument("--driver", choices=DRIVERS, help="measure it alone")
    parser.add_argument("--senders", choices=MODULES,
                        help="their driver, if it is not the receiver's")
    parser.add_argument("--seconds", type=int, choices=range(1, 61),
                        metavar="1..60",
                        help="guest time for each row through the switch")
    args = parser.parse_args()
    drivers = [args.driver] if args.driver else DRIVERS
    rdma_drivers = [driver for driver in drivers if driver != TCP]
    chosen = [name for name in names
              if any(word in name for word in args.words or [""])]
    veth_rows = [row for row in bench_veth.ROWS
                 if row.name in chosen and rdma_drivers]
    path_rows = [row for row in bench_paths.ROWS
                 if row.name in chosen and (row.with_tcp or rdma_drivers)]
    plot = bench_plot.NAME in chosen and "sroce" in drivers
    if not (veth_rows or path_rows or plot):
        parser.error("no such row: see --help")

    print("By instruction count under emulation (1 instruction = 1 ns), all "
          "ends on one CPU.\nThese are not the speeds of real hardware.",
          flush=True)
    with Guest("7.3", count_instructions=True) as guest:
        @functools.cache
        def star_for(driver: str) -> paths.Star:
            network = Network(guest, driver)
            star = paths.Star(network, driver != TCP)
            network.driver = args.senders or driver
            return star

        if veth_rows:
            _report_veth(guest, veth_rows, rdma_drivers)
        if path_rows:
            _report_paths(star_for, path_rows, drivers, args.seconds)
        if plot:
            bench_plot.plot(star_for("sroce"), args.seconds or 2)
            print(f"\nRates and the queue over time: {bench_plot.FILE}")
        guest.check_console()


if __name__ == "__main__":
    main()

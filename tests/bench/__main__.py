# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Measures sroce, rxe, siw and TCP side by side in guests.

By instruction count, a guest's clock advances a nanosecond for each
instruction of its one CPU, so those figures do not depend on this machine's
load. The rows wall-*, virtio-* and train-* do depend on it, and so do
those of "make bench-native", which run on this machine's own CPU.
"""

import argparse
import dataclasses
import functools
import itertools
import os
import sys
from typing import List, Sequence

from lab import paths
from lab.network import MODULES, Network
from lab.shell import LabError

from . import (allreduce, bad_paths, nvme, plot, scale, streams, training,
               two_guests, veth, wall)
from .report import (BBR, RDMA, RXE, SIW, SROCE, TCP, TIMED_RUNS, Figures,
                     Report, add_options, is_chosen)
from .rig import Rig, Row, Table, counted

COLUMNS = (*RDMA, SIW, TCP, BBR)


def _paths_table(args: argparse.Namespace) -> Table:
    @functools.cache
    def star(rig: Rig, driver: str) -> paths.Star:
        network = Network(rig.guest, driver)
        made = paths.Star(network, driver != TCP)
        network.driver = args.senders or driver
        return made

    def through(row: bad_paths.Row) -> Row:
        return Row(row.name, lambda rig, driver: bad_paths.measure(
            star(rig, TCP if driver == BBR else driver), driver, row,
            args.seconds),
            (SROCE, RXE, TCP, BBR) if row.with_tcp else (SROCE, RXE))

    def draw(rig: Rig, driver: str) -> Figures:
        plot.plot(star(rig, driver), args.seconds or 2)
        return {"drawn in": str(plot.FILE)}

    return Table(
        f"64 KiB messages at MTU 1024 through a switch, at {paths.MEGABITS} "
        "Mb/s unless the row says otherwise, by instruction count", counted,
        [*map(through, bad_paths.ROWS), Row(plot.NAME, draw, [SROCE])],
        runs=TIMED_RUNS)


def _chosen_tables(args: argparse.Namespace) -> List[Table]:
    def wanted(row: Row) -> bool:
        return (is_chosen(row.name, args)
                and any(column in row.columns for column in args.driver))

    offered = [streams.NATIVE_TABLE] if args.native else [
        streams.TABLE, *veth.TABLES, nvme.TABLE, scale.TABLE,
        _paths_table(args), allreduce.TABLE, wall.TABLE,
        streams.TWO_CPUS_TABLE, two_guests.TABLE, training.TABLE]
    tables = [dataclasses.replace(table, rows=list(filter(wanted, table.rows)))
              for table in offered]
    return [table for table in tables if table.rows]


def _run_table(report: Report, rig: Rig, table: Table, columns: Sequence[str],
               runs: int) -> None:
    report.begin_table(table.method, [
        column for column in COLUMNS if column in columns
        and any(column in row.columns for row in table.rows)])
    for row in table.rows:
        report.add_row(
            row.name, lambda column: (
                row.measure(rig, column) if column in row.columns else {}),
            runs or table.runs or (1 if table.rig is counted else TIMED_RUNS),
            row.point)
    if table.rig is not counted:
        print(f"This machine's load: {os.getloadavg()[0]:.1f} on "
              f"{os.cpu_count()} CPUs, the guests' included")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="make bench ARGS=",
                                     description=__doc__)
    add_options(parser, COLUMNS)
    parser.add_argument("--native", action="store_true",
                        help=argparse.SUPPRESS)
    parser.add_argument("--senders", choices=MODULES,
                        help="their driver, if it is not the receiver's")
    parser.add_argument("--seconds", type=int, choices=range(1, 61),
                        metavar="1..60",
                        help="guest time for each row through the switch")
    return parser


def main() -> int:
    parser = _parser()
    args = parser.parse_intermixed_args()
    args.driver = args.driver or COLUMNS
    tables = _chosen_tables(args)
    if not tables:
        parser.error("no such row: see --list")
    if args.list:
        print("\n".join(row.name for table in tables for row in table.rows))
        return 0

    print("These figures come from User-Mode Linux, where system calls are "
          "slow." if args.native else
          "These figures come from emulation. They are not the speeds of real "
          "hardware.", flush=True)
    report = Report()
    for make_rig, group in itertools.groupby(tables, lambda table: table.rig):
        try:
            with make_rig() as rig:
                for table in group:
                    _run_table(report, rig, table, args.driver, args.runs)
        except LabError as error:
            report.add_failure(str(error))
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Measures sroce, rxe and TCP between two real machines, over ssh.

Both need sroce, perftest and qperf, no link of sroce or rxe, and a login that
is root or may use sudo with no password. The drivers take turns on the netdevs
named, and their links are removed at the end.
"""

import argparse
import contextlib
import dataclasses
import functools
import ipaddress
import json
import re
import shlex
import sys
import time
from typing import List, Optional, Sequence, Tuple

from lab.ends import End, Ends
from lab.network import MODULES
from lab.shell import LabError

from . import ssh
from .report import (LATENCY, RXE, SROCE, TCP, TIMED_RUNS, Figures, Report,
                     add_options, is_chosen)
from .work import (MTUS, SMALL, STREAMS, SWEEP, WRITE_LATENCY, Work, over_rdma,
                   over_tcp)

COLUMNS = (SROCE, RXE, TCP)
HEADERS = 96  # as the RDMA core counts them, when it picks a path MTU
GID_SECONDS = 30
ROUND_TRIPS = 2000


class Side:
    """One machine's netdev, and the link that we may have added to it."""

    def __init__(self, machine: ssh.Machine, netdev: str, role: str) -> None:
        self._machine, self._netdev = machine, netdev
        self._link, self._linked = f"bench_{role}", False
        shown, = json.loads(machine.run(f"ip -j address show dev {netdev}"))
        addresses = [entry["local"] for entry in shown["addr_info"]
                     if entry["family"] == "inet"]
        if not addresses:
            raise LabError(f"{machine.name}: {netdev} has no IPv4 address")
        self.end = End(machine, addresses[0], netdev, self._link, 0)
        self.mtu: int = shown["mtu"]
        self._had_rxe = MODULES[RXE] in machine.run("ls /sys/module").split()
        if re.search(r":4791\s", machine.run("ss -Hlun")):
            raise LabError(f"{machine.name}: UDP port 4791 is taken. Remove "
                           "the links of sroce and rxe, and unload rdma_rxe")

    def add_link(self, driver: str) -> None:
        self._machine.run(f"modprobe -a ib_uverbs {MODULES[driver]}")
        self._machine.run(
            f"rdma link add {self._link} type {driver} netdev {self._netdev}")
        self._linked = True
        self.end = dataclasses.replace(self.end, gid_index=self._gid_index())

    def _gid_index(self) -> int:
        gid = ipaddress.IPv6Address(f"::ffff:{self.end.address}")
        deadline = time.monotonic() + GID_SECONDS
        while time.monotonic() < deadline:
            found = self._machine.start(
                f"grep -rlsx {gid.packed.hex(':', 2)} /sys/class/infiniband/"
                f"{self._link}/ports/1/gids").wait(check=False).output
            for index in re.findall(r"/gids/(\d+)", found):
                return int(index)
        raise LabError(f"{self._machine.name}: the link has no GID {gid}")

    def remove_link(self) -> None:
        if self._linked:
            self._machine.run(f"rdma link del {self._link}")
            self._linked = False

    def unload_rxe(self) -> None:
        """On older kernels it holds the UDP port for as long as it is in."""
        if not self._had_rxe:
            self._machine.run(f"modprobe -r {MODULES[RXE]}")


class Machines:
    def __init__(self, sides: Sequence[Side]) -> None:
        self._sides = sides
        self._driver: Optional[str] = None
        self._links = contextlib.ExitStack()

    def close(self) -> None:
        self._driver = None
        self._links.close()

    def _use(self, driver: str) -> None:
        if driver == self._driver:
            return
        self.close()
        for side in self._sides if driver == RXE else ():
            self._links.callback(side.unload_rxe)
        for side in self._sides:
            self._links.callback(side.remove_link)
            side.add_link(driver)
        self._driver = driver

    def measure(self, work: Work, column: str) -> Figures:
        if column != TCP:
            self._use(column)
        ends = Ends(*(side.end for side in self._sides))
        return (over_tcp(ends, work) if column == TCP else
                over_rdma(ends, work, sleep=False))


def _rows(args: argparse.Namespace, netdev_mtu: int) -> List[Tuple[str, Work]]:
    """Those that the netdevs can carry; the sweep at the largest MTU only."""
    mtus = [mtu for mtu in MTUS if mtu + HEADERS <= netdev_mtu]
    rows = [(f"net-{work.name}", work)
            for work in (*STREAMS, *SMALL, WRITE_LATENCY)
            if work.mtu in (None, *mtus)]
    rows += [(f"sweep-{work.name}", work) for work in SWEEP
             if work.mtu in mtus[-1:]]
    return [(name, dataclasses.replace(work, iterations=ROUND_TRIPS)
             if work.figure == LATENCY else
             dataclasses.replace(work, seconds=args.seconds))
            for name, work in rows if is_chosen(name, args)]


def _place(text: str) -> Tuple[str, str]:
    machine, _, netdev = text.rpartition(":")
    if not machine or not re.fullmatch(r"[\w.-]+", netdev):
        raise argparse.ArgumentTypeError(f"'{text}' is not MACHINE:NETDEV")
    return machine, netdev


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="make bench HOSTS=... ARGS=",
                                     description=__doc__)
    for role in "client", "server":
        parser.add_argument(role, type=_place, help="[USER@]MACHINE:NETDEV")
    add_options(parser, COLUMNS)
    parser.add_argument("--seconds", type=int, choices=range(1, 61), default=1,
                        metavar="1..60", help="of each run of perftest")
    parser.add_argument("--ssh", type=shlex.split, default="ssh",
                        metavar="COMMAND", help="ssh, with your options")
    return parser


def _run(args: argparse.Namespace) -> int:
    with contextlib.ExitStack() as stack:
        sides = [Side(stack.enter_context(ssh.connect(name, args.ssh)),
                      netdev, role) for role, (name, netdev)
                 in (("client", args.client), ("server", args.server))]
        rows = _rows(args, min(side.mtu for side in sides))
        if not rows:
            raise LabError("no such row at these netdevs' MTU: see --list")
        if args.list:
            print("\n".join(name for name, _ in rows))
            return 0
        machines = stack.enter_context(contextlib.closing(Machines(sides)))
        report = Report()
        report.begin_table(
            f"From {':'.join(args.client)} to {':'.join(args.server)}, by "
            "wall clock", [column for column in COLUMNS
                           if column in (args.driver or COLUMNS)])
        for name, work in rows:
            report.add_row(name, functools.partial(machines.measure, work),
                           args.runs or TIMED_RUNS,
                           work.point if name.startswith("sweep") else None)
        return report.finish()


def main() -> int:
    try:
        return _run(_parser().parse_intermixed_args())
    except (LabError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Allreduce among eight hosts: through a node, and by Open MPI over TCP."""

import functools
import re
from typing import Dict, NamedTuple

from lab import paths
from lab.aggregation import Node
from lab.network import MTU, Host

from .report import BANDWIDTH, LATENCY, MIB, SROCE, TCP, Figures, Point
from .rig import Rig, Row, Table, timed

HOSTS = 8
# Slow enough that the links are the limit, and not the two virtual CPUs.
MEGABITS = 10
SIZES = (8, 1024, 8192, 65536, 524288, 4194304)


class Timing(NamedTuple):
    ours: float
    theirs: float
    algorithm: int


def _shape(star: paths.Star, host: Host, megabits: int) -> str:
    # A timer that is later than the burst lasts, 8 ms, costs the link time.
    shaper = f"root tbf rate {megabits}mbit burst {megabits}k limit 2m"
    return f"""
        {star.switch.enter} ip link set {paths.port_of(host)} mtu {MTU}
        {host.enter} ip link set {host.netdev} mtu {MTU}
        {star.switch.enter} tc qdisc add dev {paths.port_of(host)} {shaper}
        {host.enter} tc qdisc add dev {host.netdev} {shaper}"""


def _write_launcher(rig: Rig) -> None:
    """It stands in for ssh. A host's name is that of its namespace."""
    launcher = rig.guest.io / "enter"
    launcher.write_text("""#!/bin/sh
        name=$1; shift
        exec nsenter --net=/run/netns/$name unshare --uts \
            sh -c "hostname $name; $*"\n""")
    launcher.chmod(0o755)


@functools.cache
def _timings(rig: Rig) -> Dict[int, Timing]:
    """One launch serves all rows, since a launch takes a minute."""
    star = paths.Star(rig.network(SROCE))
    hosts = star.senders(HOSTS)
    rig.guest.run(_shape(star, star.receiver, HOSTS * MEGABITS)
                  + "".join(_shape(star, host, MEGABITS) for host in hosts))
    node = Node(star.receiver, 4792)
    _write_launcher(rig)
    output = rig.guest.run(f"""
        {star.receiver.enter} mpirun --allow-run-as-root -n {HOSTS} \
            --host {",".join(host.namespace for host in hosts)} \
            --bind-to none --prtemca plm_ssh_agent /io/enter \
            --mca pml ob1 --mca btl self,tcp --mca mpi_yield_when_idle 1 \
            --mca coll basic,libnbc,tuned \
            --mca coll_tuned_use_dynamic_rules 1 \
            sroce-agg-mpi-bench '{node.address}' {" ".join(map(str, SIZES))}
        """, 1800)
    return {int(size): Timing(float(ours), float(theirs), int(algorithm))
            for size, ours, theirs, algorithm
            in re.findall(r"^timed (\S+) (\S+) (\S+) (\S+)", output, re.M)}


def _row(size: int) -> Row:
    def measure(rig: Rig, column: str) -> Figures:
        timing = _timings(rig)[size]
        seconds = timing.ours if column == SROCE else timing.theirs
        return {BANDWIDTH: size / MIB / seconds, LATENCY: seconds * 1e6,
                "% of a link": size * 8 / seconds / MEGABITS / 1e4,
                **({"times Open MPI": timing.theirs / seconds}
                   if column == SROCE else {"algorithm": timing.algorithm})}

    return Row(f"allreduce-{size}", measure, (SROCE, TCP),
               Point(f"{HOSTS} hosts", size, "allreduce"))


TABLE = Table(f"Allreduce on {MEGABITS} Mb/s links, by wall clock: through a "
              "node, and Open MPI's best over TCP", timed,
              list(map(_row, SIZES)))

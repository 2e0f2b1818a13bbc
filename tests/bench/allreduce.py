# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""MPI_Allreduce among eight hosts: with the preloaded library, and without."""

import functools
import re
from typing import Dict, List, NamedTuple, Sequence, Tuple

from lab.cluster import Cluster, Link

from .report import BANDWIDTH, LATENCY, MIB, SROCE, TCP, Figures, Point
from .rig import Rig, Row, Table, counted

HOSTS = 8
# Slow enough that the links are the limit, and not the virtual CPUs.
HOST_LINK = Link(10, 1000)
SHORT = (8, 1024, 8192, 65536)
LONG = (524288, 4194304)
# To emulate MPI's spinning through the long vectors would take an hour. So it
# sleeps when idle, for under a thousandth of such a vector's time.
SLEEPY = ("--mca threads_pthreads_yield_strategy nanosleep "
          "--mca threads_pthreads_nanosleep_time 500000")
CHOOSABLE = ("--mca coll basic,libnbc,tuned "
             "--mca coll_tuned_use_dynamic_rules 1")


class Layout(NamedTuple):
    prefix: str
    node_link: Link
    algorithms: str  # of Open MPI's, to compare with: "best" or "default"


AT_SWITCH = Layout("allreduce", Link(HOSTS * HOST_LINK.megabits), "best")
FAR = Layout("allreduce-far", HOST_LINK._replace(
    megabits=AT_SWITCH.node_link.megabits), "best")
# The library should leave these to MPI, which then makes its own choice.
SLOW = Layout("allreduce-slow", HOST_LINK, "default")


class Timing(NamedTuple):
    seconds: float
    algorithm: int


@functools.cache
def _cluster(rig: Rig, layout: Layout) -> Cluster:
    return Cluster(rig.network(SROCE), HOSTS, HOST_LINK, layout.node_link)


@functools.cache
def _timings(rig: Rig, layout: Layout, sizes: Tuple[int, ...],
             column: str) -> Dict[int, Timing]:
    """One launch serves a column's rows, since a launch takes a minute."""
    cluster = _cluster(rig, layout)
    output = rig.guest.run(cluster.mpirun(
        f"{CHOOSABLE} {SLEEPY if sizes[0] in LONG else ''} "
        + (cluster.preload() if column == SROCE else ""),
        f"sroce-agg-mpi-bench '{cluster.node.address}' "
        f"{'default' if column == SROCE else layout.algorithms} "
        + " ".join(map(str, sizes))), 1800)
    return {int(size): Timing(float(seconds), int(algorithm))
            for size, seconds, algorithm
            in re.findall(r"^timed (\S+) (\S+) (\S+)", output, re.M)}


def _rows(layout: Layout, sizes: Sequence[int]) -> List[Row]:
    def measure(size: int, rig: Rig, column: str) -> Figures:
        seconds, algorithm = _timings(rig, layout, tuple(sizes), column)[size]
        figures: Figures = {
            BANDWIDTH: size / MIB / seconds, LATENCY: seconds * 1e6,
            "% of a link": size * 8 / seconds / HOST_LINK.megabits / 1e4}
        if column == TCP:
            return figures | {"algorithm": algorithm}
        theirs = _timings(rig, layout, tuple(sizes), TCP)[size].seconds
        return figures | {"times Open MPI": theirs / seconds}

    return [Row(f"{layout.prefix}-{size}", functools.partial(measure, size),
                (SROCE, TCP), Point(layout.prefix, size, "allreduce"))
            for size in sizes]


TABLE = Table(
    f"Allreduce on {HOST_LINK.megabits} Mb/s links, through a node and with "
    "Open MPI over TCP, by instruction count", counted,
    [*_rows(AT_SWITCH, SHORT), *_rows(AT_SWITCH, LONG), *_rows(FAR, SHORT),
     *_rows(SLOW, SHORT), *_rows(SLOW, LONG)])

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The benchmark's rows for two virtual CPUs, timed by the wall clock."""

import json
import statistics
from typing import List, Sequence

from lab.ends import TIMEOUT
from lab.shell import LabError

from .report import BANDWIDTH, LATENCY, MIB, RXE, SROCE, Figures
from .rig import Moved, Rig, Row, Table, load_command, stream, timed, timed_row
from .work import SMALL, STREAMS, WRITE_LATENCY

MILLISECONDS = 1500
WRITES = "--op write --mtu 4096"
IDLE_COLUMNS = (3, 4)  # of /proc/stat: idle, and waiting for I/O


def _busy_percent(before: str, after: str) -> float:
    ticks = [int(late) - int(early) for early, late
             in zip(before.split()[1:], after.split()[1:])]
    return 100 - 100 * sum(ticks[n] for n in IDLE_COLUMNS) / sum(ticks)


def _two_qps(rig: Rig, column: str) -> Figures:
    """Each QP has a process of its own, which is free to use either CPU."""
    one = stream(rig, column, MILLISECONDS, WRITES)
    command = load_command(*rig.pair(column), MILLISECONDS, WRITES)
    receiver = rig.ends(column).server
    before = receiver.received()
    lines = rig.guest.run(f"""
        grep '^cpu[01]' /proc/stat
        {command} > first & {command} > second
        wait $!
        grep '^cpu[01]' /proc/stat
        cat first second""", TIMEOUT).splitlines()
    moved = Moved.parse(lines[4:])
    receiver.check_received(before, moved.payload)
    return {BANDWIDTH: moved.mebibytes_a_second,
            "times one QP's": moved.mebibytes_a_second / one,
            **{f"CPU {cpu} busy %": _busy_percent(lines[cpu], lines[2 + cpu])
               for cpu in (0, 1)}}


def _probe_times(rig: Rig, column: str, options: str) -> Sequence[int]:
    pair = rig.pair(column)
    report = json.loads(rig.guest.run(load_command(
        *pair, MILLISECONDS, f"{WRITES} --depth 1 --drain 0 "
        f"--probe {pair.client.link} {options}"), TIMEOUT))
    for flow in report["flows"] + report["probes"]:
        # With no time to drain, the last message is reported as stalled.
        if flow["failure"] not in ("", "stalled"):
            raise LabError(f"a QP failed: {flow['failure']}")
    times: List[int] = report["probes"][0]["round_us"]
    if not times:
        raise LabError("no small message got through")
    return times


def _beside_a_gibibyte(rig: Rig, column: str) -> Figures:
    alone = _probe_times(rig, column, f"--size 64 --bursts {MILLISECONDS}")
    receiver = rig.ends(column).server
    before = receiver.received()
    beside = _probe_times(rig, column, f"--size {1024 * MIB}")
    receiver.check_received(before, MIB)
    return {LATENCY: statistics.median(beside), "slowest, us": max(beside),
            "alone, us": statistics.median(alone),
            "MiB beside it": (receiver.received() - before) / MIB}


TABLE = Table("Over a veth, by wall clock on two virtual CPUs", timed, [
    *(timed_row("wall", work) for work in (*STREAMS, *SMALL, WRITE_LATENCY)),
    Row("wall-two-qps", _two_qps, (SROCE, RXE)),
    # rxe cannot register so much.
    Row("wall-beside-1g", _beside_a_gibibyte, [SROCE])])

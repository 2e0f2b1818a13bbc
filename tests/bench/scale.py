# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The benchmark's rows for many QPs and MRs."""

import json

from lab.ends import TIMEOUT

from .report import BANDWIDTH, RXE, SROCE, Figures
from .rig import Rig, Row, Table, counted, stream
from .work import OPERATIONS

BUSY_QPS = 1024


def _busy_row(operation: str) -> Row:
    def measure(rig: Rig, column: str) -> Figures:
        options = f"--op {operation} --mtu 4096"
        one = stream(rig, column, 100, f"{options} --depth 16")
        many = stream(rig, column, 200,
                      f"{options} --depth 1 --qps {BUSY_QPS}")
        return {BANDWIDTH: many, "% of one QP's": 100 * many / one}

    return Row(f"scale-busy{BUSY_QPS}-{operation}", measure, (SROCE, RXE))


def _objects_row(kind: str, count: int) -> Row:
    def measure(rig: Rig, column: str) -> Figures:
        client, server = rig.pair(column)
        total = json.loads(rig.guest.run(
            f"sroce-objects {kind} {count} {client.link} {server.link}",
            TIMEOUT))
        rings = total["ring_bytes"]
        figures = {"create, us each": total["create_us"],
                   "destroy, us each": total["destroy_us"],
                   "kernel bytes each": total["kernel_bytes"] - rings}
        if rings:
            figures["and ring bytes"] = rings
        return {name: value / count for name, value in figures.items()}

    return Row(f"scale-{count // 1000}k-{kind}", measure, (SROCE, RXE))


TABLE = Table("Many QPs and MRs, by instruction count", counted, [
    *map(_busy_row, OPERATIONS),
    *(_objects_row(kind, count)
      for kind in ("qps", "mrs") for count in (1000, 10000))])

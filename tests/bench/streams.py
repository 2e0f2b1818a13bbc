# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The benchmark's rows in which every column does the same work on a veth.

sroce-stream never spins, and compares the bytes that it has moved.
"""

import json
from typing import Optional

from lab.ends import TIMEOUT
from lab.network import MTU, Pair

from .report import BANDWIDTH, MIB, RDMA, SIW, TCP, Figures, Point
from .rig import Moved, Rig, Row, Table, counted
from .work import SWEEP, Work

# The RDMA CM derives the path MTU from the netdev's.
NETDEV_MTUS = {256: 576, 1024: 1500, 4096: 9000}
LIST_BYTES, LONGEST_LIST = MIB // 2, 32
TOTAL_BYTES, MOST_LISTS = 16 * MIB, 500


def _set_mtu(pair: Pair, mtu: int) -> str:
    return "".join(host.ip(f"link set {host.netdev} mtu {mtu}")
                   for host in pair)


def _row(name: str, operation: str, size: int, netdev_mtu: int,
         serial: bool = False, point: Optional[Point] = None) -> Row:
    length = 1 if serial else min(max(LIST_BYTES // size, 1), LONGEST_LIST)
    lists = min(TOTAL_BYTES // (length * size), MOST_LISTS)

    def measure(rig: Rig, column: str) -> Figures:
        client, server = pair = rig.pair(column)
        ends = rig.ends(column)
        receiver = ends.client if operation == "read" else ends.server
        before = receiver.received()
        rig.guest.run(_set_mtu(pair, netdev_mtu))
        try:
            moved = Moved(**json.loads(rig.guest.run(
                f"sroce-stream --op {operation} --size {size} --list {length} "
                f"--lists {lists} {'--serial' * serial} "
                f"{'--tcp' * (column == TCP)} {server.address()} "
                f"/run/netns/{server.namespace} /run/netns/{client.namespace}",
                TIMEOUT)))
        finally:
            rig.guest.run(_set_mtu(pair, MTU))
        receiver.check_received(before, moved.payload)
        return {BANDWIDTH: moved.mebibytes_a_second}

    return Row(name, measure, (*RDMA, SIW, TCP), point)


def _sweep_row(work: Work) -> Row:
    assert work.mtu
    return _row(f"sweep-{work.name}", work.operation, work.size,
                NETDEV_MTUS[work.mtu], point=work.point)


TABLE = Table("sroce-stream over a veth, by instruction count", counted, [
    *(_row(f"stream-{operation}-64k-netdev{mtu}", operation, 65536, mtu)
      for mtu in (9000, 1500) for operation in ("write", "read")),
    _row("stream-write-4k", "write", 4096, MTU),
    _row("stream-write-10001b", "write", 10001, MTU),
    _row("stream-write-64b", "write", 64, MTU),
    _row("stream-read-8b-serial", "read", 8, MTU, serial=True),
    *map(_sweep_row, SWEEP)])

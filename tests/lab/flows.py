# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Keeps RC flows open between two hosts, and asks the sroce command."""

import json
import re
from typing import Any, Dict, List

from .network import Host, Pair


def show(host: Host, what: str) -> List[Dict[str, Any]]:
    """The records of "sroce WHAT show" for the host's link."""
    return list(json.loads(host.run(f"sroce --json {what} show {host.link}")))


def rc_qps(host: Host) -> List[Dict[str, Any]]:
    return [qp for qp in show(host, "qp") if qp["type"] == "RC"]


class Flows:
    """The client's QPs, once they have made a round of sroce-load --checked.

    Each round WRITEs or READs one message of that size on each QP.
    """

    def __init__(self, pair: Pair, family: int = 4, *, read: bool = False,
                 qps: int = 1, size: int = 65536, kbps: int = 0,
                 tclass: int = 0, sl: int = 0) -> None:
        receiver_first = pair if read else pair.swapped()
        script = "".join(
            f'{host.find_gid(host.address(family))}\n'
            f'ends+=" {host.link}/$index"\n' for host in receiver_first)
        self._job = pair.client.guest.start(
            f"{script}exec sroce-load --checked --ack-timeout 20 "
            f"--op {'read' if read else 'write'} --qps {qps} --size {size} "
            f"--traffic-class {tclass} --service-level {sl} "
            f"{f'--rate-limit {kbps}' if kbps else ''} $ends")
        self._round = 0
        self.finish_round()

    def finish_round(self) -> None:
        self._round += 1
        report = rf"round {self._round} of pid (\d+) took (\d+) us"
        self._job.wait_for_output(report)
        (pid, microseconds), = re.findall(report, self._job.output)
        self.pid, self.seconds = int(pid), int(microseconds) / 1e6

    def start_round(self) -> None:
        self._job.kill("USR1")

    def again(self) -> None:
        self.start_round()
        self.finish_round()

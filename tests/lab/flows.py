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
    """QPs that have made one round of transfers. See tests/programs/flows."""

    def __init__(self, pair: Pair, family: int = 4, **options: int) -> None:
        script = "".join(
            f'{host.find_gid(host.address(family))}\n'
            f'ends+=" {host.link} $index"\n' for host in pair)
        words = " ".join(f"{name}={n:d}" for name, n in options.items())
        self._job = pair.client.guest.start(
            f"{script}exec sroce-flows $ends {words}")
        self._round = 0
        self.finish_round()

    def finish_round(self) -> None:
        self._round += 1
        report = rf"round {self._round} of pid (\d+) took (\S+) s"
        self._job.wait_for_output(report)
        (pid, seconds), = re.findall(report, self._job.output)
        self.pid, self.seconds = int(pid), float(seconds)

    def start_round(self) -> None:
        self._job.kill("USR1")

    def again(self) -> None:
        self.start_round()
        self.finish_round()

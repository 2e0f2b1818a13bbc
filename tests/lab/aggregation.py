# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Starts aggregation nodes, and asks them."""

import json
from typing import Dict, Optional

from .network import Host
from .programs import NOBODY


class Node:
    def __init__(self, host: Host, port: int, parent: Optional["Node"] = None,
                 family: int = 4, key_file: str = "") -> None:
        self.host = host
        self.address = f"[{host.address(family)}]:{port}"
        self._command = "sroce-aggd" + f" -k {key_file}" * bool(key_file)
        self._options = f"--parent '{parent.address}'" if parent else ""
        self.start()

    def start(self) -> None:
        self.job = self.host.start(f"{NOBODY} {self._command} "
                                   f"-l '{self.address}' {self._options}")
        self.job.wait_for_output("listening")

    def statistics(self) -> Dict[str, int]:
        return dict(json.loads(self.host.run(
            f"{self._command} --statistics '{self.address}' --json")))

    def wait_until_empty(self) -> Dict[str, int]:
        """Returns its statistics then."""
        self.host.guest.run(f"""until [[
            $({self.host.enter} {self._command} -js '{self.address}') = \
            *'"connections":1,"groups":0,'*'"ring_bytes":0'* ]]
            do sleep 0.2; done""", 30)
        return self.statistics()

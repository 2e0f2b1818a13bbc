# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Frames to look at with scapy: captured in a guest, or recorded from NICs."""

from pathlib import Path
from typing import Any, Dict, List

import pytest
from scapy.layers.inet import IP
from scapy.layers.inet6 import IPv6
from scapy.utils import RawPcapReader

from .network import Host

HARDWARE_FRAMES = Path("/shared/data/hardware-frames.tsv")


def ip_layer(packet: Any) -> Any:
    return packet[IP] if IP in packet else packet[IPv6]


def hardware_frames() -> Dict[str, bytes]:
    """By name. The test is skipped where they are absent."""
    if not HARDWARE_FRAMES.exists():
        pytest.skip("needs ../shared/data/hardware-frames.tsv, which is not "
                    "part of the project")
    rows = [line.split("\t")
            for line in HARDWARE_FRAMES.read_text().splitlines()
            if line and not line.startswith("#")]
    assert rows
    return {name: bytes.fromhex(digits) for name, _, digits in rows}


class Capture:
    """A tcpdump on a host's netdev, which is listening once this is made."""

    def __init__(self, host: Host, arguments: str) -> None:
        self._file = host.guest.io / f"{host.namespace}.pcap"
        self._job = host.start(f"tcpdump -i {host.netdev} -Z root -U "
                               f"-w /io/{self._file.name} {arguments}")
        self._job.wait_for_output("listening on")

    def frames(self) -> List[bytes]:
        """Those written so far."""
        if not self._file.stat().st_size:
            return []
        with RawPcapReader(str(self._file)) as reader:
            return [frame for frame, _ in reader]

    def stop(self) -> None:
        self._job.kill("INT")
        self._job.wait(check=False)

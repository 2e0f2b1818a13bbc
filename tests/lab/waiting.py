# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Waits for something to happen in a guest."""

import time
from typing import Callable, TypeVar

from .guest import Guest
from .network import Host

T = TypeVar("T")


def wait_until(guest: Guest, probe: Callable[[], T]) -> T:
    """The first true result of probe(), or its last one."""
    deadline = time.monotonic() + 20 * guest.slowness
    while not (result := probe()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return result


def wait_for_packets(host: Host, count: int, timeout: float = 120) -> None:
    """Until the host's link has received more than that many further ones."""
    host.guest.run(f"""
        counter={host.port}/hw_counters/rcvd_packets
        goal=$(($(<$counter) + {count}))
        until (($(<$counter) > goal)); do sleep 0.05; done""", timeout)


def wait_for_listener(host: Host, program: str) -> None:
    """Until that program listens there for RDMA CM connections."""
    host.guest.run(f"until [[ $({host.enter} rdma resource show cm_id) "
                   f"= *LISTEN*{program}* ]]; do sleep 0.05; done")

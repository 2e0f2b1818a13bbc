# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Joins two guests by virtio-net.

Of QEMU's backends only a tap offers offloads. The taps' bridge has no address
and no other port, and is in the lab's own network namespace.
"""

import contextlib
import os
import re
from pathlib import Path
from typing import Dict, Iterator, List, Sequence

from .guest import KEEP_TSC, Guest
from .network import MTU, Host, Network, Pair
from .shell import LabError, run

# As ethtool names them.
SENDING = ("tx-checksum-ip-generic", "tx-udp-segmentation",
           "tx-tcp-segmentation")
RECEIVING = ("rx-gro-hw",)
OFFLOADS = SENDING + RECEIVING


def offloads(host: Host) -> Dict[str, bool]:
    features = dict(re.findall(r"(\S+): (on|off)",
                               host.run(f"ethtool -k {host.netdev}")))
    return {name: features[name] == "on" for name in OFFLOADS}


def set_offloads(pair: Pair, wanted: Sequence[str]) -> None:
    """Turn these on and the others off. The kernel's own GRO stays on."""
    states = {name: name in wanted for name in OFFLOADS}
    settings = " ".join(f"{name} {'on' if on else 'off'}"
                        for name, on in states.items())
    for host in pair:
        host.start(f"ethtool -K {host.netdev} {settings}").wait(check=False)
        if offloads(host) != states:
            raise LabError(f"virtio-net did not take '{settings}'. It has "
                           f"{offloads(host)}; QEMU needs Linux 6.2 or later")


@contextlib.contextmanager
def _netdev(name: str, *add: str, bridge: str = "") -> Iterator[str]:
    run("ip", *add)
    try:
        run("ip", "link", "set", name, "addrgenmode", "none")
        run("ip", "link", "set", name, "mtu", str(MTU), "up",
            *(["master", bridge] if bridge else []))
        yield name
    finally:
        run("ip", "link", "del", name)


class Wire:
    """Two guests, each with some NICs that no host has taken yet."""

    def __init__(self, guests: Sequence[Guest]) -> None:
        self.guests = guests
        self._taken = 0

    def pair(self, driver: str = "sroce") -> Pair:
        """Two hosts with no links, on the next NIC of each guest."""
        nic, self._taken = f"eth{self._taken}", self._taken + 1
        hosts = []
        for number, guest in enumerate(self.guests, 1):
            network = Network(guest, driver)
            host = network.add_host(network.add_namespace("host"),
                                    self._taken, number)
            guest.run(f"""
                modprobe virtio_net
                ip link set {nic} netns {host.namespace} name {host.netdev}
                {host.configure_netdev()}""")
            hosts.append(host)
        pair = Pair(*hosts)
        pair.client.guest.run(pair.wait_for_path())
        return pair


@contextlib.contextmanager
def bridged_taps(count: int, queues: int = 1) -> Iterator[List[str]]:
    """QEMU's backend for each."""
    if not Path("/dev/net/tun").exists():
        raise LabError("joining NICs by taps needs /dev/net/tun")
    bridge = f"br{os.getpid()}"
    taps = [f"tap{os.getpid()}_{n}" for n in range(count)]
    with contextlib.ExitStack() as stack:
        stack.enter_context(_netdev(bridge, "link", "add", bridge, "type",
                                    "bridge", "mcast_snooping", "0"))
        for tap in taps:
            stack.enter_context(_netdev(
                tap, "tuntap", "add", tap, "mode", "tap",
                *["multi_queue"] * (queues > 1), bridge=bridge))
        yield [f"tap,ifname={tap},queues={queues},script=no,downscript=no"
               for tap in taps]


@contextlib.contextmanager
def two_guests(first: str, second: str, nics: int = 1) -> Iterator[Wire]:
    """Each has one CPU, so that the two together need no more than one did."""
    with contextlib.ExitStack() as stack:
        taps = stack.enter_context(bridged_taps(2 * nics))
        guests: List[Guest] = []
        for flavour, side in (first, taps[:nics]), (second, taps[nics:]):
            options = ["-smp", "1"]
            for n, tap in enumerate(side):
                options += [
                    "-netdev", f"{tap},id=nic{n}", "-device",
                    f"virtio-net-pci,netdev=nic{n},romfile=,"
                    "rx_queue_size=1024"]
            guests.append(stack.enter_context(
                Guest(flavour, memory="1G", boot_options=[KEEP_TSC],
                      qemu_options=options)))
        yield Wire(guests)
        for guest in guests:
            guest.check_console()

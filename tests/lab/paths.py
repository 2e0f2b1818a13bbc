# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Lossy and congested paths: senders and one receiver around a switch."""

import contextlib
from dataclasses import dataclass
from typing import Callable, Iterator, List, Sequence

from .network import Host, Namespace, Network

# It gives RDMA a path MTU of 1024.
ETHERNET_MTU = 1500
MEGABITS = 200
QUEUE_HANDLE = "3:"

SHAPER = f"tbf rate {MEGABITS}mbit burst 8k"
DROP_TAIL = "bfifo limit 256k"
MARKING = ("red limit 256k min 20k max 100k avpkt 1100 burst 20 "
           f"probability 0.2 bandwidth {MEGABITS}mbit ecn")


@dataclass(frozen=True)
class Path:
    """Chains of qdiscs, each from its root to its leaf."""

    to_receiver: Sequence[str]
    to_senders: Sequence[str] = ()
    on_senders: Sequence[str] = ()

    @property
    def has_queue(self) -> bool:
        """Whether the receiver's port has a qdisc at QUEUE_HANDLE."""
        return len(self.to_receiver) == 3

    @property
    def marks(self) -> bool:
        return MARKING in self.to_receiver


def _both_ways(netem: str, *more: str) -> Path:
    there, back = ([f"netem limit 10000 {netem} seed {seed}", *more]
                   for seed in (1, 2))
    return Path(there, back)


def shaped(faults: str = "", rtt_ms: int = 2, megabits: int = MEGABITS,
           queue: str = "256k") -> Path:
    return _both_ways(f"delay {rtt_ms * 500}us {faults}",
                      f"tbf rate {megabits}mbit burst 8k limit {queue}")


def _incast(queue: str) -> Path:
    # netem keeps the queue from pushing back on the senders' sockets.
    return Path(["netem limit 10000 delay 1us", f"{SHAPER} limit 256k", queue])


LONG = _both_ways("delay 5ms")
SHORT_OWN_QUEUE = Path(["netem limit 10000 delay 1ms"],
                       ["netem limit 10000 delay 1ms"],
                       [f"{SHAPER} limit 16k"])
INCAST_MARKING = _incast(MARKING)
INCAST_DROPPING = _incast(DROP_TAIL)


def port_of(host: Host) -> str:
    return f"port{host.number}"


def _tc(where: Namespace, commands: Sequence[str]) -> str:
    lines = "\n".join(commands)
    return f"tc -n {where.namespace} -batch - <<END\n{lines}\nEND\n"


def _add_chain(netdev: str, qdiscs: Sequence[str]) -> List[str]:
    return [f"qdisc add dev {netdev} {f'parent {n}:1' if n else 'root'} "
            f"handle {n + 1}: {qdisc}" for n, qdisc in enumerate(qdiscs)]


def _delete_chain(netdev: str, qdiscs: Sequence[str]) -> List[str]:
    return [f"qdisc del dev {netdev} root"] if qdiscs else []


@contextlib.contextmanager
def add_qdiscs(host: Host, qdiscs: Sequence[str]) -> Iterator[None]:
    """Put a chain of them on the host's own netdev."""
    host.guest.run(_tc(host, _add_chain(host.netdev, qdiscs)))
    try:
        yield
    finally:
        host.guest.run(_tc(host, _delete_chain(host.netdev, qdiscs)))


class Star:
    """A switch and a receiver. Senders are added as they are asked for."""

    def __init__(self, network: Network, with_links: bool = True) -> None:
        self.guest = network.guest
        self._network, self._with_links = network, with_links
        self.switch = Namespace(self.guest, network.add_namespace("switch"))
        self.switch.run("ip link add bridge0 up type bridge mcast_snooping 0")
        self._senders: List[Host] = []
        self.receiver = self._add_host("receiver", 1)

    def _add_host(self, role: str, number: int) -> Host:
        network = self._network
        host = network.add_host(network.add_namespace(role), 1, number)
        self.guest.run(
            self.switch.ip(
                f"link add {port_of(host)} up master bridge0 type veth "
                f"peer name {host.netdev} netns {host.namespace}")
            + host.ip(f"link set {host.netdev} address {host.mac} "
                      f"mtu {ETHERNET_MTU}", *host.bring_up())
            # A qdisc would count, and drop, a whole batch as one packet.
            + f"{host.enter} ethtool -K {host.netdev} tso off "
              "tx-udp-segmentation off")
        if self._with_links:
            host.add_link()
        return host

    def senders(self, count: int) -> List[Host]:
        while len(self._senders) < count:
            host = self._add_host("sender", len(self._senders) + 2)
            # A lost ARP reply would hold a flow up for a second.
            self.guest.run("".join(
                here.ip(f"neighbour add {there.address()} lladdr {there.mac} "
                        f"dev {here.netdev}")
                for here, there in ((host, self.receiver),
                                    (self.receiver, host)))
                + f"until {host.enter} busybox ping -q -c 1 -W 1 "
                  f"{self.receiver.address()}; do :; done")
            self._senders.append(host)
        return self._senders[:count]

    @contextlib.contextmanager
    def along(self, path: Path, senders: Sequence[Host]) -> Iterator[None]:
        """Put the path between these senders and the receiver."""
        def apply(change: Callable[[str, Sequence[str]], List[str]]) -> None:
            ports = change(port_of(self.receiver), path.to_receiver)
            script = ""
            for host in senders:
                ports += change(port_of(host), path.to_senders)
                if path.on_senders:
                    script += _tc(host, change(host.netdev, path.on_senders))
            self.guest.run(script + _tc(self.switch, ports))

        apply(_add_chain)
        try:
            yield
        finally:
            apply(_delete_chain)

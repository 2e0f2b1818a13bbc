# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Hosts and an aggregation node around a switch, on slow links."""

from typing import NamedTuple

from . import paths
from .aggregation import Node
from .network import MTU, Host, Network

# It stands in for ssh. A host's name is that of its namespace.
LAUNCHER = """#!/bin/sh
name=$1; shift
# User-Mode Linux has one host name, but Open MPI takes these in its place.
[ -e /proc/self/ns/uts ] || exec nsenter --net=/run/netns/$name \
    env PMIX_HOSTNAME=$name SLURMD_NODENAME=$name sh -c "$*"
exec nsenter --net=/run/netns/$name unshare --uts sh -c "hostname $name; $*"
"""


class Link(NamedTuple):
    """A cable to the switch."""

    megabits: int
    delay_us: int = 0  # one way


class Cluster:
    def __init__(self, network: Network, hosts: int, host_link: Link,
                 node_link: Link) -> None:
        self.guest = network.guest
        self.star = paths.Star(network)
        self.hosts = self.star.senders(hosts)
        self._shape(self.star.receiver, node_link)
        for host in self.hosts:
            self._shape(host, host_link)
        self.node = Node(self.star.receiver, 4792)
        (self.guest.io / "enter").write_text(LAUNCHER)
        (self.guest.io / "enter").chmod(0o755)

    def _shape(self, host: Host, link: Link) -> None:
        """Both directions' delay is at the switch.

        At the host, netem would hide the shaper's queue from the sockets.
        """
        switch, port = self.star.switch.enter, paths.port_of(host)
        # A timer that is later than the burst lasts, 8 ms, costs link time.
        shaper = (f"tbf rate {link.megabits}mbit "
                  f"burst {link.megabits}k limit 2m")
        self.guest.run(f"""
            {switch} ip link set {port} mtu {MTU}
            {switch} tc qdisc add dev {port} root handle 1: \
                netem limit 10000 delay {2 * link.delay_us}us
            {switch} tc qdisc add dev {port} parent 1:1 {shaper}
            {host.enter} ip link set {host.netdev} mtu {MTU}
            {host.enter} tc qdisc add dev {host.netdev} root {shaper}""")

    def mpirun(self, options: str, program: str) -> str:
        """The command for a rank on each host, with Open MPI over TCP."""
        return f"""
            {self.star.receiver.enter} mpirun --allow-run-as-root \
                -n {len(self.hosts)} \
                --host {",".join(host.namespace for host in self.hosts)} \
                --bind-to none --prtemca plm_ssh_agent /io/enter \
                --mca pml ob1 --mca btl self,tcp --mca mpi_yield_when_idle 1 \
                {options} {program}"""

    def preload(self) -> str:
        """The options with which that command uses the node."""
        return ("-x LD_PRELOAD=libsroce-agg-mpi.so "
                f"-x SROCE_AGG_NODE='{self.node.address}'")

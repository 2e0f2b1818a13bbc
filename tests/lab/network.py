# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Builds hosts in a guest: namespaces, the paths between them, and RDMA links.

Starting a process is slow under emulation, so steps share one script, and use
the shell's builtins where they can.
"""

import contextlib
import ipaddress
import itertools
import re
from dataclasses import dataclass
from typing import Dict, Iterator, List, NamedTuple, Optional

from .guest import Guest, Job

MTU = 9000
MODULES = {"sroce": "sroce", "rxe": "rdma_rxe"}
SIW_IFINDEX = 100
BATCHING = "/sys/module/sroce/parameters/batching"

# rxe's nearest counters, under our names.
RXE_COUNTERS = {
    "sent_pkts": "sent_packets",
    "rcvd_pkts": "rcvd_packets",
    "completer_retry_err": "retransmitted_packets",
    "out_of_seq_request": "out_of_sequence",
}

# New namespaces skip duplicate address detection, which takes seconds.
PREPARE_GUEST = """
    echo 1 > /proc/sys/net/core/devconf_inherit_init_net
    [ ! -d /proc/sys/net/ipv6 ] ||
        echo 0 > /proc/sys/net/ipv6/conf/default/accept_dad
    [ -e /dev/infiniband/rdma_cm ] || modprobe -a ib_uverbs rdma_ucm
"""

_serial_numbers = itertools.count(1)


class Counters(Dict[str, int]):
    def __sub__(self, earlier: "Counters") -> "Counters":
        return Counters({name: self[name] - earlier[name] for name in self})


def bytes_received_by(netdev: str, proc_net_dev: str) -> int:
    count, = re.findall(rf"^ *{re.escape(netdev)}: *(\d+)", proc_net_dev, re.M)
    return int(count)


@dataclass
class Namespace:
    guest: Guest
    namespace: str

    @property
    def enter(self) -> str:
        """Prefix of a command. Unlike "ip netns exec", it keeps our /sys."""
        return f"nsenter --net=/run/netns/{self.namespace}"

    def ip(self, *commands: str) -> str:
        """The script that runs some "ip" commands here, in one process."""
        lines = "\n".join(commands)
        return f"ip -n {self.namespace} -batch - <<END\n{lines}\nEND\n"

    def start(self, command: str) -> Job:
        return self.guest.start(f"{self.enter} {command}")

    def run(self, command: str) -> str:
        return self.start(command).wait().output

    def received_bytes(self, netdev: str) -> int:
        return bytes_received_by(netdev, self.run("cat /proc/net/dev"))


@dataclass
class Host(Namespace):
    """One netdev in a namespace, and the RDMA link that it may have."""

    subnet: int
    number: int
    driver: str = "sroce"
    link_netdev: Optional[str] = None  # if the link is on a lower netdev

    @property
    def netdev(self) -> str:
        return f"eth{self.subnet}"

    @property
    def link(self) -> str:
        """UCX loses a device whose name is longer than 15 bytes."""
        short = re.sub(r"(?<=.)\D", "", self.namespace)
        return f"{self.driver}_{short}_{self.subnet}"

    @property
    def mac(self) -> str:
        return f"02:00:00:00:{self.subnet:02x}:{self.number:02x}"

    @property
    def port(self) -> str:
        return f"/sys/class/infiniband/{self.link}/ports/1"

    def address(self, family: int = 4) -> str:
        return {4: f"10.0.{self.subnet}.{self.number}",
                6: f"fd00:{self.subnet}::{self.number}"}[family]

    def configure_netdev(self, *more: str) -> str:
        return self.ip(
            f"link set {self.netdev} address {self.mac} mtu {MTU}",
            *self.bring_up(), *more)

    def bring_up(self) -> List[str]:
        """The "ip" commands that start the netdev and give it addresses."""
        suffix = {4: "/24", 6: "/64 nodad"}
        return ["link set lo up", f"link set {self.netdev} up", *(
            f"address add {self.address(family)}{suffix[family]} "
            f"dev {self.netdev}" for family in self.guest.families)]

    def add_link(self, batching: Optional[str] = None) -> None:
        module = MODULES[self.driver]
        add = (f"{self.enter} rdma link add {self.link} type {self.driver} "
               f"netdev {self.link_netdev or self.netdev}")
        if batching:
            add = f"""
                trap "echo $(<{BATCHING}) > {BATCHING}" EXIT
                echo {batching} > {BATCHING}
                {add}"""
        self.guest.run(f"""
            [ -d /sys/module/{module} ] || modprobe {module}
            {add}
            echo 0 > {self.port}/hw_counters/lifespan
            {self.wait_for_gids()}""")

    def add_siw_link(self) -> None:
        """It has no counters, and no GIDs to wait for."""
        self.guest.run(f"""
            modprobe siw
            {self.enter} rdma link add {self.link} type siw \
                netdev {self.netdev}""")

    def wait_for_gids(self) -> str:
        return "".join(self.find_gid(self.address(family))
                       for family in self.guest.families)

    def find_gid(self, address: str) -> str:
        """The script that waits for an address's GID, and sets $index."""
        mapped = address if ":" in address else f"::ffff:{address}"
        digits = ipaddress.IPv6Address(mapped).packed.hex(":", 2)
        return f"""
            until for index in {{0..15}}; do
                read -r gid < {self.port}/gids/$index
                [ "$gid" != {digits} ] || break
            done; [ "$gid" = {digits} ]; do sleep 0.05; done"""

    def gid_index(self, family: int) -> int:
        script = self.find_gid(self.address(family))
        return int(self.guest.run(f"{script}; echo $index"))

    def counters(self) -> Counters:
        """The link's counters."""
        output = self.guest.run(f"""
            cd {self.port}/hw_counters
            for name in *; do read -r n < $name; all+="$name $n "; done
            echo $all""").split()
        return Counters({RXE_COUNTERS.get(name, name): int(value)
                         for name, value in zip(output[::2], output[1::2])
                         if name != "lifespan"})

    def traffic(self) -> Counters:
        """Bytes received, as the stack counts them: on the netdev, and by IP.

        The names are "netdev", "ipv4" and "ipv6".
        """
        output = self.run(
            "cat /proc/net/dev /proc/net/netstat /proc/net/snmp6")
        names, values = re.findall(r"^IpExt: (.*)", output, re.M)
        ipv4 = dict(zip(names.split(), values.split()))["InOctets"]
        ipv6, = re.findall(r"Ip6InOctets\s+(\d+)", output)
        return Counters(netdev=bytes_received_by(self.netdev, output),
                        ipv4=int(ipv4), ipv6=int(ipv6))

    def segment_in_software(self) -> None:
        """Make batches leave as a wire carries them: split and checksummed."""
        self.run(f"ethtool -K {self.netdev} tx off tx-udp-segmentation off")


class Pair(NamedTuple):
    client: Host
    server: Host

    def swapped(self) -> "Pair":
        return Pair(self.server, self.client)

    def add_links(self, batching: Optional[str] = None) -> "Pair":
        for host in self:
            host.add_link(batching)
        return self

    def counters(self) -> Counters:
        """The sum of both links' counters."""
        client, server = self.client.counters(), self.server.counters()
        return Counters({name: client[name] + server[name]
                         for name in client if name in server})

    def wait_for_path(self) -> str:
        """The kernel may take a second to act on a new carrier."""
        address = self.server.address(max(self.server.guest.families))
        return (f"until {self.client.enter} busybox ping -q -c 1 -W 1 "
                f"{address} > /dev/null; do :; done\n")


@dataclass
class Bridge(Namespace):
    """The middle of a path, where faults are made."""

    pair: Pair

    @contextlib.contextmanager
    def faults(self, netem: str) -> Iterator[None]:
        """Apply netem's parameters in both directions."""
        def on_both_ports(verb: str, what: str = "") -> None:
            self.guest.run("\n".join(
                f"{self.enter} tc qdisc {verb} dev port{n} root {what}"
                for n in (1, 2)))

        on_both_ports("add", f"netem limit 10000 {netem}")
        try:
            yield
        finally:
            on_both_ports("del")


class Network:
    """Makes hosts, with no links yet, and removes them all at the end."""

    def __init__(self, guest: Guest, driver: str = "sroce") -> None:
        self.guest, self.driver = guest, driver
        self._namespaces: List[str] = []
        self._hosts: List[Host] = []

    def add_namespace(self, role: str) -> str:
        name = f"{role}{next(_serial_numbers)}"
        self._namespaces.append(name)
        self.guest.run(f"{PREPARE_GUEST}\nip netns add {name}")
        return name

    def add_host(self, namespace: str, subnet: int, number: int) -> Host:
        host = Host(self.guest, namespace, subnet, number, self.driver)
        self._hosts.append(host)
        return host

    def two_hosts(self) -> Pair:
        return Pair(self.add_host(self.add_namespace("client"), 1, 1),
                    self.add_host(self.add_namespace("server"), 1, 2))

    def lone_host(self, beside: Optional[Host] = None) -> Host:
        """A host on a dummy netdev, in a new namespace or in another's."""
        host = (self.add_host(beside.namespace, beside.subnet + 1, 1) if beside
                else self.add_host(self.add_namespace("host"), 1, 1))
        self.guest.run(host.ip(f"link add {host.netdev} type dummy")
                       + host.configure_netdev())
        return host

    def veth_pair(self, beside: Optional[Pair] = None,
                  options: str = "") -> Pair:
        """Two hosts on a veth, in new namespaces or in another pair's."""
        client, server = pair = self.two_hosts() if not beside else Pair(*(
            self.add_host(host.namespace, host.subnet + 1, host.number)
            for host in beside))
        # The RDMA CM tells iWARP links apart by their netdevs' indexes alone.
        index = f"index {SIW_IFINDEX}" if self.driver == "siw" else ""
        self.guest.run(
            client.ip(f"link add {client.netdev} {index} {options} type veth "
                      f"peer name {server.netdev} netns {server.namespace} "
                      f"{options}")
            + client.configure_netdev() + server.configure_netdev()
            + pair.wait_for_path())
        return pair

    def bridged_pair(self) -> Bridge:
        """Two hosts with a bridge between them, in a namespace of its own."""
        pair = self.two_hosts()
        bridge = Bridge(self.guest, self.add_namespace("bridge"), pair)
        ports = ["link add bridge0 up type bridge mcast_snooping 0"]
        hosts = ""
        for host, peer in (pair, pair.swapped()):
            port = f"port{host.number}"
            ports += [f"link add {port} mtu {MTU} type veth "
                      f"peer name {host.netdev} netns {host.namespace}",
                      f"link set {port} master bridge0 up"]
            # A lost ARP reply would fail a connection before it began.
            hosts += host.configure_netdev(*(
                f"neighbour add {peer.address(family)} lladdr {peer.mac} "
                f"dev {host.netdev}" for family in (4, 6)))
        self.guest.run(bridge.ip(*ports) + hosts + pair.wait_for_path())
        return bridge

    def close(self) -> None:
        # Links first: a namespace would take its own along only later.
        script = [f"[ ! -e {host.port} ] || rdma link del {host.link}"
                  for host in self._hosts]
        script += [f"[ ! -e /run/netns/{name} ] || ip netns del {name}"
                   for name in self._namespaces]
        self._hosts, self._namespaces = [], []
        if script:
            self.guest.run("\n".join(script))

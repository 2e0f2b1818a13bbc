# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Pairs of hosts on other netdevs than a plain veth. They have no links."""

from dataclasses import dataclass
from typing import List, Optional

from .network import MTU, Host, Namespace, Network, Pair

NIC_SLOTS = ("0000:00:10.0", "0000:00:11.0")
NIC_MEGABITS = 25000

HUB = "hubport,hubid=0"


def two_nics(device: str, *backends: str) -> List[str]:
    """QEMU's options for two PCI NICs of one guest, joined to each other."""
    return [option for n, slot in enumerate(NIC_SLOTS) for option in (
        "-netdev", f"{backends[n] if backends else HUB},id=nic{n}",
        "-device", f"{device},netdev=nic{n},addr={slot[-4:]},romfile=")]


TWO_NICS = two_nics(f"virtio-net-pci,speed={NIC_MEGABITS},duplex=full")


def cabled(network: Network, *cables: str) -> Pair:
    """Hosts whose netdevs are yet to be made, and veths with no addresses."""
    client, server = pair = network.two_hosts()
    network.guest.run(
        client.ip(*(f"link add {name} up mtu {MTU} type veth peer name {name} "
                    f"mtu {MTU} netns {server.namespace}" for name in cables))
        + server.ip(*(f"link set {name} up" for name in cables))
        # Or a cable would answer for the netdev on it, and take its traffic.
        + "".join(f"{host.enter} sysctl -q net.ipv4.conf.all.arp_ignore=1\n"
                  for host in pair))
    return pair


def beside(network: Network, pair: Pair) -> Pair:
    """More hosts in the same namespaces, for the next subnet."""
    return Pair(*(network.add_host(host.namespace, host.subnet + 1,
                                   host.number) for host in pair))


def stack(pair: Pair, *commands: str) -> Pair:
    """Make both netdevs with "ip" commands, in which {0} is the host."""
    pair.client.guest.run("".join(
        host.ip(*(command.format(host) for command in commands),
                *host.bring_up()) for host in pair) + pair.wait_for_path())
    return pair


def vlan(pair: Pair, parent: str, vlan_id: int,
         link_netdev: Optional[str] = None) -> Pair:
    for host in pair:
        host.link_netdev = link_netdev
    return stack(
        pair, f"link add {{0.netdev}} link {parent} type vlan id {vlan_id}")


def bonded(network: Network) -> Pair:
    """Active-backup bonds over "main", which is in use, and "spare"."""
    return stack(
        cabled(network, "main", "spare"),
        f"link add {{0.netdev}} mtu {MTU} type bond mode active-backup "
        "miimon 20",
        *(f"link set {cable} {change}" for cable in ("main", "spare")
          for change in ("down", "master {0.netdev}")),
        "link set {0.netdev} type bond primary main")


def encrypted_overlay(network: Network) -> Pair:
    """VXLAN, carried by the WireGuard netdev "tunnel"."""
    pair = cabled(network, "cable")
    script: List[str] = ["umask 077; cd $(mktemp -d)",
                         "wg genkey > 1; wg genkey > 2"]
    for host, peer in (pair, pair.swapped()):
        script += [
            host.ip(f"address add 10.1.0.{host.number}/24 dev cable",
                    f"link add tunnel up mtu {MTU - 80} type wireguard",
                    f"address add 10.2.0.{host.number}/24 dev tunnel"),
            f"{host.enter} wg set tunnel listen-port 51820 "
            f"private-key {host.number} peer $(wg pubkey < {peer.number}) "
            f"endpoint 10.1.0.{peer.number}:51820 allowed-ips 10.2.0.0/24",
            host.ip(f"link add {host.netdev} type vxlan id 7 dstport 4789 "
                    f"remote 10.2.0.{peer.number} dev tunnel")]
    network.guest.run("\n".join(script))
    return stack(pair)


def routed(network: Network) -> Pair:
    """Hosts in two subnets, with a router between them."""
    router = Namespace(network.guest, network.add_namespace("router"))
    pair = Pair(network.add_host(network.add_namespace("client"), 1, 1),
                network.add_host(network.add_namespace("server"), 2, 2))
    script = (f"{router.enter} sysctl -q net.ipv4.ip_forward=1 "
              "net.ipv6.conf.all.forwarding=1\n")
    for host in pair:
        gateway = Host(network.guest, router.namespace, host.subnet, 99)
        script += gateway.ip(f"link add {gateway.netdev} type veth peer name "
                             f"{host.netdev} netns {host.namespace}")
        script += gateway.configure_netdev() + host.configure_netdev(*(
            f"route add default via {gateway.address(family)}"
            for family in (4, 6)))
    network.guest.run(script + pair.wait_for_path())
    return pair


def on_nics(network: Network, driver: str = "virtio_net") -> Pair:
    """Hosts on the NICs of a guest that was booted with two_nics()."""
    pair = network.two_hosts()
    script = f"modprobe {driver}\n"
    # Otherwise QEMU's vmxnet3 does not even pass a ping.
    flags = "promisc on" * (driver == "vmxnet3")
    for host, slot in zip(pair, NIC_SLOTS):
        script += f"""
            name=$(ls $(find /sys/bus/pci/devices/{slot}/ -name net))
            ip link set $name {flags} netns {host.namespace} name {host.netdev}
            {host.configure_netdev()}"""
    network.guest.run(script + pair.wait_for_path())
    return pair


@dataclass
class InVrf(Host):
    """A host that may have the addresses of another in its namespace."""

    addresses_of: Optional[Host] = None

    def address(self, family: int = 4) -> str:
        return Host.address(self.addresses_of or self, family)


def in_vrf(pair: Pair, addresses_of: Pair) -> Pair:
    """The same netdevs, each in a VRF of its own."""
    pair = Pair(*(InVrf(**vars(host), addresses_of=model)
                  for host, model in zip(pair, addresses_of)))
    pair.client.guest.run("".join(host.ip(
        f"address flush dev {host.netdev}",
        f"link add vrf{host.subnet} up type vrf table {host.subnet}",
        f"link set {host.netdev} master vrf{host.subnet}",
        *host.bring_up()) for host in pair))
    return pair


@dataclass
class Container(Host):
    """A host with a /sys of its own, for the exclusive namespace mode."""

    @property
    def enter(self) -> str:
        return f"ip netns exec {self.namespace}"

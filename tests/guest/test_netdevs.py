# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Links work on any Ethernet netdev, and follow it as it changes."""

import contextlib
import ipaddress
import re

import pytest

from lab import netdevs
from lab.guest import Guest
from lab.network import MTU, Network, Pair
from lab.programs import device_info, run_rping, run_verbs
from lab.waiting import wait_for_listener, wait_for_packets

pytestmark = pytest.mark.guests("7.3", "6.12", "debug")
newest_only = pytest.mark.guests("7.3")
stock_kernels = pytest.mark.guests("7.3", "6.12")

FRESH_BYTES = 2 * 120 * 1024  # that the group "fresh" sends to the server


def check_traffic(pair, through=None, families=(4, 6)):
    """Both families, with and without the CM, by the netdev that is meant."""
    through = through or pair.server.netdev
    before = pair.server.received_bytes(through)
    for family in families:
        run_verbs(pair, "fresh", family)
        run_rping(pair, family)
    assert (pair.server.received_bytes(through) - before
            >= len(families) * FRESH_BYTES)


def gids(host):
    """The addresses in the GID table, but for link-local ones."""
    lines = host.guest.run(f"""
        for index in {{0..15}}; do
            read -r gid < {host.port}/gids/$index; all+="$gid "
        done; echo $all""").split()
    addresses = map(ipaddress.IPv6Address, lines)
    return {str(address.ipv4_mapped or address) for address in addresses
            if int(address) and not address.is_link_local}


def own_addresses(host):
    return {host.address(family) for family in host.guest.families}


@contextlib.contextmanager
def one_connection(pair):
    """Runs rping without end. It exits at a wrong byte or a failed QP."""
    options = f"-a {pair.server.address()} -S 20000 -V"
    server = pair.server.start(f"rping -s {options}")
    wait_for_listener(pair.server, "rping")
    client = pair.client.start(f"rping -c {options}")

    def wait_for_progress():
        wait_for_packets(pair.server, 500, timeout=30)

    wait_for_progress()
    yield wait_for_progress
    assert not client.done() and not server.done(), (
        client.output + server.output)


class Events:
    """What ibv_asyncwatch is told about a link."""

    def __init__(self, host):
        self.job = host.guest.start(f"ibv_asyncwatch -d {host.link}")
        self.job.wait_for_output("async event FD")

    def wait_for(self, *names):
        """Wait until these have come in this order, since the start."""
        self.job.wait_for_output("(?s)" + ".*".join(names), 20)

    def of_port(self):
        return re.findall(r"PORT_[A-Z]+", self.job.output)


@newest_only
@pytest.mark.parametrize("commands", [
    pytest.param(["link add {0.netdev} link cable type macvlan"],
                 id="macvlan"),
    pytest.param(["link add {0.netdev} link cable type ipvlan mode l2"],
                 id="ipvlan"),
    pytest.param(["link add {0.netdev} type bridge mcast_snooping 0",
                  "link set cable master {0.netdev}"],
                 id="bridge"),
])
def test_stacked_netdev(network, commands):
    pair = netdevs.stack(netdevs.cabled(network, "cable"), *commands)
    check_traffic(pair.add_links())


@newest_only
def test_link_on_the_parent_of_a_vlan(network):
    pair = netdevs.vlan(netdevs.cabled(network, "cable"), "cable", 5, "cable")
    check_traffic(pair.add_links())


@pytest.mark.long_on("6.12")
def test_links_on_two_vlans_of_one_parent(network):
    first = netdevs.vlan(netdevs.cabled(network, "cable"), "cable", 5)
    first.add_links()
    second = netdevs.vlan(netdevs.beside(network, first), "cable", 6)
    second.add_links()
    for host in *first, *second:
        assert gids(host) == own_addresses(host)

    check_traffic(first, families=[4])
    assert second.counters()["rcvd_packets"] == 0
    for host in first:
        host.run(f"ip link del {host.netdev}")
        host.guest.run(f"while [ -e {host.port} ]; do sleep 0.1; done", 20)
    check_traffic(second, families=[6])


@pytest.mark.long_on("6.12")
def test_bond_fails_over_under_traffic(network):
    pair = netdevs.bonded(network).add_links()
    events = Events(pair.client)
    with one_connection(pair) as wait_for_progress:
        assert pair.server.received_bytes("spare") < 20000
        pair.client.run("ip link set main down")
        wait_for_progress()
        wait_for_progress()
        assert pair.server.received_bytes("spare") > 500000
    assert not events.of_port()
    run_verbs(pair, "fresh", 6)


@newest_only
def test_dummy(network):
    host = network.lone_host()
    host.add_link()
    network.guest.run(f"sroce link set {host.link} same-host off")
    check_traffic(Pair(host, host), through="lo")
    network.guest.run("dmesg --clear")
    assert device_info(host)["state"] == "PORT_ACTIVE"
    assert "speed" not in network.guest.run("dmesg")


@newest_only
@pytest.mark.needs_qemu
def test_vxlan_over_wireguard(network):
    check_traffic(netdevs.encrypted_overlay(network).add_links(), "tunnel")


@newest_only
def test_peers_behind_a_router(network):
    check_traffic(netdevs.routed(network).add_links())


@newest_only
def test_addresses_change(network):
    pair = network.veth_pair().add_links()
    host = pair.server
    events = Events(host)
    old = own_addresses(host)
    host.number = 7
    host.guest.run(host.ip(f"address flush dev {host.netdev} scope global",
                           *host.bring_up()) + host.wait_for_gids())
    assert gids(host) == own_addresses(host) != old
    events.wait_for(*["GID_CHANGE"] * 4)
    check_traffic(pair)
    assert not events.of_port()


@newest_only
def test_mtu_changes(network):
    pair = network.veth_pair().add_links()
    events = Events(pair.client)

    def set_mtu(mtu):
        for host in pair:
            host.run(f"ip link set {host.netdev} mtu {mtu}")
        info = device_info(pair.client)
        return info["state"], info["active_mtu"]

    assert set_mtu(1500) == ("PORT_ACTIVE", "1024")
    # The CM picks the path MTU by itself.
    check_traffic(pair, families=[6])
    assert set_mtu(1024) == ("PORT_ACTIVE", "512")
    run_rping(pair, 4)
    assert set_mtu(300)[0] == "PORT_DOWN"
    assert set_mtu(MTU) == ("PORT_ACTIVE", "4096")
    run_verbs(pair, "--mtu 4096 fresh")
    events.wait_for("PORT_ERR", "PORT_ACTIVE")
    assert events.of_port() == ["PORT_ERR", "PORT_ACTIVE"]


@stock_kernels
@pytest.mark.long_on("6.12")
def test_carrier_changes(network):
    bridge = network.bridged_pair()
    pair = bridge.pair.add_links()
    events = Events(pair.client)
    bridge.run("ip link set port1 down")
    events.wait_for("PORT_ERR")
    assert device_info(pair.client)["state"] == "PORT_DOWN"
    bridge.run("ip link set port1 up")
    events.wait_for("PORT_ACTIVE")
    assert device_info(pair.client)["state"] == "PORT_ACTIVE"
    assert events.of_port() == ["PORT_ERR", "PORT_ACTIVE"]

    # In one process, or on a busy machine the outage outlasts the retries.
    with one_connection(pair) as wait_for_progress:
        bridge.run(f"""bash -c '(
            echo link set port1 down
            until [[ $(<{pair.client.port}/state) = *DOWN ]]; do :; done
            echo link set port1 up) | ip -batch -'""")
        wait_for_progress()


@newest_only
@pytest.mark.long
def test_ipv6_disabled(flavour):
    with Guest(flavour, boot_options=["ipv6.disable=1"]) as guest:
        pair = Network(guest).veth_pair().add_links()
        guest.run("[ ! -e /proc/net/if_inet6 ]")
        check_traffic(pair, families=[4])
        guest.run("rmmod sroce")
        guest.check_console()


@pytest.fixture
def exclusive_mode(network):
    """The mode changes only once the kernel has freed all namespaces."""
    def set_mode(mode):
        network.guest.run(f"""
            modprobe sroce
            until rdma system set netns {mode}; do sleep 0.2; done""", 60)

    network.guest.drop_shared()
    set_mode("exclusive")
    yield
    network.guest.end_jobs()
    network.close()
    set_mode("shared")


@pytest.mark.long_on("6.12")
def test_container_sees_only_its_own_device(exclusive_mode, network):
    guest = network.guest
    pair = Pair(*(netdevs.Container(**vars(host))
                  for host in network.veth_pair()))
    for host in pair:
        host.run(f"rdma link add {host.link} type sroce netdev {host.netdev}")
        # Older cores start every device in the initial namespace.
        if not guest.kver.startswith("7."):
            guest.run(f"rdma dev set {host.link} netns {host.namespace}")

    for host in pair:
        assert re.findall(r"sroce\w+", host.run("ibv_devices")) == [host.link]
        host.run(f"bash <<'END'{host.wait_for_gids()}\nEND")
    assert not guest.run("rdma dev show")
    for family in 4, 6:
        run_rping(pair, family)
    host = pair.client
    host.run(f"sroce-verbs-test {host.link} {host.link} fresh")

    # The core would hand a device that outlives its namespace to the host.
    for host in pair:
        guest.run(f"ip netns del {host.namespace}")
    guest.run("until rdma system set netns shared; do sleep 0.2; done", 60)
    assert not guest.run("rdma dev show")


def check_what_nccl_reads(host, slot):
    guest = host.guest
    assert guest.run(f"realpath /sys/class/infiniband/{host.link}/device") == (
        guest.run(f"realpath /sys/bus/pci/devices/{slot}"))

    info = device_info(host)
    assert (info["state"], info["link_layer"]) == ("PORT_ACTIVE", "Ethernet")
    lanes = int(info["active_width"].removesuffix("X"))
    lane_gigabits = float(info["active_speed"].removesuffix(" Gbps"))
    assert lanes * lane_gigabits * 1000 == netdevs.NIC_MEGABITS
    # The modified EUI-64 of the NIC's address.
    guid = f"0000:00ff:fe00:01{host.number:02x}"
    assert info["node_guid"] == info["sys_image_guid"] == guid

    for family in 4, 6:
        kind = f"{host.port}/gid_attrs/types/{host.gid_index(family)}"
        assert guest.run(f"cat {kind}") == "RoCE v2\n"


@stock_kernels
@pytest.mark.long_on("7.3", "6.12")
@pytest.mark.needs_qemu
def test_pci_nic(flavour):
    with Guest(flavour, qemu_options=netdevs.TWO_NICS) as guest:
        network = Network(guest)
        pair = netdevs.on_nics(network).add_links()
        for host, slot in zip(pair, netdevs.NIC_SLOTS):
            check_what_nccl_reads(host, slot)
        check_traffic(pair)

        # A netdev that is stacked on a NIC is as near to a GPU as the NIC.
        for host in pair:
            guest.run(f"rdma link del {host.link}")
        host, _ = netdevs.vlan(netdevs.beside(network, pair),
                               pair.client.netdev, 5).add_links()
        slot = netdevs.NIC_SLOTS[0]
        check_what_nccl_reads(host, slot)

        guest.run(f"""
            echo 1 > /sys/bus/pci/devices/{slot}/remove
            while [ -e {host.port} ]; do sleep 0.1; done""", 20)
        guest.check_console()

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Links are added, or refused with a reason."""

import re

import pytest

from lab.network import BATCHING, MODULES
from lab.programs import run_verbs

# Debian 12 differs from the 6.12 guest in its programs, not in its kernel.
each_kernel = pytest.mark.guests("7.3", "6.12", "debug")


def refusal(host, name, netdev):
    """What the kernel logs as it refuses to add a link."""
    guest = host.guest
    guest.run(f"modprobe {MODULES[host.driver]}; dmesg --clear")
    result = host.start(f"rdma link add {name} type {host.driver} "
                        f"netdev {netdev}").wait(check=False)
    assert result.status, "the link was added"
    return guest.run(f"[ ! -e /sys/class/infiniband/{name} ]; dmesg")


@each_kernel
def test_name_that_rxe_would_claim_is_refused(network):
    host = network.lone_host()
    assert re.search("sroce.*rxe", refusal(host, "rxe9", host.netdev))
    host.add_link()


@each_kernel
def test_second_link_on_a_netdev_is_refused(pair):
    host = pair.client
    assert re.search("sroce.*already", refusal(host, "second", host.netdev))
    run_verbs(pair, "fresh.send")


@pytest.mark.guests("7.3", "6.12")
@pytest.mark.parametrize("kind", ["vlan id 5", "macvlan"],
                         ids=["vlan", "macvlan"])
@pytest.mark.long_on("6.12")
def test_links_on_stacked_netdevs_are_refused(network, kind):
    host = network.lone_host()
    host.run(f"ip link add upper link {host.netdev} type {kind}")
    host.add_link()
    assert (f"upper: its addresses already belong to the link on {host.netdev}"
            in refusal(host, "above", "upper"))

    host.run(f"rdma link del {host.link}")
    host.run(f"rdma link add {host.link} type sroce netdev upper")
    assert (f"{host.netdev}: would share addresses with the link on upper"
            in refusal(host, "below", host.netdev))


@pytest.mark.guests("7.3")
def test_small_mtu_is_refused(network):
    host = network.lone_host()
    host.run(f"ip link set {host.netdev} mtu 300")
    least = int(re.search(r"sroce.*MTU must be at least (\d+)",
                          refusal(host, "small", host.netdev))[1])
    host.run(f"ip link set {host.netdev} mtu {least - 1}")
    assert "MTU" in refusal(host, "small", host.netdev)
    host.run(f"ip link set {host.netdev} mtu {least}")
    host.run(f"rdma link add {host.link} type sroce netdev {host.netdev}")


@each_kernel
def test_loopback_is_refused(network):
    log = refusal(network.lone_host(), "local", "lo")
    assert re.search("sroce.*(loopback|Ethernet)", log)


@pytest.mark.guests("7.3", "6.12")  # the debug kernel has no tun
@pytest.mark.needs_qemu
def test_netdev_that_is_not_ethernet_is_refused(network):
    host = network.lone_host()
    network.guest.run("modprobe tun\n" + host.ip("tuntap add tun0 mode tun"))
    assert re.search("sroce.*Ethernet", refusal(host, "tunnel", "tun0"))


@each_kernel
def test_taken_port_is_refused(network):
    host = network.lone_host()
    host.run("ip link add squatter up type vxlan id 1 dstport 4791")
    assert re.search("sroce.*4791", refusal(host, "late", host.netdev))
    host.run("ip link del squatter")
    host.add_link()


@each_kernel
def test_bad_batching_value_is_refused(guest):
    assert guest.run(f"modprobe sroce; cat {BATCHING}") == "auto\n"
    result = guest.start(f"echo sometimes > {BATCHING}").wait(check=False)
    assert result.status and "Invalid argument" in result.output
    assert guest.run(f"cat {BATCHING}") == "auto\n"


@each_kernel
@pytest.mark.long_on("6.12")
def test_two_links_in_one_namespace(network):
    first = network.veth_pair().add_links()
    second = network.veth_pair(beside=first).add_links()
    run_verbs(first, "fresh.write")
    assert second.counters()["rcvd_packets"] == 0

    # The namespace's UDP port outlives the link that opened it, and no more.
    def delete_and_list_ports(pair):
        pair.server.run(f"rdma link del {pair.server.link}")
        return pair.server.run("ss -Hlun")

    assert ":4791" in delete_and_list_ports(first)
    run_verbs(second, "fresh.write")
    assert ":4791" not in delete_and_list_ports(second)

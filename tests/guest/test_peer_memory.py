# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Device memory can be registered, used and taken away.

The kinds of memory are those of tests/programs/verbs/kinds.h. After every
test the whole BAR must hold poison again: no byte was written where none may
be.
"""

import random
import re

import pytest

from lab.network import Network, Pair
from lab.peer import CHUNK, NIC, RADEON, TEST_DEVICE, PeerGuest
from lab.programs import perftest, perftest_row, run_verbs, start_verbs

pytestmark = [pytest.mark.guests("7.3", "6.12", "debug"),
              pytest.mark.needs_qemu, pytest.mark.long_on("6.12")]

ROUTES = ["dmabuf", "claimed", "mapped"]
TRANSFERS = ("peer.short_lengths peer.across_chunks peer.datagrams "
             "peer.inner_regions peer.mixed_list peer.atomics "
             "peer.copied_once")
REVOCATIONS = "revocation.on_client revocation.on_server"


class Machine:
    """A guest with the device, and two hosts in it."""

    def __init__(self, flavour, iommu):
        self.key = flavour, iommu
        self.guest = PeerGuest(flavour, iommu)
        self.guest.load_mock_gpu()
        self.pair = Network(self.guest).veth_pair().add_links()

    def run(self, kinds, cases, pair=None):
        run_verbs(pair or self.pair, f"--memory {kinds} {cases}")


@pytest.fixture(scope="module")
def running():
    """The one machine that is kept from test to test, if any."""
    machines = []
    yield machines
    for machine in machines:
        machine.guest.close()


@pytest.fixture
def machine(request, running, flavour):
    key = flavour, "iommu" in request.node.name
    if running and running[0].key != key:
        running.pop().guest.close()
    machine = running.pop() if running else Machine(*key)
    failures = request.session.testsfailed
    yield machine
    try:
        machine.guest.check_console()
        assert machine.guest.touched_chunks() == []
        if request.session.testsfailed == failures:
            running.append(machine)
    finally:
        if not running:
            machine.guest.close()


@pytest.fixture
def network(machine):
    network = Network(machine.guest)
    yield network
    network.close()


@pytest.mark.parametrize("kinds", [
    "ram,dmabuf", "claimed,ram", "mapped,static", *(
        pytest.param(kinds, marks=pytest.mark.long) for kinds in
        ("dmabuf,ram", "ram,claimed", "ram,mapped", "claimed,dmabuf"))])
def test_transfers(machine, kinds):
    machine.run(kinds, TRANSFERS)


@pytest.mark.long
@pytest.mark.guests("7.3")
@pytest.mark.parametrize("kind", ROUTES)
def test_ordinary_cases(machine, kind):
    machine.run(f"{kind},{kind}", "--mtu 1024 data protection uc ud atomics")


@pytest.mark.parametrize("kind", ["claimed", "mapped"])
def test_windows(machine, kind):
    """The RDMA core allows none on a dma-buf."""
    machine.run(f"ram,{kind}", "windows.rights_2 windows.zero_based "
                "revocation.behind_window")


@pytest.mark.guests("7.3", "debug")
def test_host_sees_the_bytes(machine):
    bar = machine.guest.bar
    job = start_verbs(machine.pair, "--memory claimed,dmabuf peer.watched")
    job.wait_for_output("ready")
    source, destination = (
        [slice(int(n) * CHUNK, (int(n) + 1) * CHUNK) for n in chunks.split()]
        for chunks in re.findall(r"^\w+:([ \d]+)$", job.output, re.M))
    data = [random.randbytes(CHUNK) for _ in source]
    for place, chunk in zip(source, data):
        bar[place] = chunk
    job.kill("CONT")
    job.wait_for_output("written")
    assert data and [bar[place] for place in destination] == data
    assert len(machine.guest.touched_chunks()) == 2 * len(data)
    job.kill("CONT")
    job.wait()


@pytest.mark.guests("7.3", "debug")
@pytest.mark.parametrize("kinds", [
    "dmabuf,claimed", pytest.param("mapped,mapped", marks=pytest.mark.long)])
def test_loss(machine, network, kinds):
    bridge = network.bridged_pair()
    for host in bridge.pair.add_links():
        host.segment_in_software()
    with bridge.faults("loss 5% duplicate 5% delay 3ms reorder 5%"):
        machine.run(kinds, "--ack-timeout 16 peer.across_chunks "
                    "peer.mixed_list data.mixed", bridge.pair)
    assert bridge.pair.counters()["retransmitted_packets"]


@pytest.mark.parametrize("kinds", [
    "dmabuf,claimed", *(pytest.param(kinds, marks=pytest.mark.long)
                        for kinds in ("mapped,ram", "ram,mapped"))])
def test_same_host(machine, kinds):
    host = machine.pair.client
    before = host.counters()
    machine.run(kinds, "peer.short_lengths peer.across_chunks "
                "peer.mixed_list peer.copied_once", Pair(host, host))
    counted = host.counters() - before
    assert counted["same_host_bytes"] > 1 << 20
    assert counted["sent_packets"] * 1024 < counted["same_host_bytes"] / 10


@pytest.mark.parametrize("kind, cases", [
    ("dmabuf", "libraries bad_dmabuf_ranges short_scatterlist isolated_gpu"),
    ("claimed", "short_scatterlist revoked_meanwhile"),
    ("mapped", ""),
], ids=ROUTES)
def test_registration(machine, kind, cases):
    machine.run(f"ram,{kind}", " ".join(
        f"probes.{case}" for case in
        f"past_the_end accounting reregistration {cases}".split()))


def test_mapping_changes(machine):
    machine.run("ram,mapped", "mappings")


@pytest.mark.parametrize("kind", ROUTES)
def test_revocation(machine, kind):
    machine.run(f"{kind},{kind}", REVOCATIONS)


@pytest.mark.long
@pytest.mark.parametrize("kind", ROUTES)
def test_revocation_on_one_host(machine, kind):
    host = machine.pair.client
    machine.run(f"{kind},{kind}", REVOCATIONS, Pair(host, host))


# Debian's 6.12 is built without CONFIG_DMABUF_MOVE_NOTIFY.
@pytest.mark.guests("7.3", "debug")
@pytest.mark.parametrize("hosts", [
    "two", pytest.param("one", marks=pytest.mark.long)])
def test_moves(machine, hosts):
    client, server = machine.pair
    before = client.counters()
    machine.run("dmabuf,dmabuf", "revocation.moved",
                Pair(client, server if hosts == "two" else client))
    assert (client.counters() - before)["page_faults"]


def test_client_unloaded(machine):
    machine.run("ram,claimed", "revocation.client_unloaded")


def test_older_client(machine):
    """It expects to be told to unmap from within its own invalidation."""
    reload = "rmmod sroce_mock_client; modprobe sroce_mock_client"
    machine.guest.run(f"{reload} legacy=1")
    machine.run("ram,claimed", "revocation.on_server")
    machine.guest.run(reload)


def test_nvidia_driver_with_no_client(machine):
    """So it is where the RDMA core keeps nvidia-peermem to itself."""
    guest = machine.guest
    version = "/sys/module/sroce_mock_nvidia/parameters/table_version"
    guest.run("rmmod sroce_mock_client")
    machine.run("ram,claimed", "probes.refused")
    # After a failure, the driver is not looked for again for a second.
    guest.run("modprobe sroce_mock_nvidia; sleep 1")
    guest.name_peer_device("")
    machine.run("ram,claimed", "peer.across_chunks peer.inner_regions "
                "probes.past_the_end probes.accounting "
                "probes.short_scatterlist")
    guest.run(f"echo {2 << 16} > {version}")
    machine.run("claimed,ram", "fresh.read")
    guest.run(f"echo {3 << 16} > {version}")
    machine.run("ram,claimed", "probes.refused")
    # A client that has no PCI device to map for does not stand in the way.
    guest.run(f"echo {2 << 16} > {version}; modprobe sroce_mock_client")
    machine.run("claimed,ram", "fresh.read")
    guest.name_peer_device(NIC)
    guest.run("rmmod sroce_mock_nvidia")


@pytest.mark.guests("7.3")
def test_streaming_loads_in_a_virtual_machine(machine):
    """They are safe on a GPU's memory alone, which no hypervisor traps."""
    guest, host = machine.guest, machine.pair.client
    before = machine.pair.counters()
    machine.run("dmabuf,ram", "fresh.write")
    counted = machine.pair.counters() - before
    assert counted["io_bytes_read"] and not counted["io_bytes_streamed"]

    bar = f"/sys/bus/pci/devices/{guest.find_device(RADEON)}/resource0_wc"
    for pair in machine.pair, Pair(host, host):
        before = pair.counters()
        perftest(pair, "ib_read_bw", f"-s 65536 -n 5 --mmap {bar}").run()
        counted = pair.counters() - before
        assert counted["io_bytes_streamed"] == counted["io_bytes_read"] > 0


def test_killed(machine):
    for kinds in ("dmabuf,claimed", "claimed,mapped", "mapped,dmabuf"):
        job = start_verbs(machine.pair,
                          f"--memory {kinds} revocation.until_killed")
        job.wait_for_output("ready")
        job.kill()
        job.wait(check=False)
    machine.guest.run("""
        until (($(</sys/module/sroce_mock_gpu/refcnt) == 1)) &&
              [ -z "$(rdma resource show mr)" ]; do sleep 0.1; done""")
    machine.guest.unload_mock_gpu()
    machine.guest.load_mock_gpu()


@pytest.mark.guests("7.3")
@pytest.mark.parametrize("program", [
    "ib_write_bw", pytest.param("ib_read_bw", marks=pytest.mark.long)])
def test_perftest_on_a_mapped_bar(machine, program):
    """The two ends map one range: uncached, once the mock has let go of it."""
    guest, pair = machine.guest, machine.pair
    before = pair.counters()
    guest.unload_mock_gpu()
    output = perftest(pair, program, "-s 65536 -n 20 --mmap "
                      + guest.bar_path.removesuffix("_wc")).run()
    assert perftest_row(output)[:2] == [65536, 20]
    assert (pair.counters() - before)["io_bytes_written"] == 65536 * 20
    assert guest.touched_chunks()
    guest.poison()
    guest.load_mock_gpu()


def need_exporters_of_ram(machine):
    if machine.guest.flavour == "6.1":
        pytest.skip("Debian's Linux 6.1 has no udmabuf and no dma-buf heaps")


def test_exporters_of_ram(machine):
    need_exporters_of_ram(machine)
    machine.guest.name_peer_device("")
    machine.run("udmabuf,heap", "peer.across_chunks peer.inner_regions "
                "peer.atomics peer.copied_once probes.accounting")
    machine.guest.name_peer_device(NIC)


def test_which_pci_device(machine, network):
    machine.guest.name_peer_device("")
    for kind in ("dmabuf", "claimed"):
        machine.run(f"ram,{kind}", "probes.refused")
    machine.run("ram,mapped", "fresh.send")
    host = machine.guest.host_on_nic(network)
    host.add_link()
    machine.run("dmabuf,claimed", "peer.across_chunks", Pair(host, host))
    machine.guest.name_peer_device(NIC)


@pytest.mark.long_on("7.3")
@pytest.mark.guests("7.3", "6.12")
@pytest.mark.parametrize("kinds", [
    "dmabuf,claimed", *(pytest.param(kinds, marks=pytest.mark.long)
                        for kinds in ("udmabuf,static", "mapped,heap"))])
def test_behind_iommu(machine, kinds):
    if kinds != "dmabuf,claimed":
        need_exporters_of_ram(machine)
    assert machine.guest.run(
        f"cat /sys/bus/pci/devices/{NIC}/iommu_group/type").startswith("DMA")
    before = machine.pair.counters()
    machine.run(kinds, TRANSFERS)
    # This machine shows no hypervisor, so every BAR is safe to stream from.
    counted = machine.pair.counters() - before
    assert counted["io_bytes_streamed"] == counted["io_bytes_read"] > 0


@pytest.mark.long
@pytest.mark.guests("7.3")
@pytest.mark.parametrize("path", ["host_bridge", "switch"])
def test_vfio_behind_iommu(machine, path):
    """Within a switch, the exporter gives bus addresses instead of IOVAs."""
    guest = machine.guest
    device = f"/sys/bus/pci/devices/{guest.gpu}"
    guest.unload_mock_gpu()
    guest.run(f"""
        modprobe vfio_iommu_type1 allow_unsafe_interrupts=1
        modprobe vfio_pci
        echo vfio-pci > {device}/driver_override
        echo {guest.gpu} > /sys/bus/pci/drivers_probe""")
    if path == "switch":
        guest.name_peer_device(guest.find_device(TEST_DEVICE))
    machine.run("ram,vfio", f"{TRANSFERS} revocation.vfio_switched_off "
                "revocation.vfio_was_reset")
    guest.name_peer_device(NIC)
    guest.run(f"""
        echo {guest.gpu} > {device}/driver/unbind
        echo > {device}/driver_override""")
    guest.load_mock_gpu()

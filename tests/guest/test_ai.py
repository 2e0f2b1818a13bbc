# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""NCCL's own transport and PyTorch's collectives run on sroce, with no GPU."""

import functools
import re

import pytest

from lab.flavours import GUEST_ROOTS
from lab.layers import NCCL, NCCL_RELEASES
from lab.mpi import OVER_UCX, mpirun
from lab.network import Network, Pair
from lab.peer import PeerGuest
from lab.shell import run

pytestmark = [pytest.mark.guests("ai"), pytest.mark.long]
each_release = pytest.mark.parametrize("release", NCCL_RELEASES)

ROUNDS = 30
DMABUF_MEMORY = 4


@pytest.fixture(scope="module")
def machine():
    with PeerGuest("ai") as guest:
        guest.run("modprobe -a sroce_mock_gpu sroce_mock_nvidia")
        yield guest


@pytest.fixture
def network(machine, flavour):
    network = Network(machine)
    yield network
    network.close()
    machine.check_console()
    assert machine.touched_chunks() == []


@functools.cache
def library_and_table(release):
    library = f"{NCCL}/{release}/lib/libnccl.so.2"
    offset, = re.findall(r"^(\w+) d ncclNetIb$",
                         run("nm", f"{GUEST_ROOTS}/ai{library}"), re.M)
    return f"{library} {offset}"


def run_nccl(pair, release, kinds="host host", setup=""):
    """Returns its output, and the bytes that it says it has compared."""
    client, server = pair
    output = client.guest.run(f"""
        export NCCL_DEBUG=WARN NCCL_SOCKET_IFNAME=lo
        {setup}
        {client.enter} sroce-nccl-test {library_and_table(release)} \
            {client.link} {server.link} {kinds} {ROUNDS}""", timeout=600)
    print(output)
    assert "NCCL WARN" not in output
    moved, flushes = map(int, re.search(
        r"(\d+) bytes and (\d+) flushes were right", output).groups())
    assert moved > 1 << 20 and flushes >= ROUNDS
    return output, moved


@each_release
@pytest.mark.parametrize("kinds, qps", [
    ("host host", 1), ("host host", 4), ("host dmabuf", 1),
    ("dmabuf dmabuf", 4), ("address address", 2)])
def test_nccl(network, release, kinds, qps):
    pair = network.veth_pair().add_links()
    _, moved = run_nccl(pair, release, kinds,
                        f"export NCCL_IB_QPS_PER_CONNECTION={qps}")
    counted = pair.server.counters()
    assert counted["rcvd_packets"] > moved // 4096
    assert counted["io_bytes_written"] == (0 if "host host" in kinds
                                           else moved)


@each_release
@pytest.mark.parametrize("kinds", ["host host", "host dmabuf"])
def test_nccl_with_loss(network, release, kinds):
    bridge = network.bridged_pair()
    for host in bridge.pair.add_links():
        host.segment_in_software()
    with bridge.faults("loss 3% delay 1ms reorder 3%"):
        run_nccl(bridge.pair, release, kinds,
                 "export NCCL_IB_QPS_PER_CONNECTION=4")
    assert bridge.pair.client.counters()["retransmitted_packets"]


@each_release
def test_nccl_takes_the_printed_settings(network, release):
    """They hide the other namespace's link."""
    host = network.veth_pair().add_links().client
    output, moved = run_nccl(Pair(host, host), release,
                             setup=f'eval "$({host.enter} sroce env nccl)"')
    (name, megabits, types), = set(re.findall(
        r"device (\S+) port 1, (\d+) Mb/s, memory types (\d+)", output))
    assert (name, megabits) == (host.link, "10000")
    assert int(types) & DMABUF_MEMORY
    assert host.counters()["same_host_bytes"] >= moved


@each_release
def test_nccl_beside_a_link_with_no_nic(machine, network, release):
    """Before 2.30, it crashed if such a link came before one on a PCI NIC."""
    first = network.lone_host()
    first.add_link()
    on_nic = machine.host_on_nic(network)
    on_nic.add_link()
    network.lone_host(beside=first).add_link()
    output, _ = run_nccl(Pair(on_nic, on_nic), release)
    assert "at /sys/devices/pci" in output and "no path" not in output
    on_nic.run(f"ip link set {on_nic.netdev} netns 1")


def test_pytorch(network):
    pair = network.veth_pair().add_links()
    output = pair.client.guest.run(mpirun(pair, OVER_UCX, "torch_ddp.py"),
                                   timeout=1800)
    # The vector of the allreduce, and the gradients of three steps.
    payload = (8 << 19) + 3 * 2 * 4 * 256 * 256
    for rank, host in enumerate(pair):
        assert f"rank {rank} of 2: all sums and weights are right" in output
        assert host.counters()["rcvd_packets"] >= payload // 4096

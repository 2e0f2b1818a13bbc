# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The kernel's consumers of verbs get what they expect.

test_storage.py has the main tests of NVMe and NFS.
"""

import contextlib
import json

import pytest

from lab.guest import Guest
from lab.network import Network
from lab.srp import SRP_BACKING, srp_disk
from lab.storage import NVME_BACKING, initial_pair, nvme_target

newest = pytest.mark.guests("7.3")

MIB = 1 << 20
DISK_SIZE = 2 * MIB
# RDS posts a chain with a request for each 4 KiB of a message, and for each 8
# pages of a transfer. Its largest region has 256 pages, two of them partial.
RDS_SIZES = [1, 4095, 4096, 4097, 8192, 12289, 100_000, MIB - 8192]


@contextlib.contextmanager
def pair_in_own_guest(flavour, *boot_options):
    """In the initial namespace, the only one where RDS and NVMe work."""
    with Guest(flavour, boot_options=boot_options) as guest:
        with initial_pair(Network(guest)) as pair:
            yield pair.add_links()
        guest.check_console()


@pytest.mark.guests("7.3", "6.12", "debug")
@pytest.mark.quick_on_debug
@pytest.mark.parametrize("same_host", ["on", "off"])
@pytest.mark.on_every_guest
def test_kernel_verbs(network, same_host):
    """The cases of tests/programs/kverbs. The console says which failed."""
    host = network.lone_host()
    host.add_link()
    host.run(f"sroce link set {host.link} same-host {same_host}")
    network.guest.run(f"""
        modprobe sroce_kverbs link={host.link} gid_index={host.gid_index(4)}
        rmmod sroce_kverbs""")


def run_rds(client, server):
    client.guest.run(f"""
        modprobe rds_rdma
        sroce-rds-test {client.address()} {server.address()} \
            {" ".join(map(str, RDS_SIZES))}""")


@newest
@pytest.mark.needs_qemu
def test_rds(flavour):
    """It needs its own guest: unloading rds_rdma is unsafe on any device."""
    with pair_in_own_guest(flavour) as pair:
        run_rds(*pair)
        # Each host is sent every size twice: as a message, and by RDMA.
        for host in pair:
            assert host.received_bytes(host.netdev) >= 2 * sum(RDS_SIZES)

        run_rds(pair.client, pair.client)
        assert pair.client.counters()["same_host_bytes"] >= 3 * sum(RDS_SIZES)


def check_disk(pair, disk, backing):
    """Writes of 4 KiB travel inside the command, and others use fast MRs."""
    pair.client.guest.run(f"""
        cd $(mktemp -d)
        head -c {DISK_SIZE} /dev/urandom > data
        dd if=data of={disk} oflag=direct bs=4k count=128
        dd if=data of={disk} oflag=direct bs=512k skip=1 seek=1
        cmp data {backing}
        dd if={disk} iflag=direct bs=1M | cmp data -
        rm -r $PWD""")
    for host in pair:
        assert host.received_bytes(host.netdev) >= DISK_SIZE


@newest
@pytest.mark.needs_qemu
def test_srp(network):
    with initial_pair(network) as pair, srp_disk(
            pair.add_links(), DISK_SIZE) as disk:
        check_disk(pair, disk, SRP_BACKING)


@newest
@pytest.mark.long
@pytest.mark.needs_qemu
def test_nvme_target_with_srq_and_mrs(flavour):
    """With force_mr, the target registers and invalidates for each command."""
    with pair_in_own_guest(
            flavour, "ib_core.force_mr=1", "nvmet_rdma.use_srq=1"
    ) as pair, nvme_target(pair.server, DISK_SIZE, pair.client) as nvme:
        check_disk(pair, nvme.connect(), NVME_BACKING)
        used, = json.loads(pair.server.run(
            f"rdma -j resource show {pair.server.link}"))
        assert used["srq"] and used["mr"] >= 128


@newest
@pytest.mark.needs_qemu
def test_mad_response_finds_its_request(guest, pair):
    """The MAD layer asks the request's address handle where it was sent."""
    def port_of(host):
        umad = guest.run(f"cd /sys/class/infiniband_mad; "
                         f"grep -lx {host.link} umad*/ibdev").split("/")[0]
        return f"/dev/infiniband/{umad} {host.gid_index(6)} {host.address(6)}"

    guest.run("modprobe ib_umad")
    guest.run(f"sroce-mad-test {' '.join(map(port_of, pair))}")
    guest.run("modprobe -r ib_umad")

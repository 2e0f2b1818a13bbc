# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The kernel's consumers of verbs get what they expect.

test_storage.py has the main tests of NVMe and NFS.
"""

import contextlib
import errno
import json

import pytest

from lab.guest import Guest
from lab.network import Network
from lab.removals import remove_in_time
from lab.rnbd import rnbd_disk
from lab.scsi import iser_disk, srp_disk
from lab.smb import smb_file
from lab.storage import (NVME_BACKING, Served, fio_report, initial_pair,
                         nvme_target)
from lab.waiting import wait_for_packets

newest = pytest.mark.guests("7.3")
on_debug_kernel = pytest.mark.guests("consumers")
either_link = pytest.mark.parametrize("side", ["client", "server"])

MIB = 1 << 20
DISK_SIZE = 2 * MIB
LOAD_THREADS = 8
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


@contextlib.contextmanager
def carrying(pair, size):
    """Each host's link must receive so many bytes, whatever TCP may carry."""
    before = [host.counters() for host in pair]
    yield
    for host, earlier in zip(pair, before):
        assert (host.counters() - earlier)["rcvd_packets"] >= size // 4096


def rds_exchange(client, server):
    return (f"modprobe rds_rdma; sroce-rds-test {client.address()} "
            f"{server.address()} {' '.join(map(str, RDS_SIZES))}")


def check_rds(pair):
    # Each host is sent every size twice: as a message, and by RDMA.
    with carrying(pair, 2 * sum(RDS_SIZES)):
        pair.client.guest.run(rds_exchange(*pair))


@newest
@pytest.mark.needs_qemu
def test_rds(flavour):
    """It needs its own guest: unloading rds_rdma is unsafe on any device."""
    with pair_in_own_guest(flavour) as pair:
        check_rds(pair)
        pair.client.guest.run(rds_exchange(pair.client, pair.client))
        assert pair.client.counters()["same_host_bytes"] >= 3 * sum(RDS_SIZES)


def check_disk(pair, disk):
    """Writes of 4 KiB travel inside the command, and others use fast MRs."""
    with carrying(pair, DISK_SIZE):
        pair.client.guest.run(f"""
            cd $(mktemp -d)
            head -c {DISK_SIZE} /dev/urandom > data
            write="dd if=data of={disk.path} oflag=direct conv=notrunc"
            $write bs=4k count=128
            $write bs=512k skip=1 seek=1
            cmp data {disk.backing}
            dd if={disk.path} iflag=direct bs=1M | cmp data -
            rm -r $PWD""")


@newest
@pytest.mark.needs_qemu
def test_srp(network):
    with initial_pair(network) as pair, srp_disk(
            pair.add_links(), DISK_SIZE) as disk:
        check_disk(pair, disk)


def verified_load(disk):
    """A removed disk has no size, so reads from it return no bytes. fio's
    asynchronous engines would miss that, and verify their stale buffers."""
    part = DISK_SIZE // LOAD_THREADS
    return f"""
        fio --name load --filename {disk.path} --direct 1 --ioengine psync \
            --thread --numjobs {LOAD_THREADS} --group_reporting \
            --size {part} --offset_increment {part} --rw randwrite \
            --bssplit 4k/50:16k/30:128k/20 --loops 1000000 \
            --verify crc32c --verify_fatal 1 --verify_state_save 0 \
            --output-format json"""


def remove_link_under(load, host):
    wait_for_packets(host, 1000)
    assert not load.done(), load.output
    remove_in_time("link", host)


@on_debug_kernel
@either_link
@pytest.mark.long
@pytest.mark.parametrize("attach", [srp_disk, iser_disk, rnbd_disk, smb_file])
def test_storage_loses_link(flavour, attach, side):
    """Requests then fail, but none returns wrong data."""
    with pair_in_own_guest(flavour) as pair:
        host = getattr(pair, side)
        with attach(pair, DISK_SIZE) as disk:
            check_disk(pair, disk)
            fio = host.guest.start(verified_load(disk))
            remove_link_under(fio, host)
            output = fio.wait(check=False).output
            assert fio_report(output)["error"], output
            # The report has only one thread's error, but each logs its own.
            assert f"err={errno.EILSEQ}/" not in output, output

        host.add_link()
        with attach(pair, DISK_SIZE) as disk:
            check_disk(pair, disk)
        host.guest.run("rmmod sroce")


@contextlib.contextmanager
def recovering(flavour, side, check):
    """The body removes that side's link. check() passes before it, and again
    once the link is back."""
    with pair_in_own_guest(flavour) as pair:
        host = getattr(pair, side)
        check(pair)
        yield pair, host
        host.add_link()
        check(pair)
        host.guest.run("rmmod sroce")


@on_debug_kernel
@either_link
@pytest.mark.long
def test_rds_loses_link(flavour, side):
    """RDS reports no error: it waits for the link to return."""
    with recovering(flavour, side, check_rds) as (pair, host):
        load = host.guest.start(f"while :; do {rds_exchange(*pair)}; done")
        remove_link_under(load, host)
        load.kill()
        assert "differ" not in load.wait(check=False).output


def smc_echo(pair, size):
    return (f"modprobe smc; sroce-smc-test {pair.client.address()} "
            f"{pair.server.address()} {size}")


def check_smc(pair):
    with carrying(pair, DISK_SIZE):
        pair.client.guest.run(smc_echo(pair, DISK_SIZE))


@on_debug_kernel
@either_link
@pytest.mark.long
def test_smc_loses_link(flavour, side):
    with recovering(flavour, side, check_smc) as (pair, host):
        load = host.guest.start(smc_echo(pair, 1 << 50))
        remove_link_under(load, host)
        assert "connection lost" in load.wait(check=False).output
        assert "differ" not in load.output


@newest
@pytest.mark.long
@pytest.mark.needs_qemu
def test_nvme_target_with_srq_and_mrs(flavour):
    """With force_mr, the target registers and invalidates for each command."""
    with pair_in_own_guest(
            flavour, "ib_core.force_mr=1", "nvmet_rdma.use_srq=1"
    ) as pair, nvme_target(pair.server, DISK_SIZE, pair.client) as nvme:
        check_disk(pair, Served(nvme.connect(), NVME_BACKING))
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

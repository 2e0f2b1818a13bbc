# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""libsroce-dio and sroce-dio on files, against the kernel's NFS server.

Bytes are checked in the exported folder, on the server's side.
"""

import json
import random

import pytest

from lab.dio import expect_errors, gpu_dmabuf, mapped_bar
from lab.network import Network
from lab.peer import POISON, PeerGuest
from lab.storage import NFS_EXPORT, NFS_MOUNT, nfs_server

MIB = 1 << 20
SIZE = 6 * MIB
FILE, BACKING = f"{NFS_MOUNT}/file", f"{NFS_EXPORT}/file"
DATA_CASES = "file_ranges file_ends file_cache"
RDMA = "proto=rdma,port=20049"

pytestmark = pytest.mark.guests("7.3")
needs_qemu = pytest.mark.needs_qemu
long = pytest.mark.long


@pytest.fixture
def nfs(network):
    with nfs_server(network.veth_pair().add_links()) as nfs:
        yield nfs


def run_cases(host, arguments, path=FILE, backing=BACKING):
    host.guest.run(f"truncate -s {SIZE} {backing}")
    host.start(f"sroce-dio-test -f {path} -b {backing} {arguments}").wait(600)


def full_disk(folder):
    return (f"-s 'mount -o remount,size={SIZE + MIB + 8192} {folder}' "
            f"-e 'mount -o remount,size=50% {folder}' full_disk")


def restart(nfs):
    return f"-s '{nfs.stop}' -e '{nfs.start}'"


def clients(guest):
    return guest.run("ls /proc/fs/nfsd/clients").split()


@needs_qemu
def test_library_on_nfs(guest, nfs):
    with nfs.mount("4.2"):
        guest.run(f"touch {FILE}")
        kernels = clients(guest)
        run_cases(nfs.client, f"-Q 3 {DATA_CASES} file_arguments threads")
        assert clients(guest) == kernels
        run_cases(nfs.client, "mapped_file both_ways")
        run_cases(nfs.client, f"{full_disk(NFS_EXPORT)} permissions unpinned")
    with nfs.mount("3", f"{RDMA},rsize=65536,wsize=32768"):
        run_cases(nfs.client, f"{DATA_CASES} stale_handle mapped_file")


@long
@needs_qemu
@pytest.mark.guests("7.3", "6.12", "6.1")
@pytest.mark.parametrize("version", ["3", "4.1", "4.2"])
def test_each_version(nfs, version):
    """After each restart, version 4 has to sit out the grace period."""
    with nfs.mount(version):
        run_cases(nfs.client, f"{DATA_CASES} threads "
                              f"{full_disk(NFS_EXPORT)} permissions")
        run_cases(nfs.client, f"{restart(nfs)} threads_and_restarts")


@long
@needs_qemu
@pytest.mark.parametrize("how", ["refusing", "silent"])
def test_dead_server(nfs, how):
    netem = f"{nfs.server.enter} tc qdisc %s dev {nfs.server.netdev} root"
    commands = restart(nfs) if how == "refusing" else (
        f"-s '{netem % 'add'} netem loss 100%' -e '{netem % 'del'}'")
    with nfs.mount("3"):
        run_cases(nfs.client, f"-t 5000 {commands} dead_server")


@long
@needs_qemu
def test_expired_session(guest, nfs):
    """The server forgets our clients, as it does when their leases run out."""
    expire = "grep -l sroce-dio /proc/fs/nfsd/clients/*/info"
    with nfs.mount():
        run_cases(nfs.client, f"""-e : -s "for info in \\$({expire}); do
            echo expire > \\${{info%info}}ctl; found=1; done; [ \\$found ]" \
            threads_and_restarts""")


@long
@needs_qemu
def test_with_loss(nfs):
    ends = nfs.client, nfs.server
    with nfs.mount():
        for end in ends:
            end.segment_in_software()
            end.run(f"tc qdisc add dev {end.netdev} root netem loss 2%")
        run_cases(nfs.client, f"-m udmabuf {DATA_CASES} threads")
    for end in ends:
        assert end.counters()["retransmitted_packets"] > 0


@long
@needs_qemu
def test_killed_client(guest, nfs):
    """What it wrote is right, and the server carries on."""
    size = 48 * MIB
    data = random.Random(1).randbytes(size)
    (guest.io / "in").write_bytes(data)
    write = f"sroce-dio write {FILE} /io/in"
    with nfs.mount():
        writer = nfs.client.start(write)
        guest.run(f"until [ -s {BACKING} ]; do :; done; pkill -9 -x sroce-dio")
        assert writer.wait(check=False).status
        guest.run(f"cp {BACKING} /io/out")
        written = (guest.io / "out").read_bytes()
        assert 0 < len(written) < size
        for at in range(0, len(written), 4096):
            page = written[at:at + 4096]
            assert page == data[at:at + len(page)] or not any(page)
        nfs.client.run(f"{write} && cmp /io/in {BACKING}")


def test_faulty_servers(pair):
    pair.client.run(f"sroce-dio-nfs-replies {pair.client.address()}")


@needs_qemu
def test_library_on_other_files(guest, pair):
    """The CPU cannot reach either buffer, so the device copies."""
    folder = "/run/local"
    guest.run(f"mkdir -p {folder}; mount -t tmpfs tmpfs {folder}")
    try:
        for arguments in (f"{DATA_CASES} file_arguments threads",
                          f"-m udmabuf file_ranges {full_disk(folder)}"):
            run_cases(pair.client, f"-S {arguments}", *[f"{folder}/file"] * 2)
    finally:
        guest.run(f"umount {folder}")


@long
@needs_qemu
def test_unaligned_o_direct(guest):
    """Unlike tmpfs, a disk refuses such ranges. The host has no RDMA link."""
    data = random.Random(2).randbytes(2 * MIB + 77)
    (guest.io / "in").write_bytes(data)
    guest.run("modprobe loop; truncate -s 4M /tmp/disk\n"
              "losetup /dev/loop7 /tmp/disk")
    try:
        assert "it is a block device" in guest.run(f"""
            sroce-dio write /dev/loop7 /io/in --offset 3
            sroce-dio read /dev/loop7 /io/out --offset 3 --length {len(data)}
            cmp -i 0:3 -n {len(data)} /io/in /tmp/disk""")
        assert (guest.io / "out").read_bytes() == data
    finally:
        guest.run("losetup -d /dev/loop7; rm /tmp/disk")


@needs_qemu
def test_command(guest, nfs):
    size = MIB + 1001
    data = random.Random(3).randbytes(size)
    (guest.io / "in").write_bytes(data)

    def report(arguments):
        return json.loads(nfs.client.run(f"sroce-dio --json {arguments}"))

    def counts(result):
        return result["way"], result["staged_bytes"], result["copied_bytes"]

    with nfs.mount():
        assert counts(report(f"write {FILE} /io/in --offset 5")) == (
            "direct", 0, size)
        guest.run(f"cmp -i 0:5 /io/in {BACKING}")
        assert counts(report(f"read {FILE} /io/out --offset 5 --staged")) == (
            "staged", size, 2 * size)
        assert (guest.io / "out").read_bytes() == data
        assert "path is direct" in nfs.client.run(f"sroce-dio info {FILE}")
        # The server is out of this namespace's reach.
        assert "no RDMA link leads" in guest.run(f"sroce-dio info {FILE}")
    with nfs.mount(options="proto=tcp"):
        same = report(f"verify {FILE} /io/in --offset 5")
        assert counts(same) == ("staged", size, size)
        assert same["why_staged"] == "its mount does not use RDMA"
    with nfs.mount("4.0"):
        assert report(f"info {FILE}")["why_staged"].endswith("of NFS 4.0")


def test_command_errors(guest):
    guest.run("echo precious > /tmp/kept; mkfifo /tmp/fifo")
    expect_errors(
        guest,
        ("sroce-dio info /tmp/none", 1, "No such file"),
        ("sroce-dio info /tmp", 1, "neither a regular file"),
        ("sroce-dio info /tmp/fifo", 1, "neither a regular file"),
        ("sroce-dio info /tmp/kept --port 1", 2, "a file takes no --port"),
        ("sroce-dio read /tmp/kept /tmp/../tmp/kept", 1, "the same file"),
        ("sroce-dio read /tmp/kept /tmp/none --length 10", 1, "of the file"),
        ("sroce-dio bench /tmp/none --overwrite", 1, "No such file"))
    guest.run("grep -q precious /tmp/kept; rm /tmp/kept /tmp/fifo")


def check_bar(memory, path, way):
    """This side of the BAR sees the file's bytes, and the reverse."""
    guest, skip, size = memory.guest, 65539, MIB + 5001
    place = f"--memory-offset {skip} --offset 7 --length {size}"
    data = random.Random(way).randbytes(7 + size)
    (guest.io / "in").write_bytes(data)
    guest.run(f"cat /io/in > {BACKING}")
    memory.store(0, POISON * memory.size)
    before = memory.host.counters()
    assert memory.run(f"sroce-dio read {path} {place}")["way"] == way
    assert memory.load() == (POISON * skip + data[7:]).ljust(memory.size,
                                                             POISON)
    if way == "direct":
        counted = memory.host.counters() - before
        assert counted["io_bytes_written"] == size
        assert counted["same_host_bytes"] == 0

    memory.store(skip, data[:size])
    assert memory.run(f"sroce-dio write {path} {place}")["way"] == way
    guest.run(f"cat {BACKING} > /io/out")
    assert (guest.io / "out").read_bytes() == data[:7] + data[:size]


@long
@needs_qemu
def test_bar(flavour):
    with PeerGuest(flavour) as guest:
        guest.load_mock_gpu()
        pair = Network(guest).veth_pair().add_links()
        with nfs_server(pair) as nfs, nfs.mount():
            for route in mapped_bar, gpu_dmabuf:
                with route(guest, pair.client) as memory:
                    check_bar(memory, FILE, "direct")
                    check_bar(memory, BACKING, "staged")
        guest.unload_mock_gpu()
        guest.check_console()

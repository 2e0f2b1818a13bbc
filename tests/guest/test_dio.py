# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""libsroce-dio and sroce-dio, against the kernel's NVMe over Fabrics target.

Bytes are checked in the target's backing file, which they do not reach through
the code under test.
"""

import json
import random
import re

import pytest

from lab.dio import (dio, expect_errors, gpu_dmabuf, initial_server,
                     mapped_bar)
from lab.network import Network
from lab.peer import POISON, PeerGuest
from lab.storage import (NQN, NVME_BACKING, NVME_PORT, NVME_SUBSYSTEM,
                         initial_host, nvme_target)

MIB = 1 << 20
SIZE = 8 * MIB
DATA_CASES = "alignments batches copies"

on_7_3 = pytest.mark.guests("7.3")
long = pytest.mark.long


@pytest.fixture
def host(network):
    with initial_host(network) as host:
        yield host


@pytest.fixture
def target(host):
    """The host, once it serves NVME_BACKING."""
    with nvme_target(host, SIZE):
        yield host


def cases(target, arguments):
    return (f"sroce-dio-test -a {target.address()} -q {NQN} "
            f"-b {NVME_BACKING} {arguments}")


def reports(guest, *commands):
    output = guest.run("\n".join(f"{command} --json" for command in commands))
    return [json.loads(line) for line in output.splitlines()]


def noise(guest, name, size):
    data = random.Random(name).randbytes(size)
    (guest.io / name).write_bytes(data)
    return data


def check_library(guest, target):
    guest.run(cases(target, f"-Q 3 {DATA_CASES} arguments threads"),
              timeout=300)
    if guest.kver.startswith("6.1."):
        pytest.skip("Debian's Linux 6.1 has no udmabuf; the rest passed")
    guest.run(cases(target, f"-m udmabuf {DATA_CASES}"), timeout=300)


@on_7_3
@pytest.mark.needs_qemu
def test_library(guest, target):
    check_library(guest, target)


@long
@pytest.mark.guests("6.12", "debian12", "debug")
@pytest.mark.needs_qemu
def test_library_elsewhere(guest, host):
    """Debian 12's root lacks the tools that nvme_target() needs."""
    guest.run(f"truncate -s {SIZE} {NVME_BACKING}\n"
              + dio(host, "serve", NVME_BACKING))
    try:
        check_library(guest, host)
    finally:
        guest.run(f"sroce-dio unserve --nqn {NQN}; rm {NVME_BACKING}")


@long
@pytest.mark.guests("6.12")
@pytest.mark.parametrize("depth", [1, 128])
@pytest.mark.needs_qemu
def test_queue_depths(guest, target, depth):
    guest.run(cases(target, f"-d {depth} -Q {min(depth, 16)} {DATA_CASES} "
                            "threads"), timeout=300)


@on_7_3
@pytest.mark.needs_qemu
def test_failures(guest, target):
    enable = f"{NVME_SUBSYSTEM}/namespaces/1/enable"
    guest.run(cases(target, f"-s 'echo 0 > {enable}' -e 'echo 1 > {enable}' "
                            "lost_namespace"))
    guest.run(cases(target, f"""-Q 2 -s 'rm {NVME_PORT}/subsystems/{NQN}' \
        -e 'ln -s {NVME_SUBSYSTEM} {NVME_PORT}/subsystems/' \
        lost_target idle_handle threads_and_restarts"""))


@on_7_3
@pytest.mark.needs_qemu
def test_failed_commands(guest, host):
    """The drive's file is cut in half, and its file system is filled."""
    folder = "/run/small"
    drive, filler = f"{folder}/drive", f"{folder}/filler"
    guest.run(f"""
        mkdir -p {folder}; mount -t tmpfs -o size={SIZE} tmpfs {folder}
        truncate -s {SIZE} {drive}
        {dio(host, "serve", drive)}""")
    try:
        guest.run(cases(host, f"""-b {drive} \
            -s 'truncate -s 4M {drive}; fallocate -l 4M {filler}' \
            -e 'rm {filler}; truncate -s {SIZE} {drive}' failed_commands"""))
    finally:
        guest.run(f"sroce-dio unserve --nqn {NQN}; umount {folder}")


@on_7_3
@pytest.mark.needs_qemu
def test_replaced_drive(guest, host):
    """A handle refuses another drive, and accepts its own again."""
    unserve = f"sroce-dio unserve --nqn {NQN}"
    own, other = (dio(host, "serve", drive)
                  for drive in (NVME_BACKING, "/tmp/other"))
    guest.run(f"truncate -s {SIZE} {NVME_BACKING} /tmp/other; {own}")
    try:
        guest.run(cases(host, f"-s '{unserve} && {other}' "
                              f"-e '{unserve} && {own}' replaced_drive"))
        guest.run(f"cmp -n {SIZE} /tmp/other /dev/zero")
    finally:
        guest.run(f"{unserve}; rm {NVME_BACKING} /tmp/other")


def served_uuid(host, drive, nqn="drive"):
    return host.guest.run(f"""
        sroce-dio serve {host.address()} {drive} --nqn {nqn} > /dev/null
        cat /sys/kernel/config/nvmet/subsystems/{nqn}/namespaces/1/device_uuid
        sroce-dio unserve --nqn {nqn}""")


@long
@on_7_3
@pytest.mark.needs_qemu
def test_uuid_follows_the_file(guest, host):
    guest.run("truncate -s 1M /tmp/first")
    first = served_uuid(host, "/tmp/first")
    guest.run("echo changed >> /tmp/first; mv /tmp/first /tmp/moved\n"
              "cp -a /tmp/moved /tmp/first")
    assert served_uuid(host, "/tmp/moved") == first
    assert served_uuid(host, "/tmp/moved", "another") != first
    assert served_uuid(host, "/tmp/first") != first
    guest.run("rm /tmp/first /tmp/moved")


@long
@on_7_3
@pytest.mark.needs_qemu
def test_uuid_follows_the_disk(guest, host):
    def attach_loop(file):
        guest.run(f"modprobe loop; truncate -s 1M {file}\n"
                  f"losetup /dev/loop7 {file}; rm {file}")
        uuids = {served_uuid(host, "/dev/loop7") for _ in range(2)}
        guest.run("losetup -d /dev/loop7")
        return uuids

    def attach_scsi_disk(options=""):
        """It has the same WWID each time, and two partitions."""
        guest.run(f"modprobe sd_mod; modprobe scsi_debug num_parts=2 {options}"
                  "\nuntil [ -e /dev/sda2 ]; do sleep 0.1; done")
        uuids = [served_uuid(host, f"/dev/sda{part}") for part in ("", 1, 2)]
        guest.run("until rmmod scsi_debug; do sleep 0.1; done")
        return uuids

    first, second = attach_loop("/tmp/first"), attach_loop("/tmp/second")
    assert len(first) == len(second) == 1 and first != second
    fixed = attach_scsi_disk()
    assert len(set(fixed)) == 3 and attach_scsi_disk() == fixed
    assert not set(attach_scsi_disk("removable=1")) & set(fixed)


@long
@on_7_3
def test_faulty_targets(pair):
    pair.client.run(f"sroce-dio-test -a {pair.client.address()} mock_targets")


@long
@on_7_3
@pytest.mark.needs_qemu
def test_remote_target_with_loss(network):
    with initial_server(network) as pair, nvme_target(pair.server, SIZE):
        for end in pair:
            end.segment_in_software()
            end.run(f"tc qdisc add dev {end.netdev} root netem loss 2%")
        pair.client.start(
            cases(pair.server, f"-Q 4 {DATA_CASES} threads")).wait(600)
        for end in pair:
            assert end.counters()["retransmitted_packets"] > 0


@on_7_3
@pytest.mark.parametrize("memory", [
    "ram", pytest.param("udmabuf", marks=long)])
@pytest.mark.needs_qemu
def test_copy_and_verify(guest, target, memory):
    size, offset = 2 * MIB + 1001, 5000
    data = noise(guest, "in", size)
    place = f"--offset {offset} --request-size 256K --memory {memory}"
    wrote, read, same, info = reports(
        guest, dio(target, "write", f"/io/in {place}"),
        dio(target, "read", f"/io/out {place} --length {size} --staged"),
        dio(target, "verify", f"/io/in {place}"), dio(target, "info"))
    guest.run(f"cp {NVME_BACKING} /io/backing")
    assert (guest.io / "backing").read_bytes() == (
        bytes(offset) + data).ljust(SIZE, b"\0")
    assert (guest.io / "out").read_bytes() == data
    for report in wrote, read, same:
        assert report["bytes"] == size
        assert report["bounced_bytes"] == -offset % 4096 + (
            offset + size) % 4096
    assert (wrote["staged_bytes"], read["staged_bytes"]) == (0, size)
    assert same["different_bytes"] == 0
    assert (info["size"], info["block_size"]) == (SIZE, 4096)

    changed = bytearray(data)
    changed[MIB + 7] ^= 1
    changed[-1] ^= 1
    (guest.io / "in").write_bytes(changed)
    result = guest.start(
        dio(target, "verify", f"/io/in {place}")).wait(check=False)
    assert result.status == 3
    assert re.match(rf"2 of {size} .* {MIB + 7} ", result.output)


def check_bar(memory, target, skip, offset, size):
    """This side of the BAR sees what the target sent, and the reverse."""
    guest, client = target.guest, memory.host
    edges = -offset % 4096 + (offset + size) % 4096

    def transfer(verb, options=""):
        before = client.counters()
        report = memory.run(dio(target, verb, (
            f"--memory-offset {skip} --offset {offset} --length {size} "
            + options)))
        counted = client.counters() - before
        assert report["bounced_bytes"] == edges
        return report, counted

    def check_direct(verb, counter, idle_counter):
        report, counted = transfer(verb)
        assert report["staged_bytes"] == counted[idle_counter] == 0
        # A packet that is sent again is read again.
        assert size <= counted[counter]
        assert size == counted[counter] or client is not target
        # Only edges are copied on this host, unless the target is here too.
        if client is target:
            assert size < counted["same_host_bytes"] < size + 64 * 1024
        else:
            assert counted["same_host_bytes"] == edges

    data = noise(guest, "in", offset + size)
    guest.run(f"cat /io/in > {NVME_BACKING}; truncate -s {SIZE} "
              + NVME_BACKING)
    memory.store(0, POISON * memory.size)
    check_direct("read", "io_bytes_written", "io_bytes_read")
    expected = (POISON * skip + data[offset:]).ljust(memory.size, POISON)
    assert memory.load() == expected
    assert set(guest.touched_chunks()) <= set(memory.chunks)

    # The same counters do show staging where there is some.
    memory.store(0, POISON * memory.size)
    report, counted = transfer("read", "--staged")
    assert memory.load() == expected
    assert report["staged_bytes"] == size
    assert counted["io_bytes_written"] == 0 or (
        counted["same_host_bytes"] >= size * (2 if client is target else 1))

    fresh = random.Random(size).randbytes(size)
    memory.store(skip, fresh)
    check_direct("write", "io_bytes_read", "io_bytes_written")
    guest.run(f"head -c {2 * MIB} {NVME_BACKING} > /io/out")
    assert (guest.io / "out").read_bytes() == (
        data[:offset] + fresh).ljust(2 * MIB, b"\0")
    guest.poison()


def check_both_routes(client, target):
    guest = target.guest
    for route in mapped_bar, gpu_dmabuf:
        with route(guest, client) as memory:
            check_bar(memory, target, 0, 0, MIB)
            check_bar(memory, target, 65539, 4000, MIB + 5001)
            # With a dma-buf, the device also copies to and from the files.
            noise(guest, "in", 300001)
            memory.run(dio(target, "write", "/io/in --memory-offset 77"))
            memory.run(dio(target, "read", "/io/out --length 300001"))
            guest.run("cmp /io/in /io/out\n"
                      f"cmp -n 300001 /io/in {NVME_BACKING}")
        guest.poison()
    client.run(cases(target, f"-m {guest.bar_path} {DATA_CASES}"))
    guest.poison()


@long
@pytest.mark.guests("7.3", "6.12")
@pytest.mark.needs_qemu
def test_bar(flavour):
    with PeerGuest(flavour) as guest:
        guest.load_mock_gpu()
        network = Network(guest)
        with initial_host(network) as host, nvme_target(host, SIZE):
            check_both_routes(host, host)
        with initial_server(network) as pair, nvme_target(pair.server, SIZE):
            check_both_routes(*pair)
        guest.unload_mock_gpu()
        guest.check_console()


@on_7_3
@pytest.mark.needs_qemu
def test_bench(guest, target):
    """On a terminal, so with a progress bar."""
    command = dio(target, "bench", "--length 4M --json")
    output = guest.run(f"script -qec '{command}' /dev/null")
    assert re.search(r"\[#+ *\] +\d+%", output)
    report = json.loads(output[output.index("{"):])
    assert report["direct"]["copied_bytes"] == 4 * MIB
    assert report["staged"]["copied_bytes"] == 8 * MIB


@long
@on_7_3
@pytest.mark.needs_qemu
def test_errors(guest, target):
    address = target.address()
    guest.run(f"echo precious > /tmp/kept; truncate -s {SIZE + 1} /tmp/big")
    expect_errors(
        guest,
        ("sroce-dio", 2, "a command is missing"),
        (dio(target, "verify"), 2, "ADDRESS|PATH FILE"),
        (dio(target, "read", "--length 1X"), 2, "length takes"),
        (dio(target, "read"), 2, "give a FILE"),
        (dio(target, "bench", "--memory gpu"), 2, "no kind of memory"),
        (dio(target, "write", "/dev/zero"), 2, "give --length"),
        (dio(target, "write", "/tmp/big"), 1, "end of the namespace"),
        (dio(target, "read", "/tmp/kept --length 9M"), 1, "passes the end"),
        (dio(target, "read", "/dev/full --length 1"), 1, "No space"),
        (dio(target, "read", "--memory mmap:/tmp/kept"), 1, "are needed"),
        (dio(target, "info", "--namespace 2"), 1, "no namespace 2"),
        (dio(target, "info", "--port 4421"), 4, "no target accepted"),
        (f"sroce-dio info {address} --nqn other", 4, "no such subsystem"),
        (f"sroce-dio unserve --nqn {NQN}", 1, "does not serve"))
    guest.run(f"grep -q precious /tmp/kept; cmp -n {SIZE} {NVME_BACKING} "
              "/dev/zero; rm /tmp/kept /tmp/big")


@on_7_3
def test_wrong_command_lines(guest):
    expect_errors(guest, *((f"sroce-dio {words}", 2, hint) for words, hint in {
        "info --port 4k": "--port takes a whole number from 1 to 65535",
        "info --namespace 1k": "--namespace takes a whole number",
        "info --depth 129": "from 1 to 128",
        "info --timeout 1k": "such as 30s",
        "info --timeout 597h": "to 2147483s",
        "read --length 1MB": "such as 1MiB",
        "read --offset -1": "--offset takes a size",
        "read --memory-offset ''": "--memory-offset takes a size",
        "read --request-size 1.5G": "from 1B to 1GiB",
        "info '[fd00::1'": "or [2001:db8::1]:4000",
        "serve 10.0.9.1/24 drive": "the target takes an address",
        "info 10.0.9.1:1 --port 2": "port 2 is given too"}.items()))


@on_7_3
@pytest.mark.needs_qemu
def test_addresses_and_units(guest, host):
    """The name has two addresses on the link, and two that are not."""
    ipv4, ipv6 = host.address(), host.address(6)
    (guest.io / "hosts").write_text("127.0.0.1 localhost\n" + "".join(
        f"{address} store\n"
        for address in ("127.0.1.1", "10.0.9.77", ipv4, ipv6)))
    data = noise(guest, "drive", 2 * MIB)
    guest.run("cp /io/drive /tmp/drive; mount --bind /io/hosts /etc/hosts")
    serve = "RESOLV_MULTI=on sroce-dio serve"
    try:
        expect_errors(
            guest, (f"{serve} localhost /tmp/drive", 1, "only loopback"))
        said = guest.run(f"{serve} store:4500 /tmp/drive")
        assert sorted(re.findall(r"reaches (.*), port 4500", said)) == [
            ipv4, ipv6]
        for info in reports(guest, *(f"sroce-dio info {form}" for form in (
                f"{ipv4}:4500", f"{ipv6} --port 4500", f"'[{ipv6}]:4500'",
                f"'[{ipv6}]' --port 4500 --timeout 1m"))):
            assert info["size"] == 2 * MIB
        guest.run("RESOLV_MULTI=on sroce-dio read store:4500 /io/out "
                  "--offset 1.5k --length 1MiB --request-size '256 KiB'")
        assert (guest.io / "out").read_bytes() == data[1536:][:MIB]
    finally:
        guest.run("umount /etc/hosts; rm /tmp/drive; sroce-dio unserve")
    assert not guest.run("ls /sys/kernel/config/nvmet/ports")


@long
@on_7_3
@pytest.mark.needs_qemu
def test_loopback_is_not_private(guest, host):
    said = guest.run("truncate -s 1M /tmp/drive\n"
                     "sroce-dio serve 127.0.0.1 /tmp/drive")
    try:
        assert "any address of this host" in said
        guest.run(f"sroce-dio info {host.address()}")
    finally:
        guest.run("sroce-dio unserve; rm /tmp/drive")


@long
@on_7_3
@pytest.mark.needs_qemu
def test_local_drive(guest, host):
    """A drive with blocks of 512 bytes over IPv6, and a file beside it."""
    address = host.address(6)
    drive = guest.run("""
        modprobe loop
        truncate -s 4M /tmp/drive /tmp/file
        losetup --find --show /tmp/drive""").strip()
    guest.run(f"""
        sroce-dio serve {address} {drive} --nqn drive
        sroce-dio serve {address} /tmp/file""")
    try:
        expect_errors(
            guest,
            (f"sroce-dio serve {address} {drive}", 1, "another --nqn"),
            (f"sroce-dio serve {address} /tmp --nqn x", 1, "neither"),
            (f"sroce-dio serve 10.0.9.77 {drive} --nqn x", 1, "cannot listen"))
        guest.run("sroce-dio unserve")
        info, = reports(guest, f"sroce-dio info {address} --nqn drive")
        assert info["block_size"] == 512
        guest.run(f"sroce-dio-test -a {address} -q drive -b /tmp/drive "
                  "alignments")
    finally:
        guest.run(f"sroce-dio unserve --nqn drive; losetup -d {drive}; "
                  "rm /tmp/drive /tmp/file")
    assert not guest.run(
        "cd /sys/kernel/config/nvmet; find ports subsystems -mindepth 1")

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The kernel's own users of verbs keep data intact: NVMe-oF and NFS."""

import time

import pytest

from lab.storage import (NFS_EXPORT, NFS_MOUNT, NVME_BACKING, fio_report,
                         initial_host, nfs_mount, nvme_target)

MIB = 1 << 20


def start_fio(guest, disk, size, options=""):
    """Small writes travel inside the command; the others use fast MRs."""
    return guest.start(f"""
        fio --name verify --filename {disk} --size {size} --direct 1 \
            --ioengine libaio --iodepth 128 --rw randwrite \
            --bssplit 4k/60:16k/30:128k/10 --verify crc32c --verify_fatal 1 \
            --verify_state_save 0 --output-format json {options}""")


def check_fio(job, size):
    report = fio_report(job.wait(600).output)
    assert report["error"] == 0
    assert report["write"]["io_bytes"] >= size
    assert report["read"]["io_bytes"] >= size
    assert report["iodepth_level"][">=64"] > 50


# Not on the debug kernel: when a port goes away under load, lockdep reports
# an inversion between Linux 6.12's own nvmet_config_sem and the CM's mutex.
@pytest.mark.parametrize("size, same_host", [
    pytest.param(16 * MIB, "off", id="16MiB", marks=pytest.mark.guests("7.3")),
    pytest.param(16 * MIB, "on", id="same_host",
                 marks=pytest.mark.guests("6.12")),
    pytest.param(96 * MIB, "off", id="96MiB",
                 marks=[pytest.mark.guests("7.3"), pytest.mark.long])])
@pytest.mark.needs_qemu
def test_nvme(network, guest, size, same_host):
    def moved():
        counted = host.counters()
        return (counted["same_host_bytes"] if same_host == "on" else
                counted["rcvd_packets"] * 4096)

    with initial_host(network) as host, nvme_target(host, size) as nvme:
        guest.run(f"sroce link set {host.link} same-host {same_host}")
        disk = nvme.connect()
        fio = start_fio(guest, disk, size)

        # The target goes away under load, and the host reconnects by itself.
        deadline = time.monotonic() + 120 * guest.slowness
        while moved() < size // 8:
            assert time.monotonic() < deadline and not fio.done(), fio.output
        nvme.stop_listening()
        nvme.wait_for_state("connecting")
        assert not fio.done(), fio.output
        nvme.listen()
        check_fio(fio, size)
        assert moved() >= 2 * size

        nvme.disconnect()
        guest.run(f"cmp {nvme.connect()} {NVME_BACKING}", timeout=300)


@pytest.mark.parametrize("size", [
    pytest.param(4 * MIB, id="4MiB"),
    pytest.param(64 * MIB, id="64MiB", marks=pytest.mark.long)])
@pytest.mark.guests("7.3")
@pytest.mark.needs_qemu
def test_nfs(network, guest, size):
    pair = network.veth_pair().add_links()
    with nfs_mount(pair):
        # Each direction has a file of its own, so no cache can answer. The
        # odd length needs padding, which RPC over RDMA treats specially.
        guest.run(f"""
            cd {NFS_EXPORT}
            head -c {size + 1} /dev/urandom > original
            cat original > {NFS_MOUNT}/written
            cmp original written
            cmp original {NFS_MOUNT}/original""", timeout=300)
    for host in pair:
        assert host.counters()["rcvd_packets"] >= size // 4096

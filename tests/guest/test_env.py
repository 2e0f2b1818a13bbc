# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""sroce env, and what it and sroce doctor make of a host's GPU.

The GPU is a set of files, laid over /sys and /proc in a mount namespace.
"""

import json
import shlex

import pytest

from lab import netdevs

pytestmark = pytest.mark.guests("7.3")

GPU, NIC = "0000:01:00.0", "0000:02:00.0"
PCI = "/sys/bus/pci/devices"
BOUND = f"/sys/bus/pci/drivers/nvidia/{GPU}"
VERSION = "/proc/driver/nvidia/version"
RELEASE = "/sys/module/nvidia/version"
PEERMEM = "/sys/module/nvidia_peermem/version"
PEERMEM_IS_OURS = "/sys/module/sroce_peermem/holders/nvidia_peermem"
PEER_DEVICE = "/sys/module/sroce/parameters/peer_device"
CONFIG = "/boot/config-$(uname -r)"
IOMMU = f"{PCI}/{NIC}/iommu_group/type"


def bars(mebibytes):
    return f"0x0 0xffffff 0x200\n0x0 {(mebibytes << 20) - 1:#x} 0x2200"


HEALTHY = {
    f"{PCI}/{GPU}/vendor": "0x10de", f"{PCI}/{GPU}/class": "0x030200",
    f"{PCI}/{GPU}/resource": bars(65536), BOUND: "",
    f"{PCI}/{NIC}/vendor": "0x8086", f"{PCI}/{NIC}/class": "0x020000",
    IOMMU: "DMA-FQ", PEER_DEVICE: NIC, RELEASE: "550.163.01",
    VERSION: "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64"}
AMD = {f"{PCI}/{GPU}/vendor": "0x1002", VERSION: None, BOUND: None,
       BOUND.replace("nvidia", "amdgpu"): ""}
PROPRIETARY = {VERSION: "NVRM version: NVIDIA UNIX x86_64 Kernel Module"}


def run_with_files(host, files, command):
    writes = "\n".join(
        f"mkdir -p {path.rpartition('/')[0]}; echo '{text}' > {path}"
        for path, text in files.items() if text is not None)
    return json.loads(host.start(f"""unshare -m bash -e <<'END'
        for folder in /boot /sys/bus /sys/module /proc/driver; do
            mount -t tmpfs tmpfs $folder
        done
        {writes}
        {command}\nEND""").wait(check=False).output)


def settings(host, library, link=""):
    """As a shell has them after it has run the output."""
    script = f'eval "$(sroce env {library} {link})"; env'
    return dict(line.split("=", 1) for line
                in host.run(f"bash -c {shlex.quote(script)}").splitlines()
                if line.startswith(library.upper()))


def test_one_link(pair):
    host = pair.client
    gid = str(host.gid_index(4))
    assert settings(host, "nccl") == {
        "NCCL_NET": "IB", "NCCL_IB_HCA": f"={host.link}:1",
        "NCCL_SOCKET_IFNAME": f"={host.netdev}", "NCCL_IB_GID_INDEX": gid,
        "NCCL_NET_GDR_LEVEL": "LOC", "NCCL_NET_GDR_READ": "0",
        "NCCL_PROTO": "^LL128"}
    assert settings(host, "ucx") == {
        "UCX_NET_DEVICES": f"{host.link}:1", "UCX_IB_GID_INDEX": gid,
        "UCX_FENCE_MODE": "weak", "UCX_IB_GPU_DIRECT_RDMA": "no"}


def test_address_on_a_vlan(network):
    host, _ = netdevs.vlan(netdevs.cabled(network, "cable"), "cable", 5,
                           "cable")
    host.add_link()
    chosen = settings(host, "nccl")
    assert chosen["NCCL_SOCKET_IFNAME"] == f"={host.netdev}"
    assert chosen["NCCL_IB_GID_INDEX"] == str(host.gid_index(4))


def test_several_links(network):
    first = network.lone_host()
    second = network.lone_host(beside=first)
    second.run(f"ip -4 address flush dev {second.netdev}")
    first.add_link()
    name = "a'$(false)"
    second.run(f"sroce link add {shlex.quote(name)} netdev {second.netdev}")
    first.run("ip address add 10.9.9.9/24 dev " + first.netdev)

    alone = settings(first, "ucx", shlex.quote(name))
    assert alone["UCX_NET_DEVICES"] == f"{name}:1"
    assert first.guest.run(
        f"cat /sys/class/infiniband/{shlex.quote(name)}/ports/1/gids/"
        + alone["UCX_IB_GID_INDEX"]).startswith("fd00:0002:")
    both = settings(first, "ucx")
    assert both["UCX_NET_DEVICES"] == f"{first.link}:1,{name}:1"
    agree = int(alone["UCX_IB_GID_INDEX"]) == first.gid_index(4)
    assert ("UCX_IB_GID_INDEX" in both) == agree

    first.run(f"ip link set {first.netdev} down")
    assert settings(first, "ucx") == alone
    second.run(f"ip link del {second.netdev}")
    refusal = first.start("sroce env nccl").wait(check=False)
    assert refusal.status == 1 and "no link is up" in refusal.output
    assert first.start("sroce env gloo").wait(check=False).status == 2


@pytest.mark.parametrize("changes, level, complaints", [
    pytest.param({}, "SYS", [], id="open_driver"),
    pytest.param({PEERMEM: ""}, "SYS", [], id="peermem_of_the_core"),
    pytest.param({IOMMU: None}, "SYS", [], id="no_iommu"),
    pytest.param({**AMD, CONFIG: "CONFIG_PCI_P2PDMA=y"}, "SYS", [], id="amd"),
    pytest.param({**AMD, CONFIG: "# CONFIG_DMABUF_MOVE_NOTIFY is not set"},
                 "LOC", ["warning dma-buf"], id="amd_in_ram"),
    pytest.param({**PROPRIETARY, PEERMEM: "", PEERMEM_IS_OURS: ""}, "SYS", [],
                 id="our_peermem"),
    pytest.param({f"{PCI}/{GPU}/resource": bars(256)}, "LOC", [],
                 id="small_bar"),
    pytest.param({BOUND: None}, "LOC", ["warning gpu"], id="no_driver"),
    pytest.param(PROPRIETARY, "LOC", ["warning dma-buf"], id="no_dmabufs"),
    pytest.param({**PROPRIETARY, PEERMEM: ""}, "LOC",
                 ["warning dma-buf", "problem peermem"], id="useless_peermem"),
    pytest.param({PEER_DEVICE: ""}, "LOC", ["warning gpu"], id="no_nic"),
    pytest.param({IOMMU: "unmanaged"}, "LOC", ["warning iommu"], id="vfio")])
def test_gpu(pair, changes, level, complaints):
    files = {**HEALTHY, **changes}
    assert {"NCCL_NET_GDR_LEVEL": level}.items() <= {
        variable["name"]: variable["value"] for variable
        in run_with_files(pair.client, files, "sroce -j env nccl")}.items()
    findings = run_with_files(pair.client, files, "sroce -j doctor")
    assert any(finding["check"] == "gpu" for finding in findings)
    assert complaints == [
        f"{finding['status']} {finding['check']}" for finding in findings
        if finding["status"] != "ok"
        and finding["check"] in ("gpu", "dma-buf", "peermem", "iommu")]


@pytest.mark.parametrize("limit, warnings", [(2 << 20, 1), ("unlimited", 0)])
def test_gpu_memory_counts_as_locked(pair, limit, warnings):
    findings = run_with_files(pair.client, HEALTHY,
                              f"ulimit -l {limit}; sroce -j doctor")
    assert warnings == sum(
        (finding["status"], finding["check"]) == ("warning", "memlock")
        for finding in findings)

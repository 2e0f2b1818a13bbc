# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A guest with device memory: a PCI BAR whose bytes are a file on this side.

The BAR starts full of POISON. The mock GPU of tests/programs/peer hands it
out in chunks, and poisons each again when it takes it back.
"""

import mmap
import tempfile
from typing import List

from .guest import Guest
from .network import Host, Network

BAR_BYTES = 64 << 20
CHUNK = 64 << 10
POISON = b"\x6b"

# An unplugged NIC. Exporters want a PCI device to map their memory for.
NIC = "0000:00:10.0"
PEER_DEVICE = "/sys/module/sroce/parameters/peer_device"

IVSHMEM, TEST_DEVICE, RADEON = "1af4:1110", "1b36:0005", "1002:5046"

# The second device has a GPU's vendor and BAR, and no driver here.
WITHOUT_IOMMU = """
    -device ivshmem-plain,memdev=bar
    -device ati-vga,vgamem_mb=128,romfile="""

# The BAR's device shares a PCIe switch with an idle one. Linux allows
# peer-to-peer transfers through the host bridge on AMD's family 23. With no
# hypervisor in sight, sroce reads the BAR as it would on a real machine.
BEHIND_IOMMU = """
    -device intel-iommu -global max-x86_64-cpu.family=23
    -global max-x86_64-cpu.hypervisor=off
    -device pcie-root-port,id=root,chassis=1,addr=0x11
    -device x3130-upstream,id=switch,bus=root
    -device xio3130-downstream,id=left,bus=switch,chassis=2
    -device xio3130-downstream,id=right,bus=switch,chassis=3
    -device ivshmem-plain,memdev=bar,bus=left
    -device pci-testdev,bus=right"""


class PeerGuest(Guest):
    """self.bar is the BAR's bytes, and self.bar_path its file in the guest."""

    def __init__(self, flavour: str, iommu: bool = False,
                 count_instructions: bool = False,
                 check_leaks: bool = False) -> None:
        self._backing = tempfile.NamedTemporaryFile(prefix="bar-")
        self._backing.truncate(BAR_BYTES)
        self.bar = mmap.mmap(self._backing.fileno(), BAR_BYTES)
        self.poison()
        devices = f"""
            -object memory-backend-file,id=bar,share=on,size={BAR_BYTES},\
mem-path={self._backing.name}
            {BEHIND_IOMMU if iommu else WITHOUT_IOMMU}
            -device virtio-net-pci,addr=0x10,romfile=,disable-legacy=on,\
iommu_platform=on"""
        super().__init__(
            flavour, count_instructions, qemu_options=devices.split(),
            boot_options=["intel_iommu=on"] if iommu else [],
            check_leaks=check_leaks)
        self.gpu = self.find_device(IVSHMEM)
        self.bar_path = f"/sys/bus/pci/devices/{self.gpu}/resource2_wc"
        self.run("modprobe -a sroce virtio_net")
        self.name_peer_device(NIC)

    def close(self) -> None:
        super().close()
        self.bar.close()
        self._backing.close()

    def find_device(self, ids: str) -> str:
        """The address of the PCI device with this vendor:device."""
        return self.run(f"grep -il PCI_ID={ids} /sys/bus/pci/devices/*/uevent"
                        ).split("/")[-2]

    def name_peer_device(self, address: str) -> None:
        self.run(f"echo '{address}' > {PEER_DEVICE}")

    def load_mock_gpu(self) -> None:
        self.run("modprobe -a sroce_mock_gpu sroce_mock_client")

    def unload_mock_gpu(self) -> None:
        """This fails while anything holds on to the GPU's memory."""
        self.run("rmmod sroce_mock_client sroce_mock_gpu")

    def host_on_nic(self, network: Network) -> Host:
        """A host whose netdev has a PCI device. It can reach only itself."""
        host = network.add_host(network.add_namespace("host"), 9, 1)
        self.run(f"""
            cd /sys/bus/pci/devices/{NIC}/virtio*/net
            ip link set * netns {host.namespace} name {host.netdev}
            {host.ip(*host.bring_up())}""")
        return host

    def poison(self) -> None:
        self.bar[:] = POISON * BAR_BYTES

    def touched_chunks(self) -> List[int]:
        """Those that hold anything but poison."""
        return [start // CHUNK for start in range(0, BAR_BYTES, CHUNK)
                if self.bar[start:start + CHUNK] != POISON * CHUNK]

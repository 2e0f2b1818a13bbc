# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Builds the Debian roots that guests boot from, once.

Each is kept in the cache under a hash of its inputs.
"""

import fcntl
import hashlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Tuple

from .shell import LabError, run, step

CACHE = Path(os.environ.get("SROCE_LAB_CACHE") or "/var/cache/sroce-lab")

# To build sroce and to run it.
COMMON = """
    gcc ccache make libc6-dev pkgconf libibverbs-dev librdmacm-dev
    libnl-genl-3-dev libtirpc-dev libssl-dev kmod
    ibverbs-providers ibverbs-utils rdmacm-utils perftest
    iproute2 ethtool nftables procps tcpdump util-linux busybox-static
"""
# To boot a guest.
EMULATOR = " qemu-system-x86 cpio python3 "
# To run tests and linters, and to build kernels.
TOOLS = """
    python3-pytest python3-pytest-xdist python3-scapy
    clang-format sparse shellcheck flake8 mypy perl git
    linux-source-6.12 linux-source-7.3
    bc bison flex libelf-dev xz-utils
    python3-matplotlib linux-perf
    libdeflate-dev libisal-dev clang libclang-rt-dev
"""
# Other people's programs, which the tests run on sroce.
APPLICATIONS = """
    rdma-core python3-pyverbs qperf iperf3 wireguard-tools
    nvme-cli fio nfs-kernel-server ucx-utils libfabric-bin
    openmpi-bin libopenmpi-dev mpich libmpich-dev libgloo-dev g++
    openssh-client openssh-server
"""


@dataclass(frozen=True)
class Root:
    """A Debian release with some kernel series and their headers."""

    suite: str
    kernels: Tuple[str, ...]
    packages: str


TRIXIE = Root("trixie", ("6.12", "7.3"),
              COMMON + EMULATOR + TOOLS + APPLICATIONS)
DEMO = Root("trixie", ("7.3",), COMMON + EMULATOR)
BOOKWORM = Root("bookworm", ("6.12",), COMMON)

# Point releases leave the mirror, so take a series' newest by pattern.
INSTALL_KERNEL = r"""
    kver=$(apt-cache pkgnames linux-image-{series}. |
        sed -n 's/^linux-image-\([0-9.]*+deb[0-9]*-amd64\)$/\1/p' |
        sort -V | tail -n 1)
    [ -n "$kver" ] || {{ echo "the mirror has no Linux {series}"; exit 1; }}
    INITRD=No apt-get install -y -t {suite}-backports \
        linux-image-$kver linux-headers-$kver
"""


def cached(name: str, inputs: str, build: Callable[[Path], Path]) -> Path:
    """The folder that build(scratch) returns, built unless it is cached."""
    key = hashlib.sha256(inputs.encode()).hexdigest()[:12]
    image = CACHE / f"{name}-{key}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not image.exists():
            scratch = CACHE / f"{name}.partial"
            run("rm", "-rf", "--one-file-system", scratch)
            scratch.mkdir()
            build(scratch).rename(image)
            run("rm", "-rf", "--one-file-system", scratch)
    return image


def debian_mirror() -> str:
    """The Debian mirror that the host's apt uses."""
    if os.environ.get("SROCE_LAB_MIRROR"):
        return os.environ["SROCE_LAB_MIRROR"]
    mirrors = run("apt-get", "indextargets", "--format", "$(REPO_URI)",
                  "Label: Debian").split()
    if not mirrors:
        raise LabError("apt knows no Debian mirror: run 'apt-get update', "
                       "or set SROCE_LAB_MIRROR")
    return mirrors[0]


def _need_mmdebstrap() -> None:
    if not shutil.which("mmdebstrap"):
        step("installing mmdebstrap on this machine",
             ["sh", "-ec", "apt-get update; apt-get install -y "
              "--no-install-recommends mmdebstrap debian-archive-keyring"])


def root_image(root: Root) -> Path:
    kernels = "".join(
        INSTALL_KERNEL.format(series=series, suite=root.suite)
        for series in root.kernels)

    def build(scratch: Path) -> Path:
        _need_mmdebstrap()
        mirror = debian_mirror()
        (scratch / "kernels.sh").write_text(kernels)
        step(f"building the Debian {root.suite} guest (once, a few minutes)", [
            "mmdebstrap", "--variant=apt", "--mode=root", "--arch=amd64",
            # The kernel packages insist on some initramfs builder.
            f"--include=tiny-initramfs,{','.join(root.packages.split())}",
            f'--customize-hook=chroot "$1" sh -e < {scratch}/kernels.sh',
            root.suite, scratch / "root",
            f"deb {mirror} {root.suite} main",
            f"deb {mirror} {root.suite}-backports main"])
        return scratch / "root"

    return cached(root.suite, " ".join(root.packages.split()) + kernels,
                  build)

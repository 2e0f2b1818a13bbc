# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Builds what guests boot from, once: Debian roots and the debug kernel.

Each is kept in the cache under a hash of its inputs. Nothing else in the lab
needs the network.
"""

import fcntl
import hashlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Tuple

from .shell import LabError, chroot, overlay, run, step

CACHE = Path(os.environ.get("SROCE_LAB_CACHE") or "/var/cache/sroce-lab")
HERE = Path(__file__).parent

# To build sroce and to run it.
COMMON = """
    gcc make libc6-dev pkgconf libibverbs-dev librdmacm-dev
    libnl-genl-3-dev kmod
    ibverbs-providers ibverbs-utils rdmacm-utils perftest
    iproute2 ethtool nftables procps tcpdump util-linux busybox-static
"""
# To run guests, tests and linters, and to build the debug kernel.
TOOLS = """
    qemu-system-x86 cpio python3-pytest python3-pytest-xdist python3-scapy
    clang-format sparse shellcheck flake8 mypy perl git
    linux-source-6.12 bc bison flex libelf-dev libssl-dev xz-utils
    python3-matplotlib linux-perf
    libdeflate-dev libisal-dev clang libclang-rt-dev
"""
# Other people's programs, which the tests run on sroce.
APPLICATIONS = """
    rdma-core python3-pyverbs qperf iperf3 wireguard-tools
    nvme-cli fio nfs-kernel-server ucx-utils libfabric-bin
    openmpi-bin libopenmpi-dev libgloo-dev g++
    openssh-client openssh-server
"""


@dataclass(frozen=True)
class Root:
    """A Debian release with some kernel series and their headers."""

    suite: str
    kernels: Tuple[str, ...]
    packages: str


TRIXIE = Root("trixie", ("6.12", "7.3"), COMMON + TOOLS + APPLICATIONS)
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

BUILD_DEBUG_KERNEL = r"""
    mkdir /tmp/linux && cd /tmp/linux
    tar -xf /usr/src/linux-source-6.12.tar.xz --strip-components=1
    make KCONFIG_ALLCONFIG=/tmp/debug.config alldefconfig
    if grep ^CONFIG /tmp/debug.config | grep -vxFf .config; then
        echo "the kernel did not take the options above"; exit 1
    fi
    make -j$(nproc) bzImage modules
    kver=$(make -s kernelrelease)
    make modules_install
    cp arch/x86/boot/bzImage /boot/vmlinuz-$kver
    cp System.map /boot/System.map-$kver
    make run-command KBUILD_RUN_COMMAND="\
        scripts/package/install-extmod-build /usr/src/linux-headers-$kver"
    cp .config /usr/src/linux-headers-$kver/
    ln -sfn /usr/src/linux-headers-$kver /lib/modules/$kver/build
    cd / && rm -rf /tmp/linux /tmp/debug.config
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


def debug_kernel_image() -> Path:
    """A layer over the trixie root with the debug kernel and its headers."""
    config = HERE / "configs" / "debug.config"

    def build(scratch: Path) -> Path:
        with overlay([root_image(TRIXIE)], scratch) as root:
            shutil.copy(config, root / "tmp")
            step("building the debug kernel (once, about 30 CPU-minutes)",
                 chroot(root, BUILD_DEBUG_KERNEL))
        return scratch / "upper"

    return cached("debug-kernel", config.read_text() + BUILD_DEBUG_KERNEL,
                  build)

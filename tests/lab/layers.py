# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What some guests have on top of the Debian 13 root."""

import shutil
from pathlib import Path
from typing import Callable

from .images import INSTALL_KERNEL, TRIXIE, cached, debian_mirror, root_image
from .kernels import SIW_WITH_GSO
from .shell import CHECKOUT, LabError, chroot, overlay, run, step

# In the admin guest: a container's root, and one rdma-core of each layout.
CONTAINER = "/srv/debian12"
RDMA_CORES = "/opt/rdma-core"
RELEASES = (53, 57, 61, 63, 64, 65)
# Also there: the files of Debian's package of NVIDIA's driver.
NVIDIA_PACKAGE = "/opt/nvidia"
# In the ai guest: NCCL, from before and after 2.30 rewrote its transport.
NCCL = "/opt/nccl"
NCCL_RELEASES = ("2.27.3", "2.32.3")
# In the 7.3 guest, if the host has micromamba: cufile.h and cuda.h.
CUDA_PREFIX = "/opt/cuda"
CUDA_HEADERS = f"{CUDA_PREFIX}/targets/x86_64-linux/include"
CUDA_PACKAGES = ("libcufile-dev=1.17.0.44", "cuda-cudart-dev_linux-64=13.2.75")
# In the monitors guest: an environment that has conda-forge's libibverbs.
CONDA_ENVIRONMENT = "/opt/conda"
CONDA_RELEASE = 65
# In the arm64 layer: the guest's root, which the cross compiler also reads.
ARM64_ROOT = "arm64"
# In the released guest: the last release's sources.
RELEASED_COMMIT = "876263c"
RELEASED_SOURCE = "/usr/src/sroce-released"

LINUX_6_1 = r"""
    echo "deb {mirror} bookworm main" > /etc/apt/sources.list.d/bookworm.list
    apt-get update
    kver=$(apt-cache pkgnames linux-image-6.1. |
        sed -n 's/^linux-image-\([0-9.]*-[0-9]*-amd64\)$/\1/p' |
        sort -V | tail -n 1)
    INITRD=No $install linux-image-$kver linux-headers-$kver
"""
LINUX_7_2 = INSTALL_KERNEL.format(series="7.2", suite=TRIXIE.suite)
ADMIN = f"""
    $install systemd systemd-sysv udev dbus dkms debhelper dh-dkms \
        build-essential podman crun man-db bash-completion sudo rpm rpmlint
    sed -i 's/ main$/ main contrib/' /etc/apt/sources.list
    apt-get update
    cd /tmp
    apt-get download nvidia-open-kernel-dkms
    dpkg -x nvidia-*.deb {NVIDIA_PACKAGE}
    rm nvidia-*.deb
"""
PYTORCH = "$install python3-torch"
MONITORS = "$install prometheus-node-exporter infiniband-diags"
CONSUMER_TOOLS = "$install open-iscsi ksmbd-tools"
# Debian's kernels lack siw.
SIW = rf"""
    cd /tmp
    tar -xf /usr/src/linux-source-7.3.tar.xz --strip-components=4 \
        linux-source-7.3/drivers/infiniband/sw/siw
    (cd siw {SIW_WITH_GSO})
    modules=$(echo /lib/modules/7.3.*-amd64)
    make -j$(nproc) -C $modules/build M=/tmp/siw CONFIG_RDMA_SIW=m modules
    install -D -t $modules/updates siw/siw.ko
    rm -r siw
"""
ARM64_TOOLS = """
    $install gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-system-arm
"""
ARM64_PACKAGES = """
    base-files bash dash coreutils grep sed util-linux kmod iproute2
    busybox-static ibverbs-utils rdmacm-utils perftest
    libc6-dev libibverbs-dev librdmacm-dev libnl-genl-3-dev libtirpc-dev
    libssl-dev linux-image-arm64
"""
# Not its dependencies, which are a native compiler and kbuild's programs.
ARM64_HEADERS = f"""
    cd /tmp
    kver=$(basename /{ARM64_ROOT}/usr/lib/modules/*)
    dpkg --add-architecture arm64
    apt-get update
    apt-get download linux-headers-$kver:arm64
    dpkg -x linux-headers-*.deb /
    rm linux-headers-*.deb
    version=${{kver%-arm64}}
    $install linux-headers-$version-common linux-kbuild-$version
"""


def _layer(name: str, inputs: str, fill: Callable[[Path], None]) -> Path:
    base = root_image(TRIXIE)

    def build(scratch: Path) -> Path:
        with overlay([base], scratch) as root:
            fill(root)
        return scratch / "upper"

    return cached(name, f"{base}{inputs}", build)


def _run_apt(title: str, root: Path, script: str) -> None:
    """With the host's name servers and apt's settings, as mmdebstrap does."""
    for file in ("etc/resolv.conf", "etc/hosts"):
        (root / file).unlink(missing_ok=True)
        shutil.copy(Path("/", file), root / file)
    step(f"{title} (once)", chroot(root, f"""
        export DEBIAN_FRONTEND=noninteractive
        install="apt-get install -y --no-install-recommends"
        apt-get update
        {script}
        apt-get clean"""))


def _bootstrap(title: str, suite: str, packages: str, target: Path,
               *options: str) -> None:
    step(f"{title} (once)", [
        "mmdebstrap", "--mode=root", *options,
        f"--include={','.join(packages.split())}", suite, target,
        f"deb {debian_mirror()} {suite} main"])


def _run_conda(root: Path, prefix: str, *arguments: str) -> None:
    if not shutil.which("micromamba"):
        raise LabError(f"{arguments[-1]} comes from conda-forge: "
                       "install micromamba")
    run("micromamba", "create", "-y", "-c", "conda-forge", "--always-copy",
        "--prefix", f"{root}{prefix}", "--relocate-prefix", prefix, *arguments)


def linux_6_1() -> Path:
    return _layer("linux-6.1", LINUX_6_1, lambda root: _run_apt(
        "installing Linux 6.1", root,
        LINUX_6_1.format(mirror=debian_mirror())))


def linux_7_2() -> Path:
    return _layer("linux-7.2", LINUX_7_2, lambda root: _run_apt(
        "installing Linux 7.2", root, LINUX_7_2))


def released() -> Path:
    def fill(root: Path) -> None:
        archive = root / "tmp/released.tar"
        run("git", "-C", CHECKOUT, "archive", "--output", archive,
            f"--prefix={RELEASED_SOURCE[1:]}/", RELEASED_COMMIT)
        run("tar", "-C", root, "-xf", archive)
        archive.unlink()

    return _layer("released", RELEASED_COMMIT, fill)


def siw() -> Path:
    return _layer("siw", SIW, lambda root: step("building siw (once)",
                                                chroot(root, SIW)))


def admin() -> Path:
    def fill(root: Path) -> None:
        _run_apt("installing systemd, DKMS and podman", root, ADMIN)
        _bootstrap("building a container's root", "bookworm", "rdmacm-utils",
                   root / CONTAINER[1:], "--variant=essential")
        for release in RELEASES:
            _run_conda(root, f"{RDMA_CORES}/{release}", f"rdma-core={release}")

    return _layer("admin", f"{ADMIN}{RELEASES}", fill)


def pytorch() -> Path:
    return _layer("pytorch", PYTORCH, lambda root: _run_apt(
        "installing PyTorch", root, PYTORCH))


def nccl() -> Path:
    def fill(root: Path) -> None:
        for release in NCCL_RELEASES:
            _run_conda(root, f"{NCCL}/{release}", "--no-deps",
                       f"nccl={release}")

    return _layer("nccl", f"{NCCL_RELEASES}", fill)


def cuda_headers() -> Path:
    """Empty without micromamba, which the guest's other tests do not need."""
    packages = CUDA_PACKAGES if shutil.which("micromamba") else ()

    def fill(root: Path) -> None:
        if packages:
            _run_conda(root, CUDA_PREFIX, "--no-deps", *packages)

    return _layer("cuda-headers", f"{packages}", fill)


def monitors() -> Path:
    def fill(root: Path) -> None:
        _run_apt("installing the monitoring tools", root, MONITORS)
        _run_conda(root, CONDA_ENVIRONMENT, f"rdma-core={CONDA_RELEASE}")

    return _layer("monitors", f"{MONITORS}{CONDA_RELEASE}", fill)


def consumer_tools() -> Path:
    return _layer("consumer-tools", CONSUMER_TOOLS, lambda root: _run_apt(
        "installing the consumers' daemons", root, CONSUMER_TOOLS))


def arm64() -> Path:
    def fill(root: Path) -> None:
        _bootstrap("unpacking the arm64 guest", "trixie", ARM64_PACKAGES,
                   root / ARM64_ROOT, "--variant=extract", "--arch=arm64",
                   "--skip=check/qemu")
        _run_apt("installing the cross compiler", root,
                 ARM64_TOOLS + ARM64_HEADERS)

    return _layer("arm64", ARM64_TOOLS + ARM64_PACKAGES + ARM64_HEADERS, fill)

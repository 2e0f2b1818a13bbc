# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Installs this checkout into guests' roots, then runs a command beside them.

The command runs in a throwaway Debian 13 root that has QEMU, pytest and the
linters, and no network. The checkout is its working folder, read-only but
for build/bench. What it leaves in /cache is there for the next run.
"""

import argparse
import contextlib
import fcntl
import hashlib
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Iterator, List

from .flavours import (COVERED_OBJECTS, DEFAULT_GUESTS, FLAVOURS, GUEST_ROOTS,
                       kernel_version)
from .images import CACHE, DEMO, TRIXIE, root_image
from .layers import ARM64_ROOT, RELEASED_COMMIT, RELEASED_SOURCE, arm64
from .shell import CHECKOUT, LabError, chroot, mounted, overlay, run, step

PUBLIC_DATA = CHECKOUT.parent / "shared" / "data"
CUDA = Path("/usr/local/cuda")
OUTPUT = Path("build/bench")
USE_CCACHE = ("export PATH=/usr/lib/ccache:$PATH CCACHE_DIR=/cache/ccache "
              "CCACHE_MAXSIZE=2G")


def _become_root_with_private_mounts() -> None:
    if os.environ.get("SROCE_LAB_UNSHARED"):
        return
    settings = [f"{name}={value}" for name, value in os.environ.items()
                if name.startswith("SROCE_LAB_") or name.endswith("_proxy")]
    command = ["unshare", "--mount", "--pid", "--kill-child", "--mount-proc",
               "env", "SROCE_LAB_UNSHARED=1", f"PYTHONPATH={CHECKOUT}/tests",
               *settings, sys.executable, "-B", "-m", "lab", *sys.argv[1:]]
    if os.geteuid():
        print("lab: building guests needs root, for chroot and mount",
              flush=True)
        command.insert(0, "sudo")
    os.execvp(command[0], command)


def _bind(source: Path, target: Path, options: str = "rbind") -> None:
    target.mkdir(parents=True, exist_ok=True)
    run("mount", "-o", options, source, target)


@contextlib.contextmanager
def _root_with_checkout(layers: List[Path], scratch: Path) -> Iterator[Path]:
    with overlay(layers, scratch) as root:
        _bind(CHECKOUT, root / "src", "bind,ro")
        (CACHE / "kept").mkdir(exist_ok=True)
        _bind(CACHE / "kept", root / "cache", "bind")
        yield root


def _key(*inputs: object) -> str:
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:12]


def _layers(name: str) -> List[Path]:
    """A guest's images, top first."""
    flavour = FLAVOURS[name]
    own = [build() for build in (flavour.layer, flavour.tools) if build]
    return [*own, root_image(flavour.root)]


def _install_script(name: str, root: Path, coverage: bool) -> str:
    make = (f"make -skC /src -j{os.cpu_count()} BUILD=/build WERROR=1 "
            f"MODULE_BUILD=/build/{name}-{_key(_layers(name))}")
    if name != "arm64":
        kver = kernel_version(root, name)
        # A library that stayed would be preferred for its higher version.
        downgrade = f"""{make} -C tools/agg uninstall
            {make} -C tools/dio uninstall
            make -sC {RELEASED_SOURCE} -j{os.cpu_count()} KVER={kver} \\
                BUILD=/build/{RELEASED_COMMIT} depmod= install"""
        return f"""{USE_CCACHE}
            {make} KVER={kver} depmod= \\
                {"ARCH=um" * FLAVOURS[name].uml} \\
                {"GCOV_PROFILE=y" * coverage} \\
                {"install-driver" if name == "demo" else "install-tests"}
            {downgrade * (name == "released")}
            /src/tests/lab/depmod.sh {kver}"""
    kver, target = kernel_version(root / ARM64_ROOT, name), f"/{ARM64_ROOT}"
    return f"""
        export PKG_CONFIG_LIBDIR={target}/usr/lib/aarch64-linux-gnu/pkgconfig
        export CPPFLAGS="-idirafter {target}/usr/include \
            -idirafter {target}/usr/include/aarch64-linux-gnu"
        export LDFLAGS="-L${{PKG_CONFIG_LIBDIR%/*}} \
            -Wl,-rpath-link,${{PKG_CONFIG_LIBDIR%/*}} --sysroot={target}"
        export ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu- DESTDIR={target}
        export CC=aarch64-linux-gnu-gcc
        {make} KVER={kver} install
        {make} -C tests/programs/verbs OUT=/build/tests/programs/verbs install
        {make} -C tests/unit/crc OUT=/build/tests/unit/crc install
        depmod -b {target} {kver}"""


@contextlib.contextmanager
def _guest_root(name: str, scratch: Path, coverage: bool) -> Iterator[Path]:
    layers = _layers(name)
    # Guests with one root and architecture share all objects but the module's.
    objects = CACHE / "objects" / _key(CHECKOUT, layers[-1], name == "arm64",
                                       coverage)
    objects.mkdir(parents=True, exist_ok=True)

    with _root_with_checkout(layers, scratch) as root:
        if not FLAVOURS[name].has_sroce:
            yield root
            return
        with open(objects / "lock", "w") as lock, \
                mounted(root / "build", "--bind", objects):
            fcntl.flock(lock, fcntl.LOCK_EX)
            step(f"building and installing sroce for the {name} guest",
                 chroot(root, _install_script(name, root, coverage)))
        run("umount", "--lazy", root / "dev", root / "proc", root / "cache")
        if coverage:
            _bind(objects, root / COVERED_OBJECTS, "bind,ro")
        yield root / ARM64_ROOT if name == "arm64" else root


def _run_beside_guests(tools: Path, command: List[str]) -> List[str]:
    return ["unshare", "--net", *chroot(tools, f"""
        cd /src
        {USE_CCACHE} PYTHONPATH=/src/tests PYTHONUNBUFFERED=1
        export PYTHONPYCACHEPREFIX=/tmp/pycache
        exec {shlex.join(command)}""")]


def _guests_needed(tools: Path, pytest: List[str]) -> List[str]:
    """Those of the tests that it selects. The real run reports any error."""
    subprocess.call(_run_beside_guests(tools, [
        *pytest, "--collect-only", "--list-guests=/tmp/guests"]),
        stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    listed = tools / "tmp/guests"
    return listed.read_text().split() if listed.exists() else []


def _run_in_lab(guests: List[str], command: List[str], coverage: bool) -> int:
    tools_layers = [root_image(DEMO if guests == ["demo"] else TRIXIE)]
    if "arm64" in guests:
        tools_layers.insert(0, arm64())
    with contextlib.ExitStack() as stack:
        # A private tmpfs leaves nothing behind, however the run ends.
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.enter_context(mounted(scratch, "-t", "tmpfs", "tmpfs"))
        tools = stack.enter_context(
            _root_with_checkout(tools_layers, scratch / "tools"))
        _bind(CHECKOUT / OUTPUT, tools / "src" / OUTPUT, "bind")
        if PUBLIC_DATA.is_dir():
            _bind(PUBLIC_DATA, tools / "shared" / "data", "bind,ro")
        if CUDA.is_dir():
            _bind(CUDA, tools / CUDA.relative_to("/"), "bind,ro")
        if command[0] == "pytest":
            guests = _guests_needed(tools, command)

        def set_up(name: str) -> None:
            root = stack.enter_context(
                _guest_root(name, scratch / name, coverage))
            _bind(root, tools / GUEST_ROOTS.name / name)

        # Side by side, since unpacking and linking use one CPU each.
        with ThreadPoolExecutor() as pool:
            list(pool.map(set_up, guests))
        return subprocess.call(_run_beside_guests(tools, command))


def main() -> int:
    parser = argparse.ArgumentParser(prog="lab", description=__doc__)
    parser.add_argument("--guests", default=DEFAULT_GUESTS,
                        help="which to set up; for pytest, only those of "
                        "them that its tests need (default: %(default)s)")
    parser.add_argument("--coverage", action="store_true",
                        help="build the module for gcov")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    guests = args.guests.replace(",", " ").split()
    for name in guests:
        if name not in FLAVOURS:
            parser.error(f"no guest {name}: choose from {', '.join(FLAVOURS)}")
    if not args.command:
        parser.error("no command")
    # Made now, it belongs to the user.
    (CHECKOUT / OUTPUT).mkdir(parents=True, exist_ok=True)
    _become_root_with_private_mounts()
    try:
        return _run_in_lab(guests, args.command, args.coverage)
    except LabError as error:
        print(f"lab: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())

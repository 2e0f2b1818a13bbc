# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The kinds of guest: which Debian release runs on which kernel."""

from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional, Tuple

from . import kernels, layers
from .images import BOOKWORM, DEMO, TRIXIE, Root

# Where a command in the lab finds each guest's root, with sroce installed.
GUEST_ROOTS = Path("/guests")
# In a root whose module was built for gcov.
COVERED_OBJECTS = "covered"
# Beside the guests: what each had counted when it was closed.
COVERAGE_COUNTS = Path("/tmp/counts")


@dataclass(frozen=True)
class Flavour:
    root: Root
    kernel_glob: str
    layer: Optional[Callable[[], Path]] = None  # on top of the root
    uml: bool = False  # User-Mode Linux, which needs no emulator
    debug: bool = False  # KASAN, lockdep and the other checkers
    boot_options: Tuple[str, ...] = ()
    slowness: int = 1  # multiplies every time limit
    # It runs the tests that name no guest, and those of the one it is like.
    ordinary: bool = True
    like: str = ""
    # It leaves a test to this guest, if that is chosen too and runs the test.
    stand_in: str = ""
    has_sroce: bool = True  # or its tests install sroce themselves
    tools: Optional[Callable[[], Path]] = None  # a layer beside the first


# The debug kernel runs some fifty times the instructions of a stock one, so it
# is spared the devices that no test uses.
DEBUG_OPTIONS = ("kasan_multi_shot", "acpi=off", "pty.legacy_count=0",
                 "i8042.noaux", "i8042.nokbd", "8250.nr_uarts=1",
                 "rcupdate.rcu_self_test=0")
# These checkers more than double that again, so a guest has to ask for them.
NO_LEAK_CHECKS = ("kmemleak=off", "no_debug_objects")

FLAVOURS = {
    "7.3": Flavour(TRIXIE, "7.3.*-amd64", layers.cuda_headers, stand_in="uml"),
    "6.12": Flavour(TRIXIE, "6.12.*-amd64", stand_in="debian12"),
    "debian12": Flavour(BOOKWORM, "6.12.*-amd64"),
    "uml": Flavour(TRIXIE, "*-uml", kernels.uml, uml=True, like="7.3"),
    "uml-debug": Flavour(TRIXIE, "*-uml-debug", kernels.uml_debug, uml=True,
                         debug=True, slowness=3, like="debug",
                         boot_options=("kasan_multi_shot",)),
    "debug": Flavour(TRIXIE, "*[0-9]-debug", kernels.debug, debug=True,
                     slowness=6, boot_options=DEBUG_OPTIONS,
                     stand_in="uml-debug"),
    "6.1": Flavour(TRIXIE, "6.1.*-amd64", layers.linux_6_1, like="6.12"),
    "7.2": Flavour(TRIXIE, "7.2.*-amd64", layers.linux_7_2, like="7.3"),
    # It has the last release installed, and this checkout's tests.
    "released": Flavour(TRIXIE, "7.3.*-amd64", layers.released, like="7.3"),
    # It has NCCL and PyTorch.
    "ai": Flavour(TRIXIE, "7.3.*-amd64", layers.nccl, ordinary=False,
                  tools=layers.pytorch),
    # Under emulation, each rank would take minutes to import PyTorch.
    "training": Flavour(TRIXIE, "*-uml", kernels.uml, uml=True, ordinary=False,
                        tools=layers.pytorch),
    # It has node_exporter, infiniband-diags and a conda environment.
    "monitors": Flavour(TRIXIE, "7.3.*-amd64", layers.monitors,
                        ordinary=False),
    # Like uml-debug, with the kernel's consumers of verbs and their daemons.
    "consumers": Flavour(TRIXIE, "*-consumers", kernels.consumers, uml=True,
                         debug=True, slowness=3, ordinary=False,
                         boot_options=("kasan_multi_shot",),
                         tools=layers.consumer_tools),
    # It has siw, for the benchmark.
    "bench": Flavour(TRIXIE, "7.3.*-amd64", layers.siw, ordinary=False),
    # The same on the real CPU.
    "native": Flavour(TRIXIE, "*-native", kernels.native, uml=True,
                      ordinary=False),
    "arm64": Flavour(TRIXIE, "*-arm64", layers.arm64, ordinary=False),
    "admin": Flavour(TRIXIE, "6.12.*-amd64", layers.admin, ordinary=False,
                     has_sroce=False),
    # The same, with a root of its own for the RPMs.
    "rpm": Flavour(TRIXIE, "6.12.*-amd64", layers.admin, ordinary=False,
                   has_sroce=False),
    # It has the module and the provider, and nothing for tests.
    "demo": Flavour(DEMO, "7.3.*-amd64", ordinary=False),
}
DEFAULT_GUESTS = ("7.3,6.12,debian12,uml,uml-debug,debug,ai,training,monitors,"
                  "consumers")


def kernel_version(root: Path, flavour: str) -> str:
    image, = (root / "boot").glob(f"vmlinuz-{FLAVOURS[flavour].kernel_glob}")
    return image.name.removeprefix("vmlinuz-")

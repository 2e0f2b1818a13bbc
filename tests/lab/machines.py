# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The commands that start a guest. Each prints the guest's console."""

import os
import re
from pathlib import Path
from typing import List, NamedTuple, Sequence

from .flavours import FLAVOURS

# "rep movsb" and "rep stosb" are emulated, and counted, a byte at a time. The
# latter would slow rxe by a quarter, as the kernel zeroes each of its packets.
EMULATED_CPU = "max,-erms,-fsrm,-fsrs,-la57"


class Parts(NamedTuple):
    flavour: str
    root: Path
    kernel: Path
    initrd: Path
    io: Path
    agent_fd: int
    memory: str
    boot_options: Sequence[str]


def has_kvm() -> bool:
    """Without these CPU flags, /dev/kvm may open and then kill its guest."""
    flags = Path("/proc/cpuinfo").read_text()
    return bool(re.search(r"^flags\b.* (vmx|svm)\b", flags, re.M)
                and os.access("/dev/kvm", os.R_OK | os.W_OK))


def _processors(flavour: str, count_instructions: bool) -> str:
    if flavour == "arm64":
        return "-cpu cortex-a72 -accel tcg,thread=multi -smp 2"
    # One guest nanosecond is then one instruction.
    if count_instructions:
        return f"-cpu {EMULATED_CPU} -accel tcg -icount shift=0,sleep=off"
    if has_kvm():
        return "-cpu host -accel kvm -smp 2"
    # By the wall clock, its timer interrupts would leave it no time.
    if FLAVOURS[flavour].debug:
        return f"-cpu {EMULATED_CPU} -accel tcg -icount shift=0"
    return f"-cpu {EMULATED_CPU} -accel tcg,thread=multi -smp 2"


def qemu(parts: Parts, count_instructions: bool,
         options: Sequence[str]) -> List[str]:
    machine, console = (
        ("qemu-system-aarch64 -M virt", "ttyAMA0") if parts.flavour == "arm64"
        else ("qemu-system-x86_64 -M q35", "ttyS0"))
    share = "local,security_model=none,multidevs=remap"
    return [
        *machine.split(),
        *_processors(parts.flavour, count_instructions).split(),
        "-m", parts.memory,
        "-nodefaults", "-nic", "none", "-display", "none", "-no-reboot",
        "-serial", "stdio",
        "-chardev", f"socket,id=agent,fd={parts.agent_fd}",
        "-device", "virtio-serial-pci",
        "-device", "virtserialport,chardev=agent",
        "-virtfs", f"{share},path={parts.root},mount_tag=root,readonly=on",
        "-virtfs", f"{share},path={parts.io},mount_tag=io",
        "-kernel", str(parts.kernel), "-initrd", str(parts.initrd), *options,
        "-append", " ".join([f"console={console} mitigations=off nokaslr",
                             *parts.boot_options])]


def uml(parts: Parts) -> List[str]:
    """Its two CPUs are threads, which really run at the same time."""
    return [str(parts.kernel), f"mem={parts.memory}", "ncpus=2", "seccomp=on",
            f"initrd={parts.initrd}", f"uml_dir={parts.io.parent}",
            "quiet", "console=tty0", "con=null", "con0=null,fd:1",
            f"con1=fd:{parts.agent_fd}", f"lab_root={parts.root}",
            f"lab_io={parts.io}", *parts.boot_options]

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Boots one guest and runs shell scripts in it. No network leads out of it."""

import contextlib
import lzma
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Dict, List, Sequence

from . import machines
from .flavours import (COVERAGE_COUNTS, COVERED_OBJECTS, FLAVOURS, GUEST_ROOTS,
                       NO_LEAK_CHECKS, kernel_version)
from .shell import LabError, run

HERE = Path(__file__).parent
BOOT_MODULES = ["virtio_pci", "virtio_console", "9pnet_virtio", "9p",
                "overlay"]
BOOT_SECONDS = 600
BOOT_TRIES = 2
# Or a busy host makes the guest take the HPET, which is slow to read.
KEEP_TSC = "tsc=reliable"

KERNEL_COMPLAINT = re.compile(
    r"WARNING:|BUG:|Oops|Call Trace:|Kernel panic|UBSAN:|ODEBUG:|"
    r"rcu.*stall|blocked for more than|waiting for \S+ to become free|"
    r"new suspected memory leaks")


@dataclass
class Result:
    status: int
    output: str


class Job:
    """A script that was started in a guest, under bash -e -o pipefail."""

    def __init__(self, guest: "Guest", number: int, script: str) -> None:
        self.guest, self.number, self.script = guest, number, script

    @property
    def output(self) -> str:
        """Standard output and error so far."""
        path = self.guest.io / f"{self.number}.out"
        return path.read_text(errors="replace")

    @property
    def pid_file(self) -> str:
        """Where, in the guest, the agent notes the job's process group."""
        return f"/io/{self.number}.pid"

    def _error(self, what: str) -> LabError:
        return LabError(f"{what}:\n{self.script}\n--- output\n"
                        f"{self.output[-6000:]}\n--- console\n"
                        f"{self.guest.console()[-3000:]}")

    def done(self, timeout: float = 0) -> bool:
        return self.guest.receive_status(self.number, timeout)

    def wait(self, timeout: float = 120, check: bool = True) -> Result:
        if not self.done(timeout * self.guest.slowness):
            error = self._error("timed out")
            self.kill()
            raise error
        status = self.guest.statuses[self.number]
        if check and status:
            raise self._error(f"exit status {status}")
        return Result(status, self.output)

    def wait_for_output(self, pattern: str, timeout: float = 120) -> None:
        deadline = time.monotonic() + timeout * self.guest.slowness
        while True:
            over = self.done(0.05) or time.monotonic() > deadline
            if re.search(pattern, self.output):
                return
            if over:
                raise self._error(f"no {pattern!r} in the output")

    def kill(self, signal_name: str = "KILL") -> None:
        """Signal the script and all that it started."""
        pid = self.pid_file
        self.guest.start(f"until [ -s {pid} ]; do :; done; "
                         f"kill -{signal_name} -- -$(<{pid})").done(30)


class Guest:
    """A running guest. Its /io is the folder self.io here."""

    def __init__(self, flavour: str, count_instructions: bool = False,
                 memory: str = "3G", boot_options: Sequence[str] = (),
                 qemu_options: Sequence[str] = (),
                 check_leaks: bool = False) -> None:
        if FLAVOURS[flavour].debug and not check_leaks:
            boot_options = [*NO_LEAK_CHECKS, *boot_options]
        self.flavour = flavour
        self.slowness = FLAVOURS[flavour].slowness
        self.root = GUEST_ROOTS / flavour
        if not self.root.exists():
            raise LabError(f"the guest {flavour} was not set up for this run")
        self.families = (4,) if "ipv6.disable=1" in boot_options else (4, 6)
        self.kver = kernel_version(self.root, flavour)
        self.statuses: Dict[int, int] = {}
        self._jobs = 0
        self._received = b""
        self._console_checked = 0
        self._work = Path(tempfile.mkdtemp(prefix="guest-"))
        self.io = self._work / "io"
        self.io.mkdir()
        shutil.copy(HERE / "agent.sh", self.io)
        for _ in range(BOOT_TRIES):
            self._start(count_instructions, memory, boot_options, qemu_options)
            if self._has_booted():
                return
            self._stop()
        console = self.console()
        shutil.rmtree(self._work)
        raise LabError(f"{self.flavour} did not boot:\n{console}")

    def __enter__(self) -> "Guest":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _initrd(self) -> Path:
        tree = self._work / "initrd.d"
        for folder in ("bin", "modules"):
            (tree / folder).mkdir(parents=True, exist_ok=True)
        shutil.copy(self.root / "usr/bin/busybox", tree / "bin")
        shutil.copy(HERE / "init.sh", tree / "init")
        needs = "" if FLAVOURS[self.flavour].uml else run(
            "modprobe", "-d", self.root, "-S", self.kver, "-a",
            "--show-depends", *BOOT_MODULES)
        paths = dict.fromkeys(re.findall(r"^insmod (\S+)", needs, re.M))
        for order, path in enumerate(paths):
            data = Path(path).read_bytes()
            (tree / "modules" / f"{order:02}.ko").write_bytes(
                lzma.decompress(data) if path.endswith(".xz") else data)
        run("sh", "-ec", f"cd {tree}; find . | cpio -o -H newc > ../initrd")
        return self._work / "initrd"

    def _start(self, count_instructions: bool, memory: str,
               boot_options: Sequence[str],
               qemu_options: Sequence[str]) -> None:
        self._port, theirs = socket.socketpair()
        parts = machines.Parts(
            self.flavour, self.root,
            self.root / "boot" / f"vmlinuz-{self.kver}", self._initrd(),
            self.io, theirs.fileno(), memory,
            ["loglevel=5", "panic=-1", *FLAVOURS[self.flavour].boot_options,
             *boot_options])
        if not FLAVOURS[self.flavour].uml:
            command = machines.qemu(parts, count_instructions, qemu_options)
        elif count_instructions or qemu_options:
            raise LabError(f"{self.flavour} does not run in QEMU")
        else:
            command = machines.uml(parts)
        with open(self._work / "console", "w") as console, theirs:
            # UML is many processes, and signals its whole group.
            self._machine = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=console,
                stderr=subprocess.STDOUT, pass_fds=[theirs.fileno()],
                start_new_session=True)

    def _has_booted(self) -> bool:
        """On a busy host, a kernel may lose its timer before it loads us."""
        for _ in range(BOOT_SECONDS):
            try:
                booted = self.receive_status(0, 1)
            except LabError:
                # The emulator can trip over code that the kernel is patching.
                if "Oops: int3" in self.console():
                    return False
                raise
            console = self.console()
            if re.search("rcu.*stall", console) and "sroce" not in console:
                self.statuses.clear()
                return False
            if booted:
                return True
        return False

    def _stop(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._machine.pid, signal.SIGKILL)
        self._machine.wait()
        self._port.close()

    def _save_counts(self) -> None:
        with contextlib.suppress(LabError, OSError):
            self.run("cd /sys/kernel/debug/gcov/build; mkdir /io/counts; "
                     "cp --parents -t /io/counts $(find . -name '*.gcda')")
            shutil.copytree(self.io / "counts",
                            COVERAGE_COUNTS / self._work.name)

    def close(self) -> None:
        if (self.root / COVERED_OBJECTS).exists() and 0 in self.statuses:
            self._save_counts()
        self._stop()
        shutil.rmtree(self._work)

    def alive(self) -> bool:
        return self._machine.poll() is None

    def receive_status(self, job: int, timeout: float) -> bool:
        """Collect statuses until the job's has come, or the time is up."""
        deadline = time.monotonic() + timeout
        while job not in self.statuses:
            self._port.settimeout(max(deadline - time.monotonic(), 0.001))
            try:
                data = self._port.recv(4096)
            except TimeoutError:
                return False
            if not data:
                raise LabError(f"{self.flavour} died:\n"
                               f"{self.console()[-12000:]}")
            *lines, self._received = (self._received + data).split(b"\n")
            for line in lines:
                number, status = map(int, line.split())
                self.statuses[number] = status
        return True

    def start(self, script: str) -> Job:
        self._jobs += 1
        (self.io / f"{self._jobs}.sh").write_text(script + "\n")
        (self.io / f"{self._jobs}.out").touch()
        self._port.sendall(b"%d\n" % self._jobs)
        return Job(self, self._jobs, script)

    def run(self, script: str, timeout: float = 120) -> str:
        """The output of a script that must succeed."""
        return self.start(script).wait(timeout).output

    def console(self) -> str:
        """What the kernel has logged at the level of warnings and above."""
        return (self._work / "console").read_text(errors="replace")

    def check_console(self) -> None:
        """Fail if the kernel has complained since the last check."""
        lines: List[str] = self.console().splitlines()
        fresh = "\n".join(lines[self._console_checked:])
        self._console_checked = len(lines)
        if KERNEL_COMPLAINT.search(fresh):
            raise LabError(f"the kernel complained:\n{fresh[:12000]}")

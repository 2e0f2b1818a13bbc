# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs the lab's own commands on the host, and shows how far they are."""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Iterator, List, Optional, Sequence, Union

Command = Sequence[Union[str, Path]]

CHECKOUT = Path(__file__).resolve().parents[2]
HEARTBEAT_SECONDS = 30


class LabError(Exception):
    """The lab could not do what was asked; the message says why."""


def run(*command: Union[str, Path]) -> str:
    """Run a short command and return its output."""
    done = subprocess.run(command, text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT)
    if done.returncode:
        raise LabError(f"{' '.join(map(str, command))} failed:\n{done.stdout}")
    return done.stdout


def step(title: str, command: Command) -> None:
    """Run a long command. Its output is shown only if it fails."""
    print(f"lab: {title}", flush=True)
    start = time.monotonic()
    with tempfile.NamedTemporaryFile("w+", errors="replace") as log:
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL,
                                 stdout=log, stderr=subprocess.STDOUT)
        status: Optional[int] = None
        while status is None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                status = child.wait(HEARTBEAT_SECONDS)
            lines = Path(log.name).read_text(errors="replace").splitlines()
            if status is None:
                print(f"lab: {time.monotonic() - start:4.0f} s  "
                      f"{''.join(lines[-1:]).strip()[:64]}", flush=True)
    if status:
        print("\n".join(lines[-60:]), file=sys.stderr)
        raise LabError(f"{title} failed")


def chroot(root: Path, script: str) -> List[str]:
    """The command that runs a shell script in root, in a clean environment."""
    return ["chroot", str(root), "env", "-i", "HOME=/root", "LANG=C.UTF-8",
            "PATH=/usr/sbin:/usr/bin", "sh", "-ec", script]


@contextlib.contextmanager
def mounted(target: Path, *args: Union[str, Path]) -> Iterator[Path]:
    target.mkdir(parents=True, exist_ok=True)
    run("mount", *args, target)
    try:
        yield target
    finally:
        run("umount", "--lazy", target)


@contextlib.contextmanager
def overlay(layers: Sequence[Path], scratch: Path) -> Iterator[Path]:
    """A root to run commands in: layers, top first, changed in scratch."""
    upper, work = scratch / "upper", scratch / "work"
    upper.mkdir(parents=True, exist_ok=True)
    work.mkdir(exist_ok=True)
    options = (f"lowerdir={':'.join(map(str, layers))},"
               f"upperdir={upper},workdir={work}")
    with mounted(scratch / "root", "-t", "overlay", "-o", options,
                 "overlay") as root:
        run("mount", "--rbind", "/dev", root / "dev")
        run("mount", "-t", "proc", "proc", root / "proc")
        yield root

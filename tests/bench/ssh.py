# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs commands as root on another machine, over one ssh connection."""

import contextlib
import shlex
import subprocess
import tempfile
from typing import Iterator, Sequence

from lab.guest import Result
from lab.shell import LabError

# sshd leaves a command running when its client has gone, but closes its input.
WATCHED = """
    PATH=$PATH:/usr/sbin:/sbin
    ulimit -l unlimited
    exec 3<&0
    {command} < /dev/null & job=$!
    (read -r _ <&3; kill $job) > /dev/null 2>&1 & watcher=$!
    wait $job; status=$?
    kill $watcher
    exit $status
"""
AS_ROOT = '[ "$(id -u)" = 0 ] || set -- sudo -n "$@"; exec "$@"'


class Command:
    """One simple command, which ends at the latest when this program does."""

    def __init__(self, machine: "Machine", command: str) -> None:
        self._title = f"{machine.name}: {command}"
        self._log = tempfile.TemporaryFile("w+", errors="replace")
        remote = ["sh", "-c", AS_ROOT, "sh",
                  "sh", "-c", WATCHED.format(command=command)]
        self._ssh = subprocess.Popen(
            [*machine.ssh, "--", machine.name, shlex.join(remote)],
            stdin=subprocess.PIPE, stdout=self._log, stderr=self._log)

    def done(self, timeout: float = 0) -> bool:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._ssh.wait(timeout)
        return self._ssh.returncode is not None

    def wait(self, timeout: float = 120, check: bool = True) -> Result:
        in_time = self.done(timeout)
        self.kill()
        self._log.seek(0)
        result = Result(self._ssh.returncode, self._log.read())
        if not in_time or check and result.status:
            raise LabError(f"{self._title} "
                           f"{'failed' if in_time else 'timed out'}:\n"
                           f"{result.output}")
        return result

    def kill(self) -> None:
        assert self._ssh.stdin
        self._ssh.stdin.close()
        if not self.done(10):
            self._ssh.kill()
            self._ssh.wait()


class Machine:
    def __init__(self, name: str, ssh: Sequence[str]) -> None:
        self.name, self.ssh = name, ssh

    def start(self, command: str) -> Command:
        return Command(self, command)

    def run(self, command: str) -> str:
        return self.start(command).wait().output


@contextlib.contextmanager
def connect(name: str, ssh: Sequence[str]) -> Iterator[Machine]:
    with tempfile.TemporaryDirectory() as folder:
        ssh = [*ssh, "-T", "-S", f"{folder}/socket"]
        # Once logged in, this goes to the background and carries the others.
        if subprocess.call([*ssh, "-M", "-N", "-f", "--", name],
                           stdout=subprocess.DEVNULL):
            raise LabError(f"could not log in to {name}")
        try:
            yield Machine(name, ssh)
        finally:
            subprocess.run([*ssh, "-O", "exit", "--", name],
                           capture_output=True)

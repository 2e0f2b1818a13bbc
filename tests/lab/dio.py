# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Hosts and memory for sroce-dio."""

import contextlib
import json
import re
from dataclasses import dataclass
from typing import Any, Callable, Iterator, List, Tuple

from .guest import Guest
from .network import Host, Network, Pair
from .peer import CHUNK, PeerGuest
from .shell import LabError
from .storage import NQN

CHUNKS = 32


def dio(target: Host, verb: str, arguments: str = "") -> str:
    return f"sroce-dio {verb} --nqn {NQN} {target.address()} {arguments}"


def expect_errors(guest: Guest, *errors: Tuple[str, int, str]) -> None:
    """Each is a command, its exit status, and words from its one line."""
    lines = guest.run("\n".join(
        f'text=$({command} 2>&1) && echo "0 $text" || echo "$? $text"'
        for command, _, _ in errors)).splitlines()
    assert len(lines) == len(errors), lines
    for line, (command, status, words) in zip(lines, errors):
        assert line.startswith(f"{status} sroce-dio: "), (command, line)
        assert words in line, (command, line)


@contextlib.contextmanager
def initial_server(network: Network) -> Iterator[Pair]:
    """Two hosts on a veth. The server can be an NVMe target."""
    guest = network.guest
    client = network.add_host(network.add_namespace("client"), 8, 1)
    server = Host(guest, "initial", 8, 2, network.driver)
    pair = Pair(client, server)
    guest.run("ip netns attach initial 1\n"
              + client.ip(f"link add {client.netdev} type veth "
                          f"peer name {server.netdev} netns initial")
              + client.configure_netdev() + server.configure_netdev()
              + pair.wait_for_path())
    try:
        yield pair.add_links()
    finally:
        guest.run(f"rdma link del {server.link}; "
                  f"ip link del {server.netdev}; ip netns del initial")


@dataclass
class BarMemory:
    """Chunks of the BAR that a host's commands can name, seen from outside."""

    guest: PeerGuest
    host: Host
    kind: str
    chunks: List[int]
    shell: Callable[[str], str]
    size = CHUNKS * CHUNK

    def run(self, command: str) -> Any:
        """The report of a sroce-dio command that uses this memory."""
        output = self.shell(f"{command} --memory {self.kind} --json")
        if not output.startswith("{"):
            raise LabError(f"{command}:\n{output}")
        return json.loads(output)

    def load(self) -> bytes:
        return b"".join(self.guest.bar[n * CHUNK:(n + 1) * CHUNK]
                        for n in self.chunks)

    def store(self, offset: int, data: bytes) -> None:
        whole = bytearray(self.load())
        whole[offset:offset + len(data)] = data
        for i, n in enumerate(self.chunks):
            self.guest.bar[n * CHUNK:(n + 1) * CHUNK] = (
                whole[i * CHUNK:(i + 1) * CHUNK])


@contextlib.contextmanager
def mapped_bar(guest: PeerGuest, host: Host) -> Iterator[BarMemory]:
    yield BarMemory(guest, host, f"mmap:{guest.bar_path}",
                    list(range(CHUNKS)), host.run)


@contextlib.contextmanager
def gpu_dmabuf(guest: PeerGuest, host: Host) -> Iterator[BarMemory]:
    """A dma-buf must be inherited, so its holder runs the commands."""
    def shell(command: str) -> str:
        return guest.run(f"echo '{command}' > /tmp/ask; cat /tmp/answer")

    guest.run("mkfifo /tmp/ask /tmp/answer")
    holder = host.start(f"sroce-dio-lend {CHUNKS} sh -c "
                        "'while :; do sh < /tmp/ask > /tmp/answer 2>&1; done'")
    try:
        holder.wait_for_output(r"chunks:.*\.")
        chunks = [int(n) for n in re.findall(r"\d+", holder.output)]
        yield BarMemory(guest, host, "dmabuf:9", chunks, shell)
    finally:
        holder.kill()
        holder.wait(check=False)
        guest.run("rm /tmp/ask /tmp/answer")

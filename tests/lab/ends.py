# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A client and a server that share no shell: two guests, or two machines."""

import re
from dataclasses import dataclass
from typing import Protocol

from .guest import Result
from .network import Host, bytes_received_by
from .shell import LabError

TIMEOUT = 600


class Process(Protocol):
    def done(self, timeout: float = 0) -> bool: ...
    def wait(self, timeout: float = 0, check: bool = True) -> Result: ...
    def kill(self) -> None: ...


class Shell(Protocol):
    def start(self, command: str) -> Process: ...
    def run(self, command: str) -> str: ...


@dataclass(frozen=True)
class End:
    shell: Shell
    address: str
    netdev: str
    link: str
    gid_index: int

    def received(self) -> int:
        return bytes_received_by(self.netdev,
                                 self.shell.run("cat /proc/net/dev"))

    def check_received(self, before: int, payload: float) -> None:
        crossed = self.received() - before
        if not 0 < payload <= crossed:
            raise LabError(f"{crossed} bytes came in by {self.netdev}, for a "
                           f"payload of {payload:.0f}")

    def listens(self, port: int) -> bool:
        sockets = self.shell.run("ss -Hltn")
        return bool(re.search(rf":{port}\s", sockets))


def end_of(host: Host, has_gids: bool = True) -> End:
    return End(host, host.address(), host.netdev, host.link,
               host.gid_index(4) if has_gids else 0)


@dataclass(frozen=True)
class Ends:
    client: End
    server: End

    def meet(self, serve: str, ask: str, port: int) -> str:
        """The client's output, once both commands have succeeded."""
        if self.server.listens(port):
            raise LabError(f"TCP port {port} is taken on the server")
        server = self.server.shell.start(serve)
        try:
            while not self.server.listens(port):
                if server.done(0.1):
                    raise LabError("the server ended early:\n"
                                   + server.wait(TIMEOUT).output)
            output = self.client.shell.start(ask).wait(TIMEOUT).output
            server.wait(TIMEOUT)
            return output
        finally:
            if not server.done():
                server.kill()

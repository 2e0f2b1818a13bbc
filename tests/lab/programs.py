# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs rping, perftest and our verbs cases between two hosts in a guest."""

import re
from dataclasses import dataclass
from typing import Dict, List

from .guest import Job
from .network import Host, Pair
from .shell import LabError
from .skips import wait_for_cases

NOBODY = "setpriv --reuid 65534 --regid 65534 --clear-groups"
PERFTEST_PORT = 18515
# perftest's client makes a second connection without waiting for the server
# to listen for it, and a busy machine lets it win that race.
NOBODY_LISTENS = "RDMA_CM_EVENT_REJECTED; error: 8."


@dataclass
class Session:
    """A stock program's server and client."""

    pair: Pair
    server_command: str
    client_command: str
    uses_cm: bool
    tcp_port: int = PERFTEST_PORT

    def run(self, timeout: float = 120) -> str:
        """Client's and server's output, once both have succeeded."""
        for _ in range(3):
            try:
                return self._run_once(timeout)
            except LabError as error:
                if NOBODY_LISTENS not in str(error):
                    raise
        return self._run_once(timeout)

    def run_for_packets(self, count: int, *receivers: Host) -> str:
        """Many programs exit with 0 though nothing has arrived over RDMA."""
        before = [host.counters() for host in receivers]
        output = self.run()
        for host, earlier in zip(receivers, before):
            assert (host.counters() - earlier)["rcvd_packets"] >= count, (
                f"{host.link} received fewer than {count} packets")
        return output

    def _run_once(self, timeout: float) -> str:
        # It is one script, because a guest that counts instructions lets its
        # clock skip ahead while it waits for us.
        client, server = self.pair
        listens = (f"grep -qs ':{self.tcp_port:04X} [0:]* 0A' "
                   "/proc/$!/net/tcp /proc/$!/net/tcp6")
        if self.uses_cm:
            listens = (f"[[ $({server.enter} rdma resource show cm_id) "
                       "= *LISTEN*\"pid $! \"* ]]")
        return client.guest.run(f"""
            log=/tmp/server.$BASHPID
            trap '[ $? = 0 ] || {{
                echo "--- the server"; cat $log; kill -KILL $!; }}' EXIT
            {server.enter} {self.server_command} > $log 2>&1 &
            until {listens}; do kill -0 $!; sleep 0.05; done
            {client.enter} {self.client_command}
            wait $!
            echo "$(<$log)"
            """, timeout)


def rping(pair: Pair, family: int, count: int, size: int) -> Session:
    options = f"-a {pair.server.address(family)} -C {count} -S {size} -V"
    return Session(pair, f"rping -s {options}", f"rping -c {options} -v", True)


def check_pings(output: str, count: int) -> None:
    """rping compares what has gone by READ and come back by WRITE."""
    assert len(re.findall(r"ping data: rdma-ping-\d", output)) == count, output
    assert "mismatch" not in output, output


def run_rping(pair: Pair, family: int = 4, count: int = 3,
              size: int = 10000) -> None:
    check_pings(rping(pair, family, count, size).run(), count)


def device_info(host: Host) -> Dict[str, str]:
    """The fields of ibv_devinfo, by name."""
    output = host.run(f"ibv_devinfo -v -d {host.link}")
    return dict(re.findall(r"^\s*([\w\[ \]]+):\s+(.*?)(?: \(\d+\))?$", output,
                           re.M))


def perftest(pair: Pair, program: str, options: str, family: int = 4,
             uses_cm: bool = False) -> Session:
    client, server = (f"{program} -d {host.link} -F {options}"
                      for host in pair)
    # Without the CM, the ends meet over TCP and the GID picks the family.
    address = pair.server.address(family if uses_cm else 4)
    if not uses_cm:
        client += f" -x {pair.client.gid_index(family)}"
        server += f" -x {pair.server.gid_index(family)}"
    elif family == 4:
        client += " -R"
        server += " -R"
    else:
        client += " -R --ipv6-addr"
        server += f" -R --ipv6-addr --bind_source_ip {address}"
    return Session(pair, server, f"{client} {address}", uses_cm)


def perftest_row(output: str) -> List[float]:
    """The figures under "#bytes  #iterations ..." in perftest's report."""
    found = re.search(r"#bytes.*\n(?:.*\n)*?\s*(\d+\s+\d+\s[\d.\s]+)", output)
    if not found:
        raise LabError(f"perftest reported nothing:\n{output}")
    return [float(figure) for figure in found[1].split()]


def start_verbs(pair: Pair, arguments: str, family: int = 4,
                prefix: str = "") -> Job:
    guest = pair.client.guest
    return guest.start(
        f"{prefix} sroce-verbs-test --gid ipv{family} "
        f"--patience {30 * guest.slowness} "
        f"{pair.client.link} {pair.server.link} {arguments}")


def run_verbs(pair: Pair, arguments: str, family: int = 4,
              timeout: float = 300, prefix: str = "") -> None:
    """Run cases or groups of tests/programs/verbs, none of which may fail."""
    print(wait_for_cases(start_verbs(pair, arguments, family, prefix),
                         timeout))

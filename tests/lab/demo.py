# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Shows rping and ib_write_bw between two namespaces of a guest."""

from .guest import Guest
from .machines import has_kvm
from .network import Host, Network
from .programs import Session, perftest, rping


def _show(host: Host, command: str) -> None:
    print(f"{host.address()}# {command}", flush=True)


def _run(host: Host, command: str) -> None:
    _show(host, command)
    print(host.run(command), end="")


def _run_session(title: str, session: Session) -> None:
    print(f"\n== {title}")
    _show(session.pair.server, f"{session.server_command} &")
    _show(session.pair.client, session.client_command)
    print(session.run(), end="")


def main() -> None:
    print("== Booting a guest, with two namespaces joined by a veth")
    with Guest("demo") as guest:
        pair = Network(guest).veth_pair()
        _run(pair.client, "modprobe sroce")
        for host in pair:
            _run(host, f"rdma link add {host.link} type sroce "
                       f"netdev {host.netdev}")
        _run(pair.client, "rdma link")

        _run_session("Connecting, and checking data sent there and back",
                     rping(pair, 4, count=3, size=48))
        _run_session("Writing to the other host's memory",
                     perftest(pair, "ib_write_bw", "-n 500"))
        guest.check_console()
    if not has_kvm():
        print("\nThe guest's CPUs are emulated: real ones are far faster.")


if __name__ == "__main__":
    main()

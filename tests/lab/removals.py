# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The ways to pull a link, or what it stands on, away from a host."""

from typing import Dict

from .network import Host

_COMMANDS: Dict[str, str] = {
    "link": "rdma link del {0.link}",
    "netdev": "ip -n {0.namespace} link del {0.netdev}",
    "move": "ip -n {0.namespace} link set {0.netdev} netns {0.namespace}-away",
    "namespace": "ip netns del {0.namespace}",
    "module": "rmmod sroce",
    "address": "ip -n {0.namespace} address flush dev {0.netdev}",
    "down": "ip -n {0.namespace} link set {0.netdev} down",
}
REMOVALS = tuple(_COMMANDS)
KEEP_THE_LINK = ("address", "down")
LIMIT_MICROSECONDS = 2_000_000
# In these the debug kernel also takes a netdev apart, or several links, on the
# one CPU that it shares with programs that spin.
LONGER = ("netdev", "move", "namespace", "module")
LONGER_LIMIT_MICROSECONDS = 5_000_000


def command(removal: str, host: Host) -> str:
    return _COMMANDS[removal].format(host)


def until_gone(host: Host) -> str:
    return f"while [ -e {host.port} ]; do sleep 0.05; done"


def remove_in_time(removal: str, host: Host) -> None:
    away = (f"ip netns %s {host.namespace}-away" if removal == "move"
            else ": %s")
    microseconds = int(host.guest.run(f"""
        {away % "add"}
        began=${{EPOCHREALTIME/./}}
        {command(removal, host)}
        {"" if removal in KEEP_THE_LINK else until_gone(host)}
        echo $((${{EPOCHREALTIME/./}} - began))
        {away % "del"}""", timeout=90).split()[-1])
    print(f"the removal took {microseconds} us")
    # Only the debug guest's clock is free of the machine's load.
    if host.guest.flavour == "debug":
        assert microseconds < (LONGER_LIMIT_MICROSECONDS if removal in LONGER
                               else LIMIT_MICROSECONDS)

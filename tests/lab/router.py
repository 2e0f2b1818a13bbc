# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Two hosts in different subnets, each with an ECMP route over two next hops.

The next hops are macvlans of one router, where nftables marks or drops.
"""

import re
from dataclasses import dataclass
from typing import Dict, List, Tuple

from .network import MTU, Host, Namespace, Network, Pair

HOPS = (201, 202)
ROCE = "udp dport 4791"


def set_rules(where: Namespace, hook: str, *rules: str) -> None:
    """Replace a namespace's nftables rules. They see only RoCE packets."""
    lines = "\n".join(f"{ROCE} {rule}" for rule in rules)
    where.run(f"""nft -f - <<END
        flush ruleset
        table inet lab {{
            chain lab {{
                type filter hook {hook} priority 0
                {lines}
            }}
        }}\nEND""")


def rule_counts(where: Namespace) -> List[int]:
    """How many skbs each rule with a counter has seen."""
    return [int(count) for count in re.findall(
        r"counter packets (\d+)", where.run("nft list ruleset"))]


@dataclass
class Router(Namespace):
    pair: Pair

    def hops(self, host: Host) -> List[str]:
        """The netdevs here that are a host's next hops."""
        return [f"hop{host.subnet}_{number}" for number in HOPS]

    def mark(self, sender: Host, family: int) -> None:
        """Set CE on whatever the sender says may have it."""
        # On Linux 7.3, "ip6 ecn set ce" is accepted and does nothing.
        ip, mark = {4: ("ip", "ip ecn set ce"),
                    6: ("ip6", "@nh,0,16 set @nh,0,16 | 0x30")}[family]
        set_rules(self, "forward", f"{ip} saddr {sender.address(family)} "
                  f"{ip} ecn != not-ect {mark}")

    def watch_hops(self, sender: Host) -> None:
        set_rules(self, "forward", *(
            f"iifname {hop} counter" for hop in self.hops(sender)))

    def hop_counts(self, sender: Host) -> Dict[str, int]:
        return dict(zip(self.hops(sender), rule_counts(self)))


def _attach(router: Router, host: Host, peer: Host) -> Tuple[str, str]:
    """The scripts for the router's side and for the host's."""
    port = f"port{host.subnet}"
    gateways = [Host(host.guest, router.namespace, host.subnet, number)
                for number in HOPS]
    here = [f"link add {port} mtu {MTU} up type veth "
            f"peer name {host.netdev} netns {host.namespace}"]
    there = []
    for hop, gateway in zip(router.hops(host), gateways):
        here.append(f"link add {hop} link {port} address {gateway.mac} up "
                    "type macvlan")
    for family in (4, 6):
        # The gateways' addresses exist only in the host's neighbour table.
        there += [f"neighbour add {gateway.address(family)} lladdr "
                  f"{gateway.mac} dev {host.netdev}" for gateway in gateways]
        there.append(f"route add {peer.address(family)} " + " ".join(
            f"nexthop via {gateway.address(family)} dev {host.netdev}"
            for gateway in gateways))
        here += [f"route add {host.address(family)} dev {port}",
                 f"neighbour add {host.address(family)} lladdr {host.mac} "
                 f"dev {port}"]
    return router.ip(*here), host.configure_netdev(*there) + (
        f"{host.enter} sysctl -q net.ipv4.fib_multipath_hash_policy=1 "
        "net.ipv6.fib_multipath_hash_policy=1\n")


def routed_pair(network: Network) -> Router:
    """The hosts have their links."""
    pair = Pair(network.add_host(network.add_namespace("client"), 1, 1),
                network.add_host(network.add_namespace("server"), 2, 2))
    router = Router(network.guest, network.add_namespace("router"), pair)
    network.guest.run("".join([
        f"{router.enter} sysctl -q net.ipv4.ip_forward=1 "
        "net.ipv6.conf.all.forwarding=1\n",
        *_attach(router, *pair), *_attach(router, *pair.swapped()),
        pair.wait_for_path()]))
    pair.add_links()
    return router

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Loads a path with sroce-load and iperf3, and gathers what happened."""

import json
from dataclasses import dataclass, field
from typing import Any, Dict, List, Optional, Sequence, Tuple

from lab.network import Host
from lab.paths import QUEUE_HANDLE, Path, Star, port_of
from lab.shell import LabError

INTERVAL_MS = 50
IPERF_PORT = 5201


@dataclass
class Flow:
    """As sroce-load reports it. Messages count as they complete."""

    interval_bytes: List[int]
    total_bytes: int
    round_us: List[int] = field(default_factory=list)
    failure: str = ""

    @property
    def megabits(self) -> float:
        milliseconds = len(self.interval_bytes) * INTERVAL_MS
        return sum(self.interval_bytes) * 8 / 1000 / milliseconds


@dataclass(frozen=True)
class Load:
    milliseconds: int
    rdma_flows: int = 0
    rdma_options: str = ""
    probe: bool = False
    tcp_flows: int = 0
    tcp_algorithm: str = "cubic"
    head_start_ms: int = 0  # of RDMA over TCP, in whole seconds

    @property
    def rdma_alone_ms(self) -> int:
        return max(self.head_start_ms, 0)

    @property
    def tcp_alone_ms(self) -> int:
        return max(-self.head_start_ms, 0)


@dataclass
class Outcome:
    rdma: List[Flow] = field(default_factory=list)
    tcp: List[Flow] = field(default_factory=list)
    probe: Optional[Flow] = None
    sent_bytes: int = 0  # whole frames, by all the senders
    # Of the receiver's port: (milliseconds since the start, bytes waiting).
    queue: List[Tuple[float, int]] = field(default_factory=list)
    forwarded_packets: int = 0
    dropped_packets: int = 0

    @property
    def flows(self) -> List[Flow]:
        return self.rdma + self.tcp


def _listen_for_tcp(star: Star, sender: Host, algorithm: str) -> str:
    # Only a route gives the listener its algorithm before ECN is negotiated.
    script = f"modprobe tcp_{algorithm}\n"
    for here, there in (sender, star.receiver), (star.receiver, sender):
        script += here.ip(f"route replace {there.address()} dev {here.netdev} "
                          f"congctl {algorithm}")
        # TCP at its best: no window is limited by its buffers.
        script += (f"{here.enter} sysctl -qw "
                   "net.ipv4.tcp_{w,r}mem='4096 1048576 33554432'\n")
    return script + f"""
        {star.receiver.enter} iperf3 -s -1 -i 0 > /dev/null &
        until grep -qs ':{IPERF_PORT:04X} [0:]* 0A' /proc/$!/net/tcp6; do
            kill -0 $!; sleep 0.01
        done
    """


def _commands(star: Star, load: Load,
              senders: Sequence[Host]) -> Dict[str, str]:
    """By the name of the report that each prints."""
    commands = {}
    if load.rdma_flows:
        links = " ".join(host.link for host in senders[:load.rdma_flows])
        probe = (f"--probe {senders[load.rdma_flows].link}" if load.probe
                 else "")
        commands["rdma"] = (
            f"sleep {load.tcp_alone_ms // 1000} && sroce-load --duration "
            f"{load.milliseconds + load.rdma_alone_ms} --interval "
            f"{INTERVAL_MS} {load.rdma_options} {probe} {star.receiver.link} "
            f"{links}")
    # Only the switch limits a host, so one can stand for many.
    if load.tcp_flows:
        commands["tcp"] = (
            f"sleep {load.rdma_alone_ms // 1000} && {senders[-1].enter} "
            f"iperf3 -c {star.receiver.address()} -J -i 0 "
            f"-O {load.tcp_alone_ms // 1000} "
            f"-t {load.milliseconds // 1000} -P {load.tcp_flows}")
    return commands


def _script(star: Star, path: Path, load: Load,
            senders: Sequence[Host]) -> str:
    """One script, as the guest's clock would skip ahead between two."""
    switch, port = star.switch, port_of(star.receiver)
    script = "cd $(mktemp -d)\n"
    if load.tcp_flows:
        script += _listen_for_tcp(star, senders[-1], load.tcp_algorithm)
    script += f"{switch.enter} ip -j -s link > before\n"
    if path.has_queue:
        script += (f"{switch.enter} sroce-watch-queue {port} {QUEUE_HANDLE} "
                   "> queue & watcher=$!\n")
    commands = _commands(star, load, senders)
    script += "".join(f"{command} > {name} & {name}=$!\n"
                      for name, command in commands.items())
    script += "".join(f"wait ${name} || {{ cat {name}; false; }}\n"
                      for name in commands)
    if path.has_queue:
        script += f"""
            kill $watcher; wait $watcher
            {switch.enter} tc -j -s qdisc show dev {port} > qdiscs"""
    return script + f"""
        {switch.enter} ip -j -s link > after
        for name in *; do all+=", \\"$name\\": $(<$name)"; done
        echo "{{${{all#,}}}}" """


def _tcp_flows(report: Dict[str, Any], milliseconds: int) -> List[Flow]:
    """iperf3's receiver gives only each flow's mean rate."""
    intervals = milliseconds // INTERVAL_MS
    return [Flow([round(end["bits_per_second"] / 8000 * INTERVAL_MS)]
                 * intervals, end["bytes"])
            for end in (stream["receiver"]
                        for stream in report["end"]["streams"])]


def _sent_bytes(links: List[Dict[str, Any]], senders: Sequence[Host]) -> int:
    ports = [port_of(host) for host in senders]
    return sum(link["stats64"]["rx"]["bytes"] for link in links
               if link["ifname"] in ports)


def _read_queue(outcome: Outcome, reports: Dict[str, Any],
                milliseconds: int) -> None:
    samples = reports["queue"]
    began = (reports["rdma"]["began_us"] if "rdma" in reports
             else next(us for us, waiting in samples if waiting))
    outcome.queue = [((us - began) / 1000, waiting) for us, waiting in samples
                     if 0 <= us - began < milliseconds * 1000]
    leaf, = (qdisc for qdisc in reports["qdiscs"]
             if qdisc["handle"] == QUEUE_HANDLE)
    outcome.forwarded_packets = leaf["packets"]
    outcome.dropped_packets = leaf["drops"]


def run(star: Star, path: Path, load: Load) -> Outcome:
    senders = star.senders(load.rdma_flows + load.probe + bool(load.tcp_flows))
    with star.along(path, senders):
        reports = json.loads(star.guest.run(
            _script(star, path, load, senders), timeout=1200))

    outcome = Outcome(sent_bytes=_sent_bytes(reports["after"], senders)
                      - _sent_bytes(reports["before"], senders))
    if load.rdma_flows:
        outcome.rdma = [Flow(**flow) for flow in reports["rdma"]["flows"]]
    for flow in outcome.rdma:
        del flow.interval_bytes[:load.rdma_alone_ms // INTERVAL_MS]
    if load.probe:
        outcome.probe = Flow(**reports["rdma"]["probes"][0])
    if load.tcp_flows:
        outcome.tcp = _tcp_flows(reports["tcp"], load.milliseconds)
    if path.has_queue:
        _read_queue(outcome, reports, load.milliseconds)
    if outcome.sent_bytes < sum(flow.total_bytes for flow in outcome.flows):
        raise LabError(f"only {outcome.sent_bytes} bytes reached the switch")
    return outcome

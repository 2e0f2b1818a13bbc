# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""QPs and programs that share a host do not suffer for each other's trouble.

The long tests have limits in time, so their guest counts instructions.
"""

import json

import pytest

from lab.flows import Flows
from lab.guest import Guest
from lab.network import Network, Pair
from lab.paths import Star, add_qdiscs
from lab.programs import perftest
from lab.waiting import wait_for_packets, wait_until

pytestmark = pytest.mark.guests("7.3", "debug")

SLOW_CLASS = 32
# Source ports are random. With the usual 1,024 buckets, one run in 32 would
# have the small messages in a bulk QP's bucket, and measure that instead.
MORE_BUCKETS = {"fq": "fq orphan_mask 1048575",
                "fq_codel": "fq_codel flows 65535"}
each_qdisc = pytest.mark.parametrize("qdisc", ["pfifo", "fq", "fq_codel"])


def start_stream(sender, receiver, options=""):
    return sender.guest.start(
        f"sroce-load --op write --qps 32 --duration 600000 --ack-timeout 0 "
        f"{options} {receiver.link} {sender.link}")


@pytest.mark.parametrize("by", ["destination", "class"])
def test_slow_class_holds_up_only_its_own_qps(network, by):
    star = Star(network)
    sender, other = star.senders(2)
    slow, match, options = other, f"dst {other.address()}", ""
    if by == "class":
        slow, match = star.receiver, f"tos {SLOW_CLASS} 0xfc"
        options = f"--traffic-class {SLOW_CLASS}"
    sender.run(f"""tc -batch - <<END
        qdisc add dev {sender.netdev} root handle 1: prio bands 2 \
            priomap {"0 " * 16}
        qdisc add dev {sender.netdev} parent 1:2 handle 2: \
            tbf rate 16kbit burst 2k limit 64m
        filter add dev {sender.netdev} parent 1: protocol ip u32 \
            match ip {match} flowid 1:2\nEND""")

    def waiting_bytes():
        shown = sender.run(f"tc -j -s qdisc show dev {sender.netdev}")
        return json.loads(shown)[0]["backlog"]

    start_stream(sender, slow, options)
    assert wait_until(network.guest, lambda: waiting_bytes() > 8000)
    # Behind the slow class's packets, these would take hours.
    Flows(Pair(sender, star.receiver), qps=32)
    Flows(Pair(star.receiver, sender), qps=32, read=True)
    assert 0 < waiting_bytes() < 256 * 1024


def test_dead_neighbour_holds_up_nobody(network):
    star = Star(network)
    sender, doomed = star.senders(2)
    stream = perftest(Pair(sender, doomed), "ib_send_bw",
                      "-c UD -s 1024 --run_infinitely")
    server = doomed.start(stream.server_command)
    doomed.run("sh -c 'until ss -Hltn | grep .; do sleep 0.1; done'")
    sender.start(stream.client_command)
    wait_for_packets(doomed, 100)
    server.kill("STOP")

    # For a minute, the stack now keeps more than any local queue holds.
    neigh = f"net.ipv4.neigh.{sender.netdev}"
    sender.run(f"sysctl -q {neigh}.retrans_time_ms=20000 "
               f"{neigh}.unres_qlen_bytes={16 << 20}")
    doomed.run(f"ip link set {doomed.netdev} arp off")
    sender.run(f"ip neighbour del {doomed.address()} dev {sender.netdev}")
    before = sender.counters()
    assert wait_until(network.guest, lambda: (
        sender.counters() - before)["sent_packets"] > 10000)
    assert "INCOMPLETE" in sender.run(f"ip neighbour show {doomed.address()}")
    Flows(Pair(star.receiver, sender), qps=32, read=True)
    assert not sender.counters()["local_drops"]


@pytest.fixture(scope="module")
def counting_star():
    with Guest("7.3", count_instructions=True) as guest:
        yield Star(Network(guest))
        guest.check_console()


def load_slow_netdev(star, qdisc, options):
    sender, = star.senders(1)
    shaper = "tbf rate 100mbit burst 64k limit 100m"
    with add_qdiscs(sender, [shaper, qdisc]):
        report = json.loads(star.guest.run(
            f"sroce-load {options} {star.receiver.link} {sender.link}", 1200))
    assert not {flow["failure"] for flow in report["flows"]} - {""}
    return report


def timed(test):
    for mark in (pytest.mark.long, pytest.mark.needs_qemu,
                 pytest.mark.guests("7.3"),
                 pytest.mark.usefixtures("flavour")):
        test = mark(test)
    return test


@timed
@each_qdisc
def test_thousand_readers(counting_star, qdisc):
    report = load_slow_netdev(
        counting_star, qdisc,
        "--op read --qps 1024 --depth 1 --size 32768 --duration 100")
    assert min(flow["total_bytes"] for flow in report["flows"])


@timed
@each_qdisc
@pytest.mark.parametrize("operation", ["write", "read"])
def test_small_message_beside_bulk(counting_star, qdisc, operation):
    sender, = counting_star.senders(1)
    report = load_slow_netdev(
        counting_star, MORE_BUCKETS.get(qdisc, qdisc),
        f"--op {operation} --qps 32 --size 16384 --depth 8 --duration 1000 "
        f"--probe {sender.link}")
    delays = report["probes"][0]["round_us"]
    # Not the drain afterwards, in which a QP that was marked may be alone.
    mbps = sum(sum(flow["interval_bytes"])
               for flow in report["flows"]) / 125000
    print(f"worst {max(delays)} us, {mbps:.1f} Mb/s")
    assert len(delays) > 20 and max(delays) <= 20000
    assert mbps > 85


@timed
@pytest.mark.parametrize("hosts", ["one_host", "two_hosts"])
def test_greedy_process_leaves_a_third(counting_star, hosts):
    sender, = counting_star.senders(1)
    receiver = sender if hosts == "one_host" else counting_star.receiver
    used, elapsed, moved = map(int, counting_star.guest.run(f"""
        cd /sys/fs/cgroup
        [ -e cgroup.procs ] || {{ mount -t cgroup2 none $PWD; cd $PWD; }}
        echo +cpu > cgroup.subtree_control
        mkdir greedy_{hosts} other_{hosts}
        echo 5000 100000 > greedy_{hosts}/cpu.max
        echo 0 > {sender.port}/hw_counters/lifespan
        moved() {{
            cd {sender.port}/hw_counters
            echo $(($(<same_host_bytes) + 1024 * $(<sent_packets)))
        }}
        start=$(moved)
        (echo $BASHPID > greedy_{hosts}/cgroup.procs
         exec sroce-load --op write --qps 32 --depth 128 --size 8388608 \
            --ack-timeout 20 --duration 600000 {receiver.link} {sender.link}) &
        until (($(moved) > start + 50000000)); do sleep 0.01; done
        start=$(moved)
        (echo $BASHPID > other_{hosts}/cgroup.procs
         began=${{EPOCHREALTIME/.}}
         while ((${{EPOCHREALTIME/.}} < began + 500000)); do :; done
         read -r _ used < other_{hosts}/cpu.stat
         echo $used $((${{EPOCHREALTIME/.}} - began)))
        echo $(($(moved) - start))
        kill $!; wait""", 1200).split()[:3])
    print(f"{used / elapsed:.0%} of the CPU, beside {moved} bytes")
    assert moved > 10000000 and used >= elapsed / 3

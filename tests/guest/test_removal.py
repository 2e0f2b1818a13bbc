# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Whatever is pulled away under traffic, its users get errors, and soon."""

import random
import re

import pytest

from lab.flows import Flows
from lab.programs import perftest, run_verbs, start_verbs
from lab.removals import (KEEP_THE_LINK, REMOVALS, command, remove_in_time,
                          until_gone)
from lab.storage import initial_pair, nvme_target
from lab.waiting import wait_for_packets

# Debian 12 differs from the 6.12 guest in its programs, not in its kernel.
each_kernel = pytest.mark.guests("7.3", "6.12", "debug")

SILENCE = ["transport retry counter exceeded"]
DEVICE_GONE = ["Work Request Flushed Error", "no device"]


def cases(all_of_them, on_stock, on_debug):
    """Those that are not named for a guest are left to the long run."""
    def marks(case):
        if case in on_debug:
            return [pytest.mark.quick_on_debug]
        return [each_kernel] + [pytest.mark.long] * (case not in on_stock)

    return [pytest.param(case, marks=marks(case)) for case in all_of_them]


def hosts_for(network, removals):
    """On a bridge, so that one's netdev does not take the other's along."""
    if "module" in removals:
        network.guest.drop_shared()
    return network.bridged_pair().pair.add_links()


def start_ready(pair, *names):
    """Only a stream may time out: a removal may be slower than any retries."""
    programs = [start_verbs(pair, f"--ack-timeout {16 * (name == 'stream')} "
                            f"removal.{name}") for name in names]
    for program in programs:
        program.wait_for_output("ready")
    return programs


def end_of(stream):
    return re.search("ended with: (.*)", stream.wait().output)[1]


@pytest.mark.parametrize("removal", cases(
    REMOVALS, on_stock=["netdev"], on_debug=["link"]))
@pytest.mark.on_every_guest
def test_own_side(network, removal):
    pair = hosts_for(network, [removal])
    stream, *others = start_ready(pair, "stream", *(
        [] if removal in KEEP_THE_LINK else ["sleeping", "polling"]))
    # They never give up first, so a removal that waits for them times out.
    remove_in_time(removal, pair.client)
    assert end_of(stream) in (SILENCE if removal in KEEP_THE_LINK else
                              DEVICE_GONE + SILENCE * (removal != "link"))
    for program in others:
        assert "1 cases passed" in program.wait().output


@pytest.mark.long
@each_kernel
@pytest.mark.parametrize("removal", sorted(set(REMOVALS) - {"module"}))
@pytest.mark.on_every_guest
def test_other_side(network, removal):
    pair = hosts_for(network, [removal])
    stream, = start_ready(pair, "stream")
    remove_in_time(removal, pair.server)
    assert end_of(stream) in SILENCE


@each_kernel
@pytest.mark.quick_on_debug
def test_objects(network):
    bridge = network.bridged_pair()
    with bridge.faults("delay 2ms"):
        run_verbs(bridge.pair.add_links(), "removal.objects")


@pytest.mark.parametrize("pulled", [
    pytest.param("link", marks=pytest.mark.guests("7.3", "debug")),
    pytest.param("server", marks=[each_kernel, pytest.mark.long]),
    pytest.param("client", marks=[each_kernel, pytest.mark.long])])
@pytest.mark.on_every_guest
def test_ib_write_bw_exits(network, pulled):
    """Its client only polls."""
    pair = network.veth_pair().add_links()
    session = perftest(pair, "ib_write_bw", "--run_infinitely -t 4")
    server = pair.server.start(session.server_command)
    pair.server.run("sh -c 'until ss -Hltn | grep .; do sleep 0.1; done'")
    client = pair.client.start(session.client_command)
    wait_for_packets(pair.server, 100)
    if pulled == "link":
        remove_in_time("link", pair.client)
    else:
        (client if pulled == "client" else server).kill()
    result = client.wait(check=False)
    if pulled != "client":
        assert re.search("Completion with error|poll CQ failed|post send",
                         result.output), result.output
    server.kill()
    server.wait(check=False)
    assert " type RC " not in network.guest.run(
        f"rdma resource show qp link {pair.server.link}")


@pytest.mark.long
@each_kernel
@pytest.mark.parametrize("brake", [
    "sroce link set {0.link} rate 1kbit",
    "tc qdisc add dev {0.netdev} root tbf rate 8bit burst 10k limit 100m"],
    ids=["rate", "queue"])
@pytest.mark.on_every_guest
def test_connections_that_cannot_send(network, brake):
    """The core waits for each connection's last datagram."""
    pair = network.veth_pair().add_links()
    for port in range(7000, 7003):
        options = f"-a {pair.server.address()} -p {port}"
        server = pair.server.start(f"stdbuf -oL rping -s -d {options}")
        server.wait_for_output("rdma_listen")
        client = pair.client.start(f"stdbuf -oL rping -c -d {options}")
        client.wait_for_output("ESTABLISHED")
        client.kill("STOP")
    flows = Flows(pair, qps=64, size=4096)
    pair.client.run(brake.format(pair.client))
    flows.start_round()
    network.guest.run("sleep 0.5")
    remove_in_time("link", pair.client)


@pytest.mark.parametrize("seed", cases(range(1, 13), [1], []))
def test_races(network, seed):
    """Removals meet each other, and programs that make and use objects."""
    chance = random.Random(seed)
    removals = chance.sample(sorted(set(REMOVALS) - {"move"}), 3)
    pair = hosts_for(network, removals)
    victims = [chance.choice(pair) for _ in removals]
    busy = [start_verbs(pair, f"--seed {seed} --ack-timeout 12 --patience 1 "
                        + " ".join([case] * 50))
            for case in ("removal.objects", "fresh")]
    stream, = start_ready(pair, "stream")

    # One removal may leave another nothing to remove.
    network.guest.run("\n".join([
        *(f"(sleep 0.0{chance.randrange(100):02}; {command(removal, host)}) &"
          for removal, host in zip(removals, victims)),
        f"sleep 0.0{chance.randrange(100):02}",
        f"kill -KILL -- -$(<{chance.choice(busy).pid_file}) || true",
        "wait",
        *(until_gone(host) for removal, host in zip(removals, victims)
          if removal not in KEEP_THE_LINK)]))
    assert end_of(stream) in DEVICE_GONE + SILENCE
    network.guest.end_jobs()
    run_verbs(network.veth_pair().add_links(), "fresh.send")


@pytest.mark.guests("7.3", "6.12", "debug")
@pytest.mark.parametrize("removal, side", [
    pytest.param("netdev", "client", marks=pytest.mark.guests("7.3")),
    *(pytest.param(*case, marks=pytest.mark.long)
      for case in [("link", "client"), ("link", "server"),
                   ("module", "client"), ("address", "client"),
                   ("address", "server")])])
@pytest.mark.needs_qemu
def test_nvme(network, guest, removal, side):
    guest.drop_shared()
    with initial_pair(network) as pair, nvme_target(
            pair.add_links().server, 1 << 24, pair.client) as nvme:
        fio = guest.start(f"""
            fio --name load --filename {nvme.connect()} --direct 1 \
                --ioengine libaio --iodepth 16 --rw randrw --bs 16k \
                --time_based --runtime 1h""")
        wait_for_packets(pair.server, 200)
        host = getattr(pair, side)
        remove_in_time(removal, host)
        # A host that still has its own link keeps trying until it is told.
        if side == "server" or removal in KEEP_THE_LINK:
            nvme.wait_for_state("connecting")
            nvme.disconnect()
        assert "io_u error" in fio.wait(check=False).output

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Trees of aggregation nodes give right results, or else errors."""

import re
import subprocess
from pathlib import Path

import pytest

from lab.aggregation import Node

pytestmark = pytest.mark.guests("7.3")
long = pytest.mark.long


class Tree:
    """Four members on the client. The root is on the server."""

    def __init__(self, pair, levels, family=4, key=""):
        self.host = pair.client
        self.nodes = [Node(pair.server, 1100, None, family, key)]
        for _ in range(levels - 2):
            self.nodes.append(
                Node(pair.server, 1101, self.nodes[-1], family, key))
        top = self.nodes[-1]
        self.leaves = [top] if levels == 1 else [
            Node(host, 1102, top, family, key) for host in pair]
        self.nodes += self.leaves[:2 * (levels > 1)]

    def start(self, case, ranks=range(4), name="test", size=4, key=""):
        width = 4 // len(self.leaves)
        return self.host.start(
            f"env SROCE_AGG_KEY_FILE={key} "
            f"sroce-agg-members {case} {name} {size} {width} " + " ".join(
                f"{rank} '{self.leaves[rank // width].address}'"
                for rank in ranks))

    def run(self, *cases):
        for case in cases:
            self.start(case).wait(600)

    def wait_until_empty(self):
        return [node.wait_until_empty() for node in self.nodes][0]


def test_parts_that_need_no_device(tmp_path):
    output = subprocess.check_output(
        ["make", "-s", "check", "WERROR=1", f"OUT={tmp_path}"], text=True,
        cwd=Path(__file__).parents[1] / "programs" / "agg")
    assert output.splitlines() == [
        "108 kinds agree", "the workers share their jobs",
        "the window fits each link"]


@pytest.mark.parametrize("levels, family, cases", [
    (1, 6, "shapes"), (2, 4, "kinds"),
    pytest.param(2, 4, "shapes tickets", marks=long),
    pytest.param(1, 4, "kinds tickets", marks=long),
    pytest.param(3, 6, "kinds shapes tickets", marks=long)])
def test_results(pair, levels, family, cases):
    tree = Tree(pair, levels, family)
    tree.run(*cases.split())
    root = tree.wait_until_empty()
    assert root["small_operations"] and root["streamed_operations"]
    assert root["groups_formed"] == root["locks"] == len(cases.split())
    assert root["groups_failed"] == root["protocol_errors"] == 0


@long
def test_on_rxe(network):
    network.driver = "rxe"
    Tree(network.veth_pair().add_links(), 2).run("shapes")


def test_loss(network):
    bridge = network.bridged_pair()
    for host in bridge.pair.add_links():
        host.segment_in_software()
    tree = Tree(bridge.pair, 2)
    members = tree.start("endless")
    members.wait_for_output("round")
    with bridge.faults("loss 3% delay 1ms reorder 3%"):
        rounds = max(map(int, re.findall(r"round (\d+)", members.output)))
        members.wait_for_output(f"round {rounds + 40}")
    assert "ended" not in members.output
    assert bridge.pair.counters()["retransmitted_packets"]


def test_a_waiting_group_loses_the_lock(pair):
    Tree(pair, 2).run("overtaken")


@long
def test_groups_take_turns(pair):
    tree = Tree(pair, 2)
    groups = [tree.start("endless", name=name) for name in "abc"]
    for members in groups:
        members.wait_for_output("round 24")
    assert not any("ended" in members.output for members in groups)
    root = tree.nodes[0].statistics()
    assert root["lock_waits"] and root["locks"] > 12
    assert root["ring_bytes"] == 3 << 19


@pytest.mark.parametrize("levels", [pytest.param(1, marks=long), 2])
def test_disagreements(pair, levels):
    tree = Tree(pair, levels)
    tree.run("disagreements")
    for ranks, size, error in ([0], 4, "EEXIST"), ([3], 5, "EBADE"):
        first = tree.start("refused", [0])
        second = tree.start("refused", ranks, size=size)
        assert first.wait().output == second.wait().output == f"{error}\n"
    tree.wait_until_empty()


@long
def test_nobody_comes(pair):
    tree = Tree(pair, 2)
    assert tree.start("refused", [0]).wait().output == "ETIMEDOUT\n"
    tree.wait_until_empty()
    for node in tree.nodes[:2]:
        node.job.kill()
        assert tree.start("refused", [0]).wait().output == "ECONNREFUSED\n"


@pytest.mark.parametrize("victim, signal", [
    ("member", "KILL"), *(
        pytest.param(*case, marks=long) for case in [
            ("member", "STOP"), ("root", "KILL"), ("root", "STOP"),
            ("leaf", "KILL"), ("leaf", "STOP")])])
def test_deaths(pair, victim, signal):
    tree = Tree(pair, 2)
    others, last = tree.start("endless", range(3)), tree.start("endless", [3])
    others.wait_for_output("round")
    job = {"member": last, "root": tree.nodes[0].job,
           "leaf": tree.leaves[1].job}[victim]
    job.kill(signal)
    error = "ECONNRESET" if signal == "KILL" else "ETIMEDOUT"
    assert others.wait(30).output.count(f"ended: {error}") == 3
    job.kill()
    for node in tree.nodes:
        if node.job is not job:
            assert node.wait_until_empty()["groups_failed"] <= 1
    if victim == "member":
        tree.run("tickets")


def test_rebuilding_a_healthy_group(pair):
    Tree(pair, 2).run("rebuilt")


@pytest.mark.parametrize("restarts", [1, pytest.param(12, marks=long)])
def test_rebuilding_after_restarts(pair, restarts):
    tree = Tree(pair, 2)
    members = tree.start("resilient")
    for count in range(restarts + 1):
        if count:
            node = tree.nodes[count % 3]
            node.job.kill()
            node.job.wait(check=False)
            node.start()
        for rank in range(4):
            members.wait_for_output(f"rank {rank} works after {count}")


def write_key(pair, name, text):
    (pair.client.guest.io / name).write_bytes(text.encode())
    return f"/io/{name}"


def test_keys(pair):
    """The strangers claim a rank that is taken, which would end the group."""
    key = write_key(pair, "key", "sixteen letters!")
    tree = Tree(pair, 2, key=key)
    first = tree.start("rebuilt", range(2), key=key)
    leaf = tree.leaves[0]
    while leaf.statistics()["connections"] < 4:
        assert not first.output
    for other, error in (
            ("", "EKEYREJECTED"),
            (write_key(pair, "wrong", "sixteen letters?"), "EKEYREJECTED"),
            (write_key(pair, "short", "fifteen letters\n"), "ENOKEY")):
        stranger = tree.start("refused", [0], key=other)
        assert stranger.wait().output == f"{error}\n"
    asked = pair.client.start(f"sroce-aggd -s '{leaf.address}'")
    assert "lacks the key" in asked.wait(check=False).output
    tree.start("rebuilt", range(2, 4), key=write_key(
        pair, "edited", "sixteen letters!\r\n")).wait()
    first.wait()
    assert leaf.wait_until_empty()["refused_keys"] == 3
    pair.client.run(f"sroce-agg-malformed '{tree.nodes[0].address}' {key}")
    assert tree.nodes[0].wait_until_empty()["refused_keys"] == 4


def test_key_on_one_side(pair):
    key = write_key(pair, "key", "k" * 1024 + "\n")
    tree = Tree(pair, 1)
    tree.start("rebuilt", key=key).wait()
    tree.leaves = [Node(pair.server, 1102, Node(pair.server, 1101, None, 4,
                                                key))]
    assert tree.start("refused", [0]).wait().output == "EKEYREJECTED\n"


def test_wrong_options(pair):
    for option, status, complaint in (
            ("-k /nowhere", 1, "No such file"), ("-k /", 1, "Is a directory"),
            ("-k /dev/null", 1, "16 to 1024"),
            (f"-k {write_key(pair, 'long', 'k' * 1025)}", 1, "16 to 1024"),
            ("--threads 0", 2, "1 to 64"), ("--threads 65", 2, "1 to 64")):
        result = pair.client.start(f"sroce-aggd {option}").wait(check=False)
        assert result.status == status and complaint in result.output


def test_addresses(pair):
    address = Node(pair.server, 4792, family=6).host.address(6)
    for form in address, f"[{address}]":
        assert "groups" in pair.client.run(f"sroce-aggd -s '{form}'")
    for option in "--listen", "--parent", "--statistics":
        result = pair.client.start(f"sroce-aggd {option} 10.0.1.1:4k").wait(
            check=False)
        assert result.status == 2
        assert f"{option} takes an address such as" in result.output
    assert pair.client.run(
        "sroce-agg-members refused test 4 4 0 '[fd00::1'") == "EINVAL\n"


def test_malformed_messages(pair):
    tree = Tree(pair, 1)
    members = tree.start("endless")
    members.wait_for_output("round")
    pair.client.run(f"sroce-agg-malformed '{tree.nodes[0].address}'")
    assert "ended" not in members.output
    members.kill()
    assert tree.wait_until_empty()["protocol_errors"] >= 34

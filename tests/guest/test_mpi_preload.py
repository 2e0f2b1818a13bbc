# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""MPI programs give right results with the aggregation library preloaded.

The cases are those of tests/programs/agg_mpi, and check their own results.
"""

import re

import pytest

from lab.aggregation import Node
from lab.cluster import Cluster, Link
from lab.guest import Guest
from lab.network import Network
from lab.peer import PeerGuest
from lab.shell import CHECKOUT, run

pytestmark = pytest.mark.guests("7.3")
long = pytest.mark.long
needs_qemu = pytest.mark.needs_qemu
both_mpis = pytest.mark.parametrize("mpi", ["openmpi", "mpich"])

# Shared memory, by copies that need the sender's help.
LAUNCHERS = {
    "openmpi": "mpirun.openmpi --allow-run-as-root --oversubscribe "
               "--mca pml ob1 --mca btl self,sm --mca smsc ^cma",
    "mpich": "env UCX_TLS=self,posix mpirun.mpich"}
ORDINARY = "threads results progress broadcasts requests arguments"
BACK_TO_MPI = "this communicator goes back to MPI"


class Job:
    """Three ranks on the client, and their node on the server."""

    def __init__(self, pair, mpi, cases, change=""):
        self.node = Node(pair.server, 4792)
        self.stop_file = pair.client.guest.io / "stop"
        self.stop_file.unlink(missing_ok=True)
        (pair.client.guest.io / "rank").write_text(f"""
            rank=$OMPI_COMM_WORLD_RANK$PMI_RANK
            export SROCE_AGG_NODE={pair.server.address()} SROCE_AGG_SIZES=all
            preload=libsroce-agg-{mpi}.so
            {change}
            LD_PRELOAD=$preload exec sroce-agg-program.{mpi} {cases}""")
        self.ranks = pair.client.start(f"{LAUNCHERS[mpi]} -n 3 bash /io/rank")

    def finish(self, timeout=120):
        output = self.ranks.wait(timeout).output
        assert output.count("is content") == 3, output
        return output

    def operations(self):
        counted = self.node.wait_until_empty()
        return counted["small_operations"] + counted["streamed_operations"]

    def finish_in_tree(self):
        output = self.finish()
        assert "sroce-agg:" not in output, output
        assert self.operations() == sum(
            map(int, re.findall(r"expects (\d+)", output)))


@both_mpis
def test_calls_go_through_the_tree(pair, mpi):
    Job(pair, mpi, f"{ORDINARY} communicators last_words").finish_in_tree()


@long
@both_mpis
def test_the_cases_pass_without_the_library(pair, mpi):
    job = Job(pair, mpi, f"{ORDINARY} communicators last_words", "preload=")
    job.finish()
    assert job.operations() == 0


@long
@both_mpis
def test_many_communicators(pair, mpi):
    Job(pair, mpi, "many").finish_in_tree()


@long
def test_finalize_from_fortran(pair):
    Job(pair, "openmpi", "results", "export LIKE_FORTRAN=1").finish_in_tree()


@pytest.mark.parametrize("mpi, change, message", [
    ("openmpi", "((rank != 1)) || export NO_THREADS=1",
     "not every rank's MPI has MPI_THREAD_MULTIPLE"),
    *(pytest.param(*case, marks=long) for case in [
        ("mpich", "((rank)) || unset SROCE_AGG_NODE",
         "not every rank has SROCE_AGG_NODE"),
        ("openmpi", "((rank)) || SROCE_AGG_NODE+=:1",
         "rank 0: a node cannot be reached"),
        ("openmpi", "SROCE_AGG_NODE+=:4k",
         "rank 0: SROCE_AGG_NODE takes an address"),
        ("openmpi", "((rank != 2)) || SROCE_AGG_SIZES=8K-4K",
         "SROCE_AGG_SIZES takes auto, all, or a range"),
        ("openmpi", "SROCE_AGG_SIZES=64K",
         "SROCE_AGG_SIZES takes auto, all, or a range"),
        ("openmpi", "((rank != 2)) || unset SROCE_AGG_SIZES",
         "the ranks differ in SROCE_AGG_SIZES")])],
    ids=["no_threads", "no_node", "wrong_node", "malformed_node",
         "backward_sizes", "malformed_sizes", "different_sizes"])
def test_all_is_left_to_mpi(pair, mpi, change, message):
    job = Job(pair, mpi, "results communicators", change)
    assert job.finish().count(message) == 1
    assert job.operations() == 0


@pytest.mark.parametrize("mpi, cases", [
    ("openmpi", "some_splits"), *(
        pytest.param(mpi, "all_splits", marks=long) for mpi in LAUNCHERS)])
def test_only_some_ranks_finish(pair, mpi, cases):
    job = Job(pair, mpi, f"{cases} split_at_end")
    output = job.finish(600)
    assert output.count(BACK_TO_MPI) >= output.count("was broken") > 5
    job.node.wait_until_empty()


@long
@both_mpis
def test_ranks_disagree_on_a_length(pair, mpi):
    assert "members disagree" in Job(pair, mpi, "mismatch").finish()


@pytest.mark.parametrize("mpi", [pytest.param("openmpi", marks=long), "mpich"])
def test_node_is_killed(pair, mpi):
    job = Job(pair, mpi, "endless results communicators")
    job.ranks.wait_for_output("running")
    job.node.job.kill()
    job.ranks.wait_for_output(BACK_TO_MPI)
    job.stop_file.touch()
    job.finish()


@long
@needs_qemu
def test_node_dies_unheard_by_one_host(network):
    """The others get one more result, and then wait for that host's rank."""
    cluster = Cluster(network, 3, Link(1000), Link(1000))
    stop_file = network.guest.io / "stop"
    stop_file.unlink(missing_ok=True)
    ranks = network.guest.start(cluster.mpirun(
        f"{cluster.preload()} -x SROCE_AGG_SIZES=all",
        "sroce-agg-program.openmpi endless_short"))
    ranks.wait_for_output("running")
    cluster.hosts[1].run(f"""nft -f - <<END
        table ip deaf {{
            chain input {{
                type filter hook input priority 0
                ip saddr {cluster.node.host.address()} udp dport 4791 drop
            }}
        }}\nEND""")
    cluster.node.statistics()  # the others' last call ends meanwhile
    cluster.node.job.kill()
    ranks.wait_for_output(BACK_TO_MPI)
    stop_file.touch()
    assert ranks.wait().output.count("is content") == 3


@long
@needs_qemu
def test_gpu_memory(flavour):
    if flavour != "7.3":
        pytest.skip("only the 7.3 guest has the mock libcuda")
    with PeerGuest(flavour) as guest:
        guest.run("modprobe sroce_mock_gpu")
        pair = Network(guest).veth_pair().add_links()
        for mpi in LAUNCHERS:
            job = Job(pair, mpi, "gpu")
            assert job.finish(300).count(BACK_TO_MPI) == 3
            assert job.operations() > 24
            job.node.job.kill()
        guest.check_console()


@long
def test_a_range_of_sizes(pair):
    job = Job(pair, "openmpi", "results broadcasts", "SROCE_AGG_SIZES=9-24000")
    job.finish()
    # A pair is reduced, and pairs and twice 6,000 integers are broadcast.
    assert job.operations() == 4


def chosen_sizes(output, name):
    return dict(re.findall(
        rf"{name} \(.*: MPI_(\w+)'s sizes for the tree: (.*)", output))


def measuring_job(pair, cases, tree_wins_up_to):
    return Job(pair, "openmpi", cases, "unset SROCE_AGG_SIZES; export "
               f"SROCE_AGG_VERBOSE=1 FAKE_CLOCK={tree_wins_up_to}")


@long
def test_ranks_agree_on_what_they_measure(pair):
    job = measuring_job(pair, "results ageing", 8192)
    output = job.finish(300)
    sizes = dict.fromkeys(["Barrier", "Iallreduce", "Reduce", "Bcast"], "none")
    for name in "MPI_COMM_WORLD", "whole", "part":
        assert chosen_sizes(output, name) == sizes | {"Allreduce": "0-8192"}
        assert (f"{name} (" in "".join(re.findall(".* us\n", output))) == (
            name != "whole")
    assert job.node.wait_until_empty()["groups_formed"] == 3


@long
def test_the_group_is_left_if_nothing_is_won(pair):
    job = measuring_job(pair, "ageing endless_short", 0)
    job.ranks.wait_for_output("running")
    assert job.node.wait_until_empty()["groups_formed"] == 1
    job.stop_file.touch()
    assert set(chosen_sizes(job.finish(), "MPI_COMM_WORLD").values()) == {
        "none"}


@long
@needs_qemu
@pytest.mark.parametrize("node_link, sizes", [
    (Link(40), "0-(.*-)?"), (Link(10, 1000), "none")],
    ids=["fast", "slow"])
def test_the_nodes_link_decides(flavour, node_link, sizes):
    """The clock counts instructions, so the host's load does not matter.

    With four hosts, the two ways are about equally fast at 8 and 16 KiB.
    """
    with Guest(flavour, count_instructions=True) as guest:
        cluster = Cluster(Network(guest), 4, Link(10, 1000), node_link)
        output = guest.run(cluster.mpirun(
            f"{cluster.preload()} -x SROCE_AGG_VERBOSE=1",
            "sroce-agg-program.openmpi progress"), 900)
    print(output)
    assert re.fullmatch(
        sizes, chosen_sizes(output, "MPI_COMM_WORLD")["Allreduce"])


@pytest.fixture(scope="module")
def choose(tmp_path_factory):
    program = tmp_path_factory.mktemp("choose") / "sroce-agg-choose"
    run("make", "-sC", CHECKOUT / "tests/programs/agg_mpi", "WERROR=1",
        f"OUT={program.parent}", program)
    return program


@pytest.mark.parametrize("ways, last_step_and_sizes", [
    ("20,1000 60,600", "4194304: 0-"),
    ("2000,1.25 6000,0.7", "65536: 0-"),
    ("100,1000 30,500", "4194304: 262144-"),
    ("22000,1.25 1000,0.83", "262144: 262144-"),
    ("5000,0.8 1000,0.83", "65536:"),
    ("2000,0.3 6000,0.83", "65536: 0-1024"),
    ("20,100 60,600", "1048576: 0-1024"),
    ("100,1000 105,950", "4194304:"),
    ("20,1000 60,600 16384", "4194304: 0-8192 65536-"),
    ("1000,500 9000,1000", "4194304: 0-4194304"),
    ("100000,100 300000,200", "8: 0-8")],
    ids=["tree_wins", "slow_links", "tree_starts_late",
         "tree_catches_up", "slow_tie", "slow_bottleneck",
         "node_is_bottleneck", "tie", "one_step_is_lost", "lead_shrinks",
         "too_slow_to_climb"])
def test_choice_of_sizes(choose, ways, last_step_and_sizes):
    assert run(choose, *ways.split()) == last_step_and_sizes

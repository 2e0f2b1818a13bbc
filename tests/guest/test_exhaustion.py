# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Running out of memory, or into a limit, gives an error and does no harm."""

import itertools

import pytest

from lab.allocations import PAGES, SLAB, failing
from lab.leaks import checked_for_leaks
from lab.network import Pair
from lab.programs import run_verbs

CGROUPS = "/sys/fs/cgroup"

on_debug = pytest.mark.guests("debug")


@pytest.mark.guests("7.3", "6.12", "debug")
def test_quotas(guest, pair):
    guest.run(f"""
        [ -e {CGROUPS}/cgroup.procs ] || mount -t cgroup2 none {CGROUPS}
        echo +memory +rdma > {CGROUPS}/cgroup.subtree_control
        mkdir {CGROUPS}/verbs""")
    try:
        run_verbs(pair, "quotas")
    finally:
        guest.run(f"rmdir {CGROUPS}/verbs")


def fail_each_in_verbs(pair, arguments):
    with failing(pair.client.guest):
        run_verbs(pair, arguments, timeout=900)


def fail_some_in_transfers(pair, cases, percent):
    with failing(pair.client.guest, atomic_only=True) as failures:
        failures.set(SLAB, probability=percent)
        run_verbs(pair, f"--mtu 1024 {cases}")
        assert failures.count(SLAB)


def fail_in_link_add(host, ordinals):
    """Deeper frames are the core's, which registers hundreds of files."""
    guest = host.guest
    with failing(guest, frames=8) as failures:
        for nth in ordinals:
            before = failures.count(SLAB) + failures.count(PAGES)
            guest.run(f"""
                if (echo {nth} > /proc/self/fail-nth; exec {host.enter} rdma \
                    link add {host.link} type sroce netdev {host.netdev})
                then rdma link del {host.link}; fi
                [ ! -e {host.port} ]""")
            if failures.count(SLAB) + failures.count(PAGES) == before:
                break
    print(f"there are fewer than {nth} allocations")
    assert nth > 10
    assert ":4791" not in host.run("ss -Hlun")
    host.add_link()
    run_verbs(Pair(host, host), "fresh.send")


@on_debug
@pytest.mark.quick_on_debug
def test_each_allocation_of_a_verb(pair):
    fail_each_in_verbs(pair, "allocations")


@on_debug
@pytest.mark.quick_on_debug
def test_allocations_of_the_data_path(pair):
    fail_some_in_transfers(pair, "fresh atomics.swap_and_add", 10)


@on_debug
def test_each_allocation_of_a_link(network):
    fail_in_link_add(network.lone_host(), itertools.count(1))


@pytest.fixture
def leakproof_network(flavour):
    with checked_for_leaks(flavour) as network:
        yield network


@on_debug
@pytest.mark.needs_qemu
def test_failed_allocations_leak_nothing(leakproof_network):
    guest = leakproof_network.guest
    pair = leakproof_network.veth_pair().add_links()
    # Pages for packets are kept, so only the first sends need new ones.
    with failing(guest, atomic_only=True) as failures:
        failures.set(PAGES, probability=100, times=20)
        run_verbs(pair, "fresh.write")
        assert guest.run(f"cat {PAGES}/times") == "0\n"
    fail_each_in_verbs(pair, "allocations")
    fail_each_in_verbs(pair, "--memory ram,udmabuf allocations.region")
    fail_some_in_transfers(pair, "fresh data.mixed xrc.each_opcode", 10)
    # kmemleak adds allocations of its own, and makes each try very slow.
    fail_in_link_add(leakproof_network.lone_host(),
                     (n + n ** 3 // 64 for n in itertools.count(1)))

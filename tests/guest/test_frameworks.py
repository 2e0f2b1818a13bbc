# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""UCX, libfabric, Open MPI and Gloo work without rxe's workarounds."""

import re

import pytest

from lab.mpi import OVER_UCX, mpirun
from lab.programs import Session

pytestmark = pytest.mark.guests("7.3")
long = pytest.mark.long

# The longest vector that the programs in apps/ sum.
ALLREDUCE_BYTES = 8 << 18


@pytest.mark.parametrize("transport, test", [
    ("rc", "tag_bw"),
    ("ud", "tag_bw"),
    pytest.param("rc", "ucp_put_bw", marks=long),
    pytest.param("rc", "ucp_get", marks=long),
    pytest.param("rc", "ucp_fadd", marks=long),
    pytest.param("ud", "ucp_put_bw", marks=long),
    pytest.param("ud", "ucp_get", marks=long)])
def test_ucx(pair, transport, test):
    size, count = 8 if test == "ucp_fadd" else 65536, 50
    # ucx_perftest wants a terminal.
    client, server = (
        f"""bash -ec 'eval "$(sroce env ucx)"; exec "$@"' - """
        f"env UCX_TLS={transport} ucx_perftest < /dev/ptmx" for host in pair)
    client += f" {pair.server.address()} -t {test} -s {size} -n {count} -w 1"
    output = Session(pair, server, client, False, 13337).run_for_packets(
        max(size, 4096) * count // 4096,
        pair.client if test == "ucp_get" else pair.server)
    assert re.search(rf"^Final:\s+{count}\s", output, re.M), output
    assert not re.search("UCX +(ERROR|WARN)", output), output


@pytest.mark.parametrize("endpoint, size", [
    ("msg", 65536), ("rdm", 65536), ("dgram", 1024),
    pytest.param("rdm", 1 << 20, marks=long)])
def test_libfabric(pair, endpoint, size):
    count = 10
    client, server = (
        f"fi_pingpong -p verbs -e {endpoint} -S {size} -I {count} -c "
        f"-d {host.link}{'-dgram' if endpoint == 'dgram' else ''}"
        for host in pair)
    client += f" {pair.server.address()}"
    output = Session(pair, server, client, False, 47592).run_for_packets(
        max(size, 4096) * count // 4096, pair.server)
    assert re.search(rf"\s{count}\s+={count}\s", output), output


def check_allreduce(pair, script):
    before = [host.counters() for host in pair]
    output = pair.client.guest.run(script, timeout=240)
    for rank, host in enumerate(pair):
        assert f"rank {rank} of 2: all sums are right" in output
        assert ((host.counters() - before[rank])["rcvd_packets"]
                >= ALLREDUCE_BYTES // 4096)


@pytest.mark.parametrize("components", [
    pytest.param("--mca pml cm --mca mtl ofi", id="libfabric"),
    pytest.param(OVER_UCX, id="ucx", marks=long)])
@pytest.mark.needs_qemu
def test_open_mpi(pair, components):
    check_allreduce(pair, mpirun(pair, components, "sroce-mpi-allreduce"))


def test_gloo(pair):
    # The RDMA core misses an ARP reply that comes at once, as on a veth, and
    # connects a second late. Gloo's other rank retries for half as long.
    pair.client.run(f"busybox ping -c 1 {pair.server.address()}")
    first, second = (
        f"{host.enter} sroce-gloo-allreduce {host.link} {host.gid_index(4)} "
        f"$store {rank} 2" for rank, host in enumerate(pair))
    check_allreduce(pair, f"""
        store=$(mktemp -d)
        {first} > $store.log 2>&1 &
        trap 'cat $store.log' EXIT
        {second}
        wait $!""")


def test_what_nccl_discovers(pair):
    """A veth claims 10 Gb/s."""
    guids = set()
    for host in pair:
        guid, rate, gid_type = host.guest.run(f"""
            cd {host.port}
            cat ../../sys_image_guid rate gid_attrs/types/{host.gid_index(4)}
            """).splitlines()
        assert rate.startswith("10 Gb/sec (1X ")
        assert gid_type == "RoCE v2"
        guids.add(int(guid.replace(":", ""), 16))
    assert len(guids - {0}) == 2

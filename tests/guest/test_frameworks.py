# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""UCX, libfabric, Open MPI and Gloo work without rxe's workarounds."""

import re

import pytest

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
    # These end with a fence. UCX has the default kind over RC only in its mlx5
    # code; on any other device it logs an error and goes on.
    fences = transport == "rc" and test in ("ucp_put_bw", "ucp_fadd")
    env = "env UCX_FENCE_MODE=weak" if fences else "env"
    # ucx_perftest wants a terminal.
    client, server = (
        f"{env} UCX_TLS={transport} UCX_NET_DEVICES={host.link}:1 "
        "ucx_perftest < /dev/ptmx" for host in pair)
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
    # Open MPI picks UCX only for Mellanox's devices unless it is told to.
    pytest.param("--mca pml ucx --mca pml_ucx_tls any "
                 "--mca pml_ucx_devices any", id="ucx", marks=long)])
@pytest.mark.needs_qemu
def test_open_mpi(pair, components):
    client, server = pair
    # These stand in for ssh, and for each host's own choice of device.
    scripts = {"enter": f"""shift; exec {server.enter} unshare --uts \
                   sh -c "hostname server; $*" """,
               "rank": f"""links=({client.link} {server.link})
                   link=${{links[OMPI_COMM_WORLD_RANK]}}
                   export UCX_NET_DEVICES=$link:1 UCX_TLS=rc,self
                   export FI_PROVIDER=verbs FI_VERBS_DEVICE_NAME=$link
                   exec sroce-mpi-allreduce"""}
    for name, script in scripts.items():
        (client.guest.io / name).write_text(f"#!/bin/bash\n{script}\n")
        (client.guest.io / name).chmod(0o755)
    check_allreduce(pair, f"""
        {client.enter} mpirun --allow-run-as-root -n 2 --bind-to none \
            --host localhost,server --prtemca plm_ssh_agent /io/enter \
            --mca btl self {components} /io/rank""")


def test_gloo(pair):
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
    """NCCL itself needs a GPU. A veth claims 10 Gb/s."""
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

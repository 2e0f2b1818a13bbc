# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The benchmark works between two machines, and finds an idle QP small."""

import json

import pytest

from lab.guest import Guest
from lab.network import Network

pytestmark = [pytest.mark.long, pytest.mark.guests("7.3"),
              pytest.mark.needs_qemu]

START_SSHD = """
    ssh-keygen -q -t ed25519 -N '' -f /run/key
    echo "* $(< /run/key.pub)" > /run/known_hosts
    printf '%s\\n' 'IdentityFile /run/key' 'BatchMode yes' \
        'UserKnownHostsFile /run/known_hosts' > /run/ssh_config
    printf '%s\\n' 'HostKey /run/key' 'AuthorizedKeysFile /run/key.pub' \
        'StrictModes no' 'PidFile none' > /run/sshd_config
    mkdir -p /run/sshd
    usermod -p '*' root
"""


@pytest.fixture
def machines(flavour):
    """In a guest of their own, since the benchmark unloads rxe."""
    with Guest(flavour) as guest:
        pair = Network(guest).veth_pair()
        guest.run(START_SSHD + "".join(
            f"{host.enter} /usr/sbin/sshd -f /run/sshd_config\n"
            for host in pair))
        yield pair
        guest.check_console()


def bench(pair, arguments):
    places = " ".join(f"{host.address()}:{host.netdev}" for host in pair)
    result = pair.client.start(
        f"make -C /src bench HOSTS='{places}' "
        f"ARGS='--ssh \"ssh -F /run/ssh_config\" --runs 1 {arguments}'"
    ).wait(900, check=False)
    print(result.output)
    return result


def test_bench_over_ssh(machines):
    guest = machines.client.guest
    rows = ["net-send-64k-mtu1024", "net-write-64-rate", "net-write-8-latency",
            "sweep-read-1m-mtu4096"]
    assert bench(machines, " ".join(rows)).status == 0
    results = json.loads(guest.run("cat /src/build/bench/results.json"))
    assert [result["row"] for result in results] == rows
    for result in results:
        assert list(result["values"]) == ["sroce", "rxe", "tcp"]
        assert min(result["values"].values()) > 0
    assert guest.run("rdma link") == ""
    assert "rdma_rxe" not in guest.run("cat /proc/modules")

    machines.server.add_link()
    refused = bench(machines, rows[0])
    assert refused.status and "port 4791 is taken" in refused.output
    assert machines.server.link in guest.run("rdma link")


def test_idle_qp_stays_small(flavour):
    count = 10000
    with Guest(flavour) as guest:
        client, server = Network(guest).veth_pair().add_links()
        total = json.loads(guest.run(
            f"sroce-objects qps {count} {client.link} {server.link}", 600))
    assert total["kernel_bytes"] - total["ring_bytes"] <= count * 4.25 * 1024

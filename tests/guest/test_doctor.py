# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Each of sroce doctor's diagnoses appears when its cause does.

Causes that are files are laid over the real ones in a mount namespace.
"""

import json

import pytest

from lab import netdevs
from lab.network import MTU, Namespace, Pair
from lab.programs import NOBODY, run_rping, run_verbs
from lab.router import set_rules

pytestmark = pytest.mark.guests("7.3")

PROVIDERS = "/usr/lib/x86_64-linux-gnu/libibverbs"
MODULES = "/lib/modules/$(uname -r)"


def doctor(host, peer="", setup="", user=""):
    """Its findings, as lines of "status check: finding -> fix"."""
    result = host.start(f"""unshare -m bash -e <<'END'
        {setup}
        {user} sroce -j doctor {peer}\nEND""").wait(check=False)
    print(result.output)
    found = json.loads(result.output)
    assert result.status == any(f["status"] == "problem" for f in found)
    assert all(("fix" in f) == (f["status"] != "ok") for f in found)
    return [f"{f['status']} {f['check']}: {f['finding']} -> {f.get('fix')}"
            for f in found]


def expect(findings, *complaints):
    """Each complaint is its line's start, and words from the rest."""
    lines = [line for line in findings if not line.startswith("ok")]
    assert len(lines) == len(complaints), lines
    for line, (start, *words) in zip(lines, complaints):
        assert line.startswith(start) and all(w in line for w in words), line


def receive_batches(pair):
    """Until then, doctor doubts that a veth from another namespace can."""
    if not all(host.counters()["rcvd_batches"] for host in pair):
        run_rping(pair)
    return pair


@pytest.fixture
def pair(pair, guest):
    return receive_batches(pair)


@pytest.mark.parametrize("family", [4, 6])
def test_healthy(pair, family):
    client, server = pair
    findings = doctor(client, server.address(family))
    expect(findings)
    assert (f"ok route: to reach {server.address(family)}, use {client.link} "
            f"with GID index {client.gid_index(family)} -> None") in findings
    assert any(line.startswith("ok peer") for line in findings)
    assert any("and come back" in line for line in findings)


def test_peer_with_a_port(pair):
    findings = doctor(pair.client, f"[{pair.server.address(6)}]:4420")
    expect(findings)
    assert any(line.startswith("ok peer") for line in findings)


@pytest.mark.parametrize("setup, complaint", [
    ("mount -t tmpfs none /etc/libibverbs.d", ["problem provider", "install"]),
    (f"mount -t tmpfs none {PROVIDERS}; mount -t tmpfs none /etc/libibverbs.d"
     "; echo driver sroce > /etc/libibverbs.d/sroce.driver",
     ["problem provider", "libsroce-rdmav34.so"]),
    (f"""mount -t tmpfs none /mnt; export LD_LIBRARY_PATH=/mnt
     cp {PROVIDERS}.so.1 /mnt/libibverbs.so.1.14.38.0
     ln -s libibverbs.so.1.14.38.0 /mnt/libibverbs.so.1""",
     ["problem library", "too old", "sroce provider add"]),
    ("ulimit -l 8192", ["warning memlock", "8192 KiB", "limits.conf"]),
    ("""mount -t tmpfs none /sys/class/net
     port=/sys/class/net/eth1/lower_a/device/infiniband/mlx5_0/ports/1
     mkdir -p $port/gid_attrs/types; echo RoCE v2 > $port/gid_attrs/types/0""",
     ["problem nic", "mlx5_0", "enable_roce"]),
], ids=["no_driver_file", "no_provider", "new_library", "memlock", "roce_nic"])
def test_files(pair, setup, complaint):
    expect(doctor(pair.client, setup=setup), complaint)


def test_device_nodes(pair):
    copy = ("cp -a /dev/infiniband /run/nodes; trap 'rm -r /run/nodes' EXIT\n"
            "mount --bind /run/nodes /dev/infiniband; cd /dev/infiniband\n")
    expect(doctor(pair.client, setup=f"{copy}rm rdma_cm; chmod 600 uverbs*"),
           ["problem access", "modprobe rdma_ucm"],
           ["warning access", "chmod 666 /dev/infiniband/uverbs"])
    expect(doctor(pair.client, setup=f"{copy}chmod 600 uverbs*", user=NOBODY),
           ["problem access", "chmod"], ["warning firewall", "sudo"])


def test_netdev(network):
    host = network.lone_host()
    host.add_link()
    expect(doctor(host, "192.0.2.1"), ["problem route", "no route"])
    network.guest.run(host.ip("link add other up type dummy",
                              "address add 192.0.2.2/24 dev other"))
    expect(doctor(host, "192.0.2.1"), ["problem route", "192.0.2.2, which no"])
    expect(doctor(host, setup="ethtool -K eth1 gro off tx off > /dev/null"),
           ["warning offloads", "gro on"], ["warning offloads", "tx on"])
    expect(doctor(host, setup="""ethtool -K eth1 gro on tx on > /dev/null
                  ip address flush eth1; ip link set eth1 down; sleep 1"""),
           ["problem link", "ip link set eth1 up"],
           ["problem gid", "ip address add"])
    expect(doctor(host, setup="ip link set eth1 up mtu 300"),
           ["problem mtu", "too small"], ["problem gid"])


def test_mtu_that_rdma_cm_cannot_use(network):
    host = network.lone_host()
    host.add_link()

    def with_mtu(mtu):
        return doctor(host, setup=f"ip link set eth1 mtu {mtu}; sleep 0.1")

    assert any("an MTU of 4192" in line for line in with_mtu(4183))
    expect(with_mtu(4184), ["warning mtu", "RDMA CM", "eth1 mtu 4192"])
    expect(with_mtu(2143), ["warning mtu", "of 2048", "eth1 mtu 2144"])
    expect(with_mtu(4192))


def test_lo_down(network):
    host = network.lone_host()
    host.add_link()
    findings = doctor(host, host.address(), "ip link set lo down")
    expect(findings, ["warning loopback", "ip link set lo up"])
    assert any(line.startswith("ok peer") for line in findings)


def test_two_nics_on_one_subnet(network):
    """Whatever doctor says of the settings, a connection bears out."""
    namespace = network.add_namespace("host")
    first, second = pair = Pair(network.add_host(namespace, 1, 1),
                                network.add_host(namespace, 2, 1))
    network.guest.run(
        first.ip("link add eth1 type veth peer name eth2")
        + first.configure_netdev() + second.configure_netdev())
    pair.add_links()
    expect(doctor(first))

    def connects():
        first.run("ip neighbour flush all")
        ends = (f"{first.link}/{first.gid_index(4)} "
                f"{second.link}/{second.gid_index(4)}")
        return not network.guest.start(
            f"sroce-load --duration 100 --ack-timeout 20 {ends}"
        ).wait(check=False).status

    def fixes(findings):
        return "\n".join(line.partition(" -> ")[2] + " > /dev/null"
                         for line in findings if not line.startswith("ok"))

    for host in pair:
        address = f"{host.address()}/%d dev {host.netdev}"
        network.guest.run(f"""
            {host.enter} ip address del {address % 24}
            while grep -q ffff:0a00 {host.port}/gids/?; do sleep 0.05; done
            {host.enter} ip address add {address % 16}
            {host.wait_for_gids()}""")
    for setup, name in ("", "accept_local=1"), (
            "sysctl -q net.ipv4.conf.all.rp_filter=1", "rp_filter=2"):
        findings = doctor(first, setup=setup)
        expect(findings, ["warning subnet: eth1", f"eth1/{name}"],
               ["warning subnet: eth2", f"eth2/{name}"])
        assert not connects()
        expect(doctor(first, setup=fixes(findings)))
        assert connects()


@pytest.mark.parametrize("family", [4, 6])
def test_peer_with_a_smaller_mtu(network, family):
    """Like many a NIC, a VLAN takes in packets that are above its MTU."""
    client, server = netdevs.vlan(netdevs.cabled(network, "cable"), "cable",
                                  5).add_links()
    peer = server.address(family)

    def about_mtu(mtu, setup="", user=""):
        server.run(f"ip link set {server.netdev} mtu {mtu}")
        return [line for line in doctor(client, peer, setup, user)
                if " mtu: " in line]

    expect(about_mtu(1496), ["problem mtu", "of about 149", "4192"])
    expect(about_mtu(4183), ["problem mtu", "smaller MTU"])
    expect(about_mtu(4184))
    expect(about_mtu(1496, user=NOBODY), ["warning mtu", "unknown", "sudo"])
    expect(about_mtu(1496, "sysctl -q net.ipv4.ping_group_range='0 65534'",
                     NOBODY), ["problem mtu", "smaller MTU"])


def behind_nic(network, kind):
    """A pair whose server is a container, and the namespace with its NIC.

    The NIC is a veth that runs GRO on the packets that the client has split.
    """
    client, server = pair = network.two_hosts()
    outer = Namespace(network.guest, network.add_namespace("outer"))
    inner = f"{server.netdev} netns {server.namespace}"
    stack = [f"link add link nic name {inner} type {kind}"]
    if kind == "veth":
        stack = ["link add bridge0 up type bridge mcast_snooping 0",
                 f"link add port up mtu {MTU} master bridge0 type veth "
                 f"peer name {inner}", "link set nic master bridge0"]
    network.guest.run(
        outer.ip(f"link add nic up mtu {MTU} type veth peer name "
                 f"{client.netdev} netns {client.namespace}", *stack)
        + f"{outer.enter} ethtool -K nic gro on\n" + client.configure_netdev()
        + server.ip(f"link set {server.netdev} mtu {MTU}", *server.bring_up())
        + pair.wait_for_path())
    client.segment_in_software()
    return pair.add_links(), outer


@pytest.mark.parametrize("kind", ["macvlan", *(
    pytest.param(kind, marks=pytest.mark.long)
    for kind in ("ipvlan mode l2", "veth"))])
def test_nic_in_another_namespace(network, kind):
    pair, outer = behind_nic(network, kind)
    remedy = "rx-udp-gro-forwarding on"
    findings = doctor(pair.server)
    expect(findings, ["warning offloads", "another namespace", remedy])
    assert not any(line.startswith("ok offloads") for line in findings)

    run_rping(pair, size=60000)
    assert pair.client.counters()["sent_batches"]
    assert not pair.server.counters()["rcvd_batches"]
    expect(doctor(pair.server), ["warning offloads", "none of its", remedy])

    outer.run(f"ethtool -K nic {remedy}")
    run_rping(pair, size=60000)
    assert pair.server.counters()["rcvd_batches"]
    expect(doctor(pair.server))


@pytest.mark.long
@pytest.mark.needs_qemu
def test_vrf(network):
    client, server = pair = network.veth_pair()
    client.segment_in_software()
    server.run("ethtool -K eth1 gro on")
    network.guest.run(server.ip(
        "link add blue up type vrf table 7", "address flush eth1 scope global",
        "link set eth1 master blue", *server.bring_up()))
    pair.add_links()

    def batches_arrive(family):
        before = server.counters()
        run_verbs(pair, "--mtu 1024 fresh", family)
        return (server.counters() - before)["rcvd_batches"] > 0

    remedy = "sysctl net.ipv4.udp_l3mdev_accept=1"
    assert not batches_arrive(4) and not batches_arrive(6)
    expect(doctor(server), ["warning offloads", "in a VRF", remedy],
           ["warning offloads", "another namespace"])
    server.run(remedy)
    assert batches_arrive(4) and batches_arrive(6)
    expect(doctor(server))


@pytest.mark.long
@pytest.mark.needs_qemu
def test_path(network):
    bridge = network.bridged_pair()
    client, server = bridge.pair
    peer = server.address()
    silent = ["problem peer", "though it answers others", "doctor"]
    receive_batches(bridge.pair.add_links())
    server.run(f"rdma link del {server.link}")
    expect(doctor(client, peer), silent)
    server.add_link()
    receive_batches(bridge.pair)

    set_rules(client, "output", "drop")
    expect(doctor(client, peer), ["problem peer", "this host drops"],
           ["warning firewall", "udp dport 4791 drop"])
    client.run("nft 'flush ruleset; table ip t { chain c "
               "{ type filter hook input priority 0; policy drop; }; }'")
    expect(doctor(client, peer), ["warning mtu", "ping"], ["problem peer"],
           ["warning firewall", "policy drop"])

    client.run("nft 'flush ruleset; table ip t { chain c "
               "{ type nat hook postrouting priority 100; "
               "udp dport 4791 masquerade to :1000; }; }'")
    expect(doctor(client, peer), silent, ["warning nat", "masquerade"])
    expect(doctor(server), ["warning nat", "wrong ICRC"])

    client.run("nft flush ruleset")
    bridge.run("ip link set port2 mtu 1500")
    expect(doctor(client, peer), ["problem mtu", "4096", "4192"])


def test_rxe_holds_the_port(rxe_pair):
    expect(doctor(rxe_pair.server, setup="modprobe sroce"),
           ["problem link", "sroce link add"],
           ["problem port", "rmmod rdma_rxe"])
    refused = rxe_pair.server.start("sroce link add netdev eth1")
    assert "rmmod rdma_rxe" in refused.wait(check=False).output


@pytest.mark.last
@pytest.mark.needs_qemu
def test_module(network, guest):
    def edited(expression):
        return (f"sed '{expression}' {MODULES}/modules.dep > /run/edited\n"
                f"mount --bind /run/edited {MODULES}/modules.dep\n")

    host = network.lone_host()
    guest.drop_shared()
    guest.run("[ ! -d /sys/module/sroce ] || rmmod sroce")
    causes = {
        "": "modprobe sroce",
        "mount -t tmpfs none /sys/kernel/security\n"
        "echo 'none [integrity]' > /sys/kernel/security/lockdown": "mokutil",
        edited("/sroce/d"): "linux-headers-",
        edited("/sroce/d") + f"mount -t tmpfs none {MODULES}/updates":
            "install sroce-dkms",
        edited("/^[^ ]*ib_core/d"): "linux-modules-extra-",
        edited("s,^[^ ]*/ib_core,updates/dkms/ib_core,"): "MLNX_OFED"}
    for setup, words in causes.items():
        expect(doctor(host, setup=setup), ["problem module", words])

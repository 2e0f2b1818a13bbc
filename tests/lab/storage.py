# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Serves storage over RDMA with the kernel's NVMe and NFS, and attaches it."""

import contextlib
import json
from dataclasses import dataclass
from typing import Any, Iterator, NamedTuple, Optional

from .network import Host, Network, Pair

NQN = "nqn.2014-08.org.example:sroce"
NVME_PORT = "/sys/kernel/config/nvmet/ports/1"
NVME_SUBSYSTEM = f"/sys/kernel/config/nvmet/subsystems/{NQN}"
NVME_BACKING = "/tmp/nvme.img"
NFS_EXPORT = "/run/export"
NFS_MOUNT = "/run/imported"
NFS_PIPES = "/run/nfs-pipes"


class Served(NamedTuple):
    """The two names of a disk or file that a server offers."""

    path: str  # on the client
    backing: str  # on the server


def fio_report(output: str) -> Any:
    """Of fio's only job. Warnings may come before the JSON."""
    job, = json.loads(output[output.index("{"):])["jobs"]
    return job


@contextlib.contextmanager
def initial_host(network: Network) -> Iterator[Host]:
    """A host in the initial namespace, the only one that NVMe-oF uses."""
    guest = network.guest
    network.lone_host()  # prepares the guest
    host = Host(guest, "initial", 9, 1, network.driver)
    guest.run("ip netns attach initial 1\n"
              + host.ip(f"link add {host.netdev} type dummy")
              + host.configure_netdev())
    try:
        host.add_link()
        yield host
    finally:
        guest.run(f"rdma link del {host.link}; ip link del {host.netdev}; "
                  "ip netns del initial")


def _route_by_veth(host: Host, peer: Host) -> str:
    table = 100 + host.number
    return host.ip(
        f"rule add pref 10 iif {host.netdev} to {host.address()} table local",
        f"rule add pref 20 from {host.address()} to {peer.address()} "
        f"table {table}",
        # iSER and SMB Direct cannot be told which address to connect from.
        f"rule add pref 25 from 0.0.0.0/32 to {peer.address()} table {table}",
        f"route add {peer.address()} dev {host.netdev} src {host.address()} "
        f"table {table}",
        f"neighbour add {peer.address()} lladdr {peer.mac} dev {host.netdev}"
    ) + f"echo 1 > /proc/sys/net/ipv4/conf/{host.netdev}/accept_local\n"


@contextlib.contextmanager
def initial_pair(network: Network) -> Iterator[Pair]:
    """Two hosts in the initial namespace, with no links yet.

    Rules ahead of the local table make their IPv4 packets cross a veth.
    """
    guest = network.guest
    network.lone_host()  # prepares the guest
    client, server = pair = Pair(*(
        Host(guest, "initial", 7 + n, n, network.driver) for n in (1, 2)))
    guest.run("ip netns attach initial 1\n" + client.ip(
        f"link add {client.netdev} type veth peer name {server.netdev}",
        "rule add pref 30 table local", "rule del pref 0")
        + client.configure_netdev() + server.configure_netdev()
        + _route_by_veth(client, server) + _route_by_veth(server, client))
    try:
        yield pair
    finally:
        guest.run("".join(
            f"[ ! -e {host.port} ] || rdma link del {host.link}\n"
            for host in pair) + f"ip link del {client.netdev} || true\n"
            + client.ip(
                "rule add pref 0 table local",
                *(f"rule del pref {pref}" for pref in (10, 20, 25) * 2),
                "rule del pref 30")
            + "ip netns del initial")


@dataclass
class Nvme:
    """A target that serves NVME_BACKING, and the host that attaches it."""

    host: Host
    initiator: Host
    transport: str

    def listen(self) -> None:
        self.host.guest.run(f"ln -s {NVME_SUBSYSTEM} {NVME_PORT}/subsystems/")

    def stop_listening(self) -> None:
        """This also drops the target's connections."""
        self.host.guest.run(f"rm {NVME_PORT}/subsystems/{NQN}")

    def connect(self) -> str:
        """Returns the disk's path."""
        # One I/O queue, so that all of fio's depth is on one QP.
        return self.host.guest.run(f"""
            nvme connect -t {self.transport} -a {self.host.address()} \
                -s 4420 -n {NQN} --host-traddr {self.initiator.address()} \
                --nr-io-queues 1 --queue-size 128 --reconnect-delay 1 \
                --keep-alive-tmo 60 > /dev/null
            until compgen -G '/dev/nvme*n1'; do sleep 0.1; done""").split()[-1]

    def disconnect(self) -> None:
        self.host.guest.run(f"nvme disconnect -n {NQN}")

    def wait_for_state(self, state: str) -> None:
        self.host.guest.run(
            f"until grep -qx {state} /sys/class/nvme/nvme*/state; "
            "do sleep 0.1; done")


@contextlib.contextmanager
def nvme_target(host: Host, size: int, initiator: Optional[Host] = None,
                transport: str = "rdma") -> Iterator[Nvme]:
    host.guest.run(f"""
        modprobe -a nvmet-{transport} nvme-{transport}
        mountpoint -q /sys/kernel/config ||
            mount -t configfs configfs /sys/kernel/config
        truncate -s {size} {NVME_BACKING}
        mkdir -p {NVME_SUBSYSTEM}/namespaces/1 {NVME_PORT}
        cd {NVME_SUBSYSTEM}
        echo 1 > attr_allow_any_host
        echo -n {NVME_BACKING} > namespaces/1/device_path
        echo 1 > namespaces/1/buffered_io
        echo 1 > namespaces/1/enable
        cd {NVME_PORT}
        echo {transport} > addr_trtype
        echo ipv4 > addr_adrfam
        echo {host.address()} > addr_traddr
        echo 4420 > addr_trsvcid""")
    nvme = Nvme(host, initiator or host, transport)
    try:
        nvme.listen()
        yield nvme
    finally:
        nvme.disconnect()
        host.guest.run(f"""
            rm -f {NVME_PORT}/subsystems/{NQN} {NVME_BACKING}
            rmdir {NVME_PORT} {NVME_SUBSYSTEM}/namespaces/1 {NVME_SUBSYSTEM}
            """)


@dataclass
class Nfs:
    """A server that exports NFS_EXPORT, and the host that mounts it."""

    client: Host
    server: Host

    @property
    def start(self) -> str:
        """A command. A grace period lasts up to 10 seconds."""
        return (f"{self.server.enter} rpc.nfsd -V 4.0 --rdma=20049 "
                "-G 10 -L 10 4")

    @property
    def stop(self) -> str:
        """A command, which drops the connections and forgets the clients.

        Linux leaks a connection request that comes while it stops the server,
        and the RDMA link then cannot be removed. So UD packets, whose opcode
        is 0x64, are dropped meanwhile.
        """
        return f"""{self.server.enter} sh -ec "
            nft add table ip stopping
            nft add chain ip stopping in \
                {{ type filter hook input priority 0\\; }}
            nft add rule ip stopping in udp dport 4791 @th,64,8 0x64 drop
            rpc.nfsd 0
            nft delete table ip stopping" """

    @contextlib.contextmanager
    def mount(self, version: str = "4.2",
              options: str = "proto=rdma,port=20049") -> Iterator[None]:
        """At NFS_MOUNT, which is there for all hosts."""
        guest = self.client.guest
        path = NFS_EXPORT if version == "3" else "/"
        guest.run(f"""{self.client.enter} mount -t nfs \
            -o vers={version},nolock,{options} {self.server.address()}:{path} \
            {NFS_MOUNT}""")
        try:
            yield
        finally:
            guest.run(f"umount -f {NFS_MOUNT}")


@contextlib.contextmanager
def nfs_server(pair: Pair) -> Iterator[Nfs]:
    client, server = pair
    guest = client.guest
    nfs = Nfs(client, server)
    guest.run(f"""
        modprobe -a nfsd rpcrdma nfsv3 nfsv4
        mkdir -p {NFS_EXPORT} {NFS_MOUNT} {NFS_PIPES} /run/rpcbind
        mount -t tmpfs tmpfs {NFS_EXPORT}
        {server.enter} mount -t nfsd nfsd /proc/fs/nfsd
        {server.enter} mount -t rpc_pipefs rpc_pipefs {NFS_PIPES}
        {server.enter} exportfs -o rw,fsid=0,no_root_squash \
            {client.address()}:{NFS_EXPORT}""")
    # With nfsdcld, a server that has had no clients skips its grace period.
    daemons = [server.start(f"nfsdcld -F -p {NFS_PIPES} -s $(mktemp -d)"),
               server.start("rpcbind -f")]
    try:
        guest.run(f"until {server.enter} rpcinfo -p; do sleep 0.1; done")
        daemons.append(server.start("rpc.mountd --foreground"))
        guest.run(f"until {server.enter} rpcinfo -p | grep mountd; do "
                  "sleep 0.1; done")
        guest.run(nfs.start)
        yield nfs
    finally:
        guest.run(f"{server.enter} rpc.nfsd 0; {server.enter} exportfs -ua")
        for daemon in daemons:
            daemon.kill()
            daemon.wait(check=False)
        guest.run(f"umount -l /proc/fs/nfsd {NFS_PIPES} {NFS_EXPORT}")


@contextlib.contextmanager
def nfs_mount(pair: Pair) -> Iterator[None]:
    """The server's NFS_EXPORT is the client's NFS_MOUNT."""
    with nfs_server(pair) as nfs, nfs.mount():
        yield

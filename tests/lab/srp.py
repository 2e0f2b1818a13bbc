# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Serves a file as a SCSI disk with the kernel's SRP target, and logs in."""

import contextlib
from typing import Iterator

from .network import Pair

SRP_BACKING = "/tmp/srp.img"
TARGETS = "/sys/kernel/config/target"
STORE = f"{TARGETS}/core/fileio_0/disk"
TARGET_ID, INITIATOR_ID = 1, 2
CM_PORT = 5555


def _serve(pair: Pair, size: int) -> str:
    # The target names a port by its first GID, and an initiator by an
    # extension and that GID's lower half.
    return f"""
        modprobe ib_srpt srpt_service_guid={TARGET_ID}
        modprobe -a target_core_file ib_srp sd_mod
        mountpoint -q /sys/kernel/config ||
            mount -t configfs configfs /sys/kernel/config
        truncate -s {size} {SRP_BACKING}
        mkdir -p {STORE}
        echo fd_dev_name={SRP_BACKING},fd_dev_size={size},fd_buffered_io=1 \
            > {STORE}/control
        echo 1 > {STORE}/enable
        ours=$(<{pair.server.port}/gids/0) theirs=$(<{pair.client.port}/gids/0)
        port=0x${{ours//:}} theirs=${{theirs//:}}
        acl=acls/0x{INITIATOR_ID:016x}${{theirs:16}}
        mkdir -p {TARGETS}/srpt/$port/$port
        cd {TARGETS}/srpt/$port/$port
        mkdir -p lun/lun_0 $acl/lun_0
        ln -s {STORE} lun/lun_0/disk
        ln -s $PWD/lun/lun_0 $acl/lun_0/disk
        echo 1 > enable
        echo {CM_PORT} > {TARGETS}/srpt/discovery_auth/rdma_cm_port"""


def _log_in(pair: Pair) -> str:
    client, server = pair
    options = (f"id_ext={TARGET_ID:016x},ioc_guid={TARGET_ID:016x},"
               f"initiator_ext={INITIATOR_ID:016x},ch_count=1,"
               f"src={client.address()},dest={server.address()}:{CM_PORT}")
    return f"""
        echo -n {options} \
            > /sys/class/infiniband_srp/srp-{client.link}-1/add_target
        until compgen -G '/dev/sd?'; do sleep 0.1; done"""


@contextlib.contextmanager
def srp_disk(pair: Pair, size: int) -> Iterator[str]:
    """The path of the client's disk, which is the server's SRP_BACKING."""
    guest = pair.client.guest
    guest.run(_serve(pair, size))
    try:
        yield guest.run(_log_in(pair)).split()[-1]
    finally:
        guest.run(f"""
            modprobe -r ib_srp
            echo 0 > {TARGETS}/srpt/discovery_auth/rdma_cm_port
            cd {TARGETS}/srpt/0x*/0x*
            echo 0 > enable
            rm acls/*/lun_0/disk lun/lun_0/disk {SRP_BACKING}
            rmdir acls/*/lun_0 acls/* lun/lun_0 $PWD ${{PWD%/*}}
            cd /
            rmdir {TARGETS}/srpt {STORE} {STORE.removesuffix("/disk")}
            modprobe -r ib_srpt""")

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Serves a file as a SCSI disk with the kernel's target, over SRP or iSER.

Both initiators fail their commands a second after they lose the connection.
"""

import contextlib
from typing import Iterator

from .guest import Guest
from .network import Pair
from .storage import Served

BACKING = "/tmp/scsi.img"
TARGETS = "/sys/kernel/config/target"
STORE = f"{TARGETS}/core/fileio_0/disk"
SRP_TARGET_ID, SRP_INITIATOR_ID = 1, 2
SRP_PORT = 5555
IQN = "iqn.2003-01.org.example:sroce"
ISCSI_PORT = 3260
# Unloaded with a disk attached, Linux 7.3's ib_srp uses memory that it freed.
LOG_OUT_SRP = """
    for port in /sys/class/srp_remote_ports/*; do
        [ ! -e $port ] || echo 1 > $port/delete
        while [ -e $port ]; do sleep 0.1; done
    done"""


@contextlib.contextmanager
def _store(guest: Guest, size: int) -> Iterator[None]:
    guest.run(f"""
        modprobe -a target_core_file sd_mod
        mountpoint -q /sys/kernel/config ||
            mount -t configfs configfs /sys/kernel/config
        truncate -s {size} {BACKING}
        mkdir -p {STORE}
        echo fd_dev_name={BACKING},fd_dev_size={size},fd_buffered_io=1 \
            > {STORE}/control
        echo 1 > {STORE}/enable""")
    try:
        yield
    finally:
        guest.run(f"""
            rmdir {STORE} {STORE.removesuffix("/disk")}
            rm {BACKING}""")


def _wait_for_disk(guest: Guest) -> Served:
    return Served(guest.run(
        "until compgen -G '/dev/sd?'; do sleep 0.1; done").strip(), BACKING)


def _serve_srp(pair: Pair) -> str:
    # The target names a port by its first GID, and an initiator by an
    # extension and that GID's lower half.
    return f"""
        modprobe ib_srpt srpt_service_guid={SRP_TARGET_ID}
        ours=$(<{pair.server.port}/gids/0) theirs=$(<{pair.client.port}/gids/0)
        port=0x${{ours//:}} theirs=${{theirs//:}}
        acl=acls/0x{SRP_INITIATOR_ID:016x}${{theirs:16}}
        mkdir -p {TARGETS}/srpt/$port/$port
        cd {TARGETS}/srpt/$port/$port
        mkdir -p lun/lun_0 $acl/lun_0
        ln -s {STORE} lun/lun_0/disk
        ln -s $PWD/lun/lun_0 $acl/lun_0/disk
        echo 1 > enable
        echo {SRP_PORT} > {TARGETS}/srpt/discovery_auth/rdma_cm_port"""


def _log_in_srp(pair: Pair) -> str:
    client, server = pair
    options = (f"id_ext={SRP_TARGET_ID:016x},ioc_guid={SRP_TARGET_ID:016x},"
               f"initiator_ext={SRP_INITIATOR_ID:016x},ch_count=1,"
               f"src={client.address()},dest={server.address()}:{SRP_PORT}")
    return f"""
        modprobe ib_srp fast_io_fail_tmo=1
        echo -n {options} \
            > /sys/class/infiniband_srp/srp-{client.link}-1/add_target"""


@contextlib.contextmanager
def srp_disk(pair: Pair, size: int) -> Iterator[Served]:
    guest = pair.client.guest
    with _store(guest, size):
        guest.run(_serve_srp(pair))
        try:
            guest.run(_log_in_srp(pair))
            yield _wait_for_disk(guest)
        finally:
            guest.run(f"""
                {LOG_OUT_SRP}
                modprobe -r ib_srp
                echo 0 > {TARGETS}/srpt/discovery_auth/rdma_cm_port
                cd {TARGETS}/srpt/0x*/0x*
                echo 0 > enable
                rm acls/*/lun_0/disk lun/lun_0/disk
                rmdir acls/*/lun_0 acls/* lun/lun_0 $PWD ${{PWD%/*}}
                cd /
                rmdir {TARGETS}/srpt
                modprobe -r ib_srpt""")


@contextlib.contextmanager
def iser_disk(pair: Pair, size: int) -> Iterator[Served]:
    guest = pair.client.guest
    portal = f"{pair.server.address()}:{ISCSI_PORT}"
    group = f"{TARGETS}/iscsi/{IQN}/tpgt_1"
    node = f"iscsiadm -m node -T {IQN} -p {portal}"
    with _store(guest, size):
        guest.run(f"""
            modprobe -a ib_isert ib_iser
            mkdir -p {group}/lun/lun_0 {group}/np/{portal} /run/lock
            cd {group}
            ln -s {STORE} lun/lun_0/disk
            echo 1 > np/{portal}/iser
            echo 0 > attrib/authentication
            echo 1 > attrib/generate_node_acls
            echo 0 > attrib/demo_mode_write_protect
            echo 1 > enable
            echo InitiatorName={IQN}-client > /etc/iscsi/initiatorname.iscsi
            sed -i '/^iscsid.startup/d' /etc/iscsi/iscsid.conf""")
        daemon = guest.start("iscsid --foreground")
        try:
            guest.run(f"""
                until grep -q ISCSIADM /proc/net/unix; do sleep 0.1; done
                {node} -I iser -o new
                {node} -o update -n node.session.timeo.replacement_timeout -v 1
                {node} --login""")
            yield _wait_for_disk(guest)
        finally:
            guest.run(f"{node} --logout; {node} -o delete")
            daemon.kill()
            daemon.wait(check=False)
            guest.run(f"""
                echo 0 > {group}/enable
                rm {group}/lun/lun_0/disk
                rmdir {group}/{{lun/lun_0,np/{portal},}} \
                    {TARGETS}/iscsi/{{{IQN},}}
                modprobe -r ib_iser ib_isert""")

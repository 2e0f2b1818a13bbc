# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Serves a file with ksmbd, and mounts its share over SMB Direct."""

import contextlib
from typing import Iterator

from .network import Pair
from .storage import Served

SHARE = "/run/share"
MOUNT = "/run/mounted"
# With signing, the client would put its data in SENDs and register no memory.
CONFIGURATION = f"""
[global]
server signing = disabled
[share]
path = {SHARE}
read only = no
"""


@contextlib.contextmanager
def smb_file(pair: Pair, size: int) -> Iterator[Served]:
    server = pair.server
    guest = server.guest
    guest.run(f"""
        modprobe -a ksmbd cifs
        mkdir -p {SHARE} {MOUNT} /etc/ksmbd
        truncate -s {size} {SHARE}/file
        echo '{CONFIGURATION}' > /etc/ksmbd/ksmbd.conf
        rm -f /etc/ksmbd/ksmbdpwd.db
        ksmbd.adduser --add --password sroce root""")
    daemon = guest.start("ksmbd.mountd --nodetach")
    try:
        guest.run(f"""
            until [[ $(rdma resource show cm_id) = *LISTEN*:445\\ * ]]; do
                sleep 0.1
            done
            mount -t cifs //{server.address()}/share {MOUNT} \
                -o rdma,vers=3.1.1,username=root,password=sroce""")
        yield Served(f"{MOUNT}/file", f"{SHARE}/file")
    finally:
        guest.run(f"""
            ! grep -q {MOUNT} /proc/mounts || umount --no-canonicalize {MOUNT}
            ksmbd.control --shutdown""")
        daemon.wait()
        guest.run(f"rm {SHARE}/file")

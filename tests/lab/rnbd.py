# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Serves a file as a disk with the kernel's RNBD server, and maps it."""

import contextlib
from typing import Iterator

from .network import Pair
from .storage import Served

BACKING = "/tmp/rnbd.img"
UNMAP = "/sys/block/rnbd0/rnbd/unmap_device"


@contextlib.contextmanager
def rnbd_disk(pair: Pair, size: int) -> Iterator[Served]:
    client, server = pair
    guest = client.guest
    loop = guest.run(f"""
        modprobe -a loop rnbd_server rnbd_client
        truncate -s {size} {BACKING}
        losetup --find --show {BACKING}""").strip()
    try:
        guest.run(f"""
            echo sessname=sroce device_path={loop} \
                path=ip:{client.address()},ip:{server.address()} \
                > /sys/class/rnbd-client/ctl/map_device""")
        yield Served("/dev/rnbd0", BACKING)
    finally:
        guest.run(f"""
            [ ! -e {UNMAP} ] || echo normal > {UNMAP}
            modprobe -r rnbd_client rnbd_server
            losetup --detach {loop}
            rm {BACKING}""")

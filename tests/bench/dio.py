# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Compares sroce-dio's direct transfers with staged ones, and with threads."""

import json
import re

from lab.dio import dio, initial_server
from lab.network import Host, Network, Pair
from lab.peer import PeerGuest
from lab.storage import (NFS_EXPORT, NFS_MOUNT, NQN, NVME_BACKING,
                         initial_host, nfs_mount, nvme_target)

MEBIBYTES = 64
FILL = f"head -c {MEBIBYTES}M /dev/zero"


def print_rows(where: str, client: Host, bench: str, bar: str) -> None:
    for name, memory in (("RAM", "ram"), ("udmabuf", "udmabuf"),
                         ("BAR", f"mmap:{bar}")):
        for verb, option in (("read", ""), ("write", "--overwrite")):
            report = json.loads(client.run(
                f"{bench} --json --memory {memory} {option}"))
            direct, staged = report["direct"], report["staged"]
            assert not direct["staged_bytes"], direct
            print(f"{where:11} {name:8} {verb:5} "
                  f"{direct['mib_per_second']:7.0f} "
                  f"{staged['mib_per_second']:7.0f} "
                  f"{staged['seconds'] / direct['seconds']:6.2f} "
                  f"{direct['copied_bytes'] / staged['copied_bytes']:7.2f}")


def print_threads(where: str, client: Host, storage: str) -> None:
    one, four = (
        float(client.run(f"sroce-dio-rate {threads} {MEBIBYTES} {storage}"))
        for threads in (1, 4))
    print(f"{where:11} one thread reads {one:.0f}, and four read "
          f"{four:.0f}: {four / one:.2f}")


def print_page_cache(where: str, client: Host, path: str) -> None:
    """The kernel copies from its cache, and reads far ahead to be fair."""
    client.guest.run(f"""
        echo 16384 > /sys/class/bdi/$(mountpoint -d {NFS_MOUNT})/read_ahead_kb
        dd if={path} iflag=nocache count=0""")
    output = client.run(f"dd if={path} of=/dev/null bs=1M")
    cached = MEBIBYTES / float(re.findall(r"copied, (\S+) s", output)[0])
    direct = float(client.run(f"sroce-dio-rate 1 {MEBIBYTES} {path}"))
    print(f"{where:11} one thread reads {direct:.0f}, and read() "
          f"{cached:.0f}: {direct / cached:.2f}")


def measure_nvme(where: str, pair: Pair, bar: str) -> None:
    client, server = pair
    with nvme_target(server, MEBIBYTES << 20):
        server.run(f"{FILL} > {NVME_BACKING}")
        print_rows(where, client, dio(server, "bench"), bar)
        print_threads(where, client, f"{server.address()} {NQN}")


def measure_nfs(where: str, pair: Pair, bar: str) -> None:
    path = f"{NFS_MOUNT}/file"
    with nfs_mount(pair):
        pair.server.run(f"{FILL} > {NFS_EXPORT}/file")
        print_rows(where, pair.client, f"sroce-dio bench {path}", bar)
        print_threads(where, pair.client, path)
        print_page_cache(where, pair.client, path)


def main() -> None:
    print(f"{'storage':11} {'memory':14} {'direct':>7} {'staged':>7}  ratio  "
          "copied")
    guest = PeerGuest("7.3", count_instructions=True)
    with guest:
        network = Network(guest)
        with initial_host(network) as host:
            measure_nvme("local NVMe", Pair(host, host), guest.bar_path)
        with initial_server(network) as pair:
            measure_nvme("remote NVMe", pair, guest.bar_path)
        with initial_host(network) as host:
            measure_nfs("local NFS", Pair(host, host), guest.bar_path)
        measure_nfs("remote NFS", network.veth_pair().add_links(),
                    guest.bar_path)
        guest.check_console()


if __name__ == "__main__":
    main()

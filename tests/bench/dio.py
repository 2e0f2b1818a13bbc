# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Compares sroce-dio's direct transfers with staged ones."""

import json

from lab.dio import dio, initial_server
from lab.network import Network, Pair
from lab.peer import PeerGuest
from lab.storage import NVME_BACKING, initial_host, nvme_target

DISK_BYTES = 64 << 20


def print_rows(where: str, pair: Pair, bar: str) -> None:
    with nvme_target(pair.server, DISK_BYTES):
        pair.server.run(f"head -c {DISK_BYTES} /dev/zero > {NVME_BACKING}")
        for name, memory in (("RAM", "ram"), ("udmabuf", "udmabuf"),
                             ("BAR", f"mmap:{bar}")):
            for verb, option in (("read", ""), ("write", "--overwrite")):
                report = json.loads(pair.client.run(dio(
                    pair.server, "bench",
                    f"--json --memory {memory} {option}")))
                direct, staged = report["direct"], report["staged"]
                print(f"{where:7} {name:8} {verb:5} "
                      f"{direct['mib_per_second']:7.0f} "
                      f"{staged['mib_per_second']:7.0f} "
                      f"{staged['seconds'] / direct['seconds']:6.2f}")


def main() -> None:
    print(f"{'target':7} {'memory':14} {'direct':>7} {'staged':>7}  ratio")
    guest = PeerGuest("7.3", count_instructions=True)
    with guest:
        network = Network(guest)
        with initial_host(network) as host:
            print_rows("local", Pair(host, host), guest.bar_path)
        with initial_server(network) as pair:
            print_rows("remote", pair, guest.bar_path)
        guest.check_console()


if __name__ == "__main__":
    main()

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The benchmark's rows for the kernel's NVMe over Fabrics."""

from lab.ends import TIMEOUT
from lab.storage import NVME_BACKING, fio_report, initial_pair, nvme_target

from .report import BANDWIDTH, MIB, TCP, Figures
from .rig import Rig, Row, Table, add_links, counted, end_for

DISK = 16 * MIB


def _row(operation: str, kibibytes: int) -> Row:
    def measure(rig: Rig, column: str) -> Figures:
        # The drivers cannot share the one namespace, so nothing is kept.
        with initial_pair(rig.network(column)) as pair:
            initiator, target = add_links(pair, column)
            receiver = end_for(initiator if operation == "read" else target,
                               column)
            with nvme_target(target, DISK, initiator,
                             "tcp" if column == TCP else "rdma") as nvme:
                disk = nvme.connect()
                before = receiver.received()
                output = rig.guest.run(f"""
                    dd if=/dev/zero of={NVME_BACKING} bs={DISK} count=1 \
                        conv=notrunc status=none
                    fio --name bench --filename {disk} --direct 1 \
                        --ioengine libaio --iodepth 32 --rw rand{operation} \
                        --bs {kibibytes}k --norandommap --time_based \
                        --ramp_time 60ms --runtime 200ms --gtod_reduce 1 \
                        --clocksource clock_gettime --output-format json
                    """, TIMEOUT)
                job = fio_report(output)
                receiver.check_received(before, job[operation]["io_bytes"])
        return {BANDWIDTH: job[operation]["bw_bytes"] / MIB}

    return Row(f"nvme-{operation}-{kibibytes}k", measure)


TABLE = Table("fio on NVMe-oF over a veth, by instruction count", counted, [
    _row(operation, kibibytes)
    for kibibytes in (4, 128) for operation in ("read", "write")])

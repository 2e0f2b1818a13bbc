# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""rdma-core's own suite passes, and skips only what sroce does not claim."""

import re

import pytest

# Each pattern is matched against "module.Class.test".
EXPECTED_SKIPS = {
    r"\.(Shared)?DMTest\.|\.DeviceMemory": "there is no memory on the device",
    r"\.DmaBuf": "they need a GPU",
    r"_raw_qp(?!.*illegal_caps)|\.FlowTest\.|\.RSSTrafficTest\.":
        "raw Ethernet QPs, their steering and RSS are no part of RoCE",
    r"\.TMTest\.": "tag matching is an offload of one vendor's NICs",
}

# A sample of what other programs do not use.
QUICK = r"""\.test_(
    query_device_ex | resize_cq | xrc_traffic_cq_ex | mr_rereg_addr |
    mw_type2_invalidate_remote | odp_sync_prefetch_rc_traffic |
    qp_ex_rc_flush | resize_srq | create_raw_qp_no_attr |
    mem_align_srq_excq_rc_traffic | imported_rc_ex_rdma_write |
    odp_implicit_rc_traffic
)$"""


def check_suite(network, pattern, count):
    host = network.lone_host()
    host.add_link()
    output = host.guest.run(f"""
        echo 16 > /proc/sys/vm/nr_hugepages
        trap 'echo 0 > /proc/sys/vm/nr_hugepages' EXIT
        {host.enter} rdma_core_suite.py {host.link} {host.gid_index(4)} \
            '(?x){pattern}'""", timeout=120 + 10 * count)
    print(output)
    results = dict(re.findall(r"^RESULT (\S+) (\w+)$", output, re.M))
    skips = "|".join(EXPECTED_SKIPS)
    assert not {
        name: result for name, result in results.items()
        if result != ("skip" if re.search(skips, name) else "pass")}
    assert len(results) >= count
    # Both ends are on one link, so most of the traffic makes no packets.
    assert host.counters()["rcvd_bytes"] > 1024 * count


@pytest.mark.guests("7.3")
@pytest.mark.needs_qemu
def test_rdma_core_sample(network):
    check_suite(network, QUICK, QUICK.count("|") + 1)


@pytest.mark.long
@pytest.mark.guests("7.3")
@pytest.mark.needs_qemu
def test_rdma_core_suite(network):
    check_suite(network, ".", 181)

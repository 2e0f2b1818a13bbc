# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""rdma-core's own suite passes, and skips only what sroce does not claim."""

import re

import pytest

# Each pattern is matched against "module.Class.test".
EXPECTED_SKIPS = {
    r"\.(Shared)?DMTest\.|\.DeviceMemory": "there is no memory on the device",
    r"\.DmaBuf": "dma-buf regions need a GPU, and sroce has none of them",
    r"_raw_qp|\.FlowTest\.|\.RSSTrafficTest\.":
        "raw Ethernet QPs, their steering and RSS are no part of RoCE",
    r"\.TMTest\.": "tag matching is an offload of one vendor's NICs",
    r"\.test_odp_implicit_": "on-demand paging is explicit only",
}

# One or two for each kind of object.
QUICK = r"""\.test_(
    query_device_ex | query_gid_table | resize_cq | xrc_traffic_cq_ex |
    atomic_cmp_and_swap | mr_rereg_addr | mw_type2_invalidate_remote |
    odp_sync_prefetch_rc_traffic | qp_ex_rc_flush | qp_ex_ud_send_imm |
    resize_srq | create_uc_qp_with_attr | create_raw_qp_no_attr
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
    assert host.counters()["rcvd_packets"] > count


@pytest.mark.guests("7.3")
def test_rdma_core_sample(network):
    check_suite(network, QUICK, QUICK.count("|") + 1)


@pytest.mark.long
@pytest.mark.guests("7.3")
def test_rdma_core_suite(network):
    check_suite(network, ".", 181)

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Batching never costs a connection, even to a peer that refuses batches.

Packets of a batch have a UDP checksum, which hardware might not accept. A
filter stands in for such hardware.
"""

import pytest

from lab.programs import run_verbs
from lab.router import rule_counts, set_rules


@pytest.mark.parametrize("filtered, retry_count, family", [
    ("both_ends", 0, 4),
    *(pytest.param(*case, marks=[pytest.mark.guests("7.3", "6.12"),
                                 pytest.mark.long_on("6.12")])
      for case in [("one_end", 0, 6), ("both_ends", 7, 6)]),
    pytest.param("one_end", 7, 4, marks=pytest.mark.guests("6.12", "debug")),
])
@pytest.mark.long_on("debian12")
def test_operations_complete(network, filtered, retry_count, family):
    pair = network.veth_pair().add_links()
    for host in pair if filtered == "both_ends" else [pair.server]:
        set_rules(host, "input", "udp checksum != 0 counter drop")
    # With no retries, one stall of an emulated CPU would fail the QP.
    timeout = 17 if network.guest.slowness == 1 else 19
    options = f"--retry-count {retry_count} --ack-timeout {timeout}"

    run_verbs(pair, f"{options} --mtu 1024 fresh data.write", family)
    assert rule_counts(pair.server)[0]
    assert pair.client.counters()["batching_refused"]

    if filtered == "one_end":
        # Now requests pass in batches, and only READ responses are refused.
        run_verbs(pair.swapped(), f"{options} fresh data.read_after_write",
                  family)
        assert pair.client.counters()["rcvd_batches"]

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The main job works on arm64, from a cross build."""

import pytest

from lab.programs import perftest, perftest_row, run_rping, run_verbs

pytestmark = pytest.mark.guests("arm64")


@pytest.mark.parametrize("family", [4, 6])
def test_rping_and_ib_write_bw(pair, family):
    assert pair.client.run("uname -m") == "aarch64\n"
    run_rping(pair, family, 5, 60000)
    output = perftest(pair, "ib_write_bw", "-s 65536 -n 50", family).run()
    assert perftest_row(output)[:2] == [65536, 50]
    assert not pair.counters()["icrc_errors"]


def test_crc_engine_agrees_with_a_plain_crc(guest):
    assert guest.run("sroce-crc check") == "arm64 agrees\n"


def test_verbs(pair):
    run_verbs(pair, "--mtu 1024 data atomics ud errors wr")

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The figures that "make sim" prints. They are seeded, and need no guest."""

import subprocess
from collections import namedtuple
from pathlib import Path

Row = namedtuple("Row", "link rtt flows total mean_kb p99_kb jain regain_ms")

# For each link in Mb/s: the flows, the least share of it that they use, and
# the most for the mean queue, its 99th percentile and the time to regain it.
LIMITS = {
    40000: ([2, 4, 8, 12, 16, 19], 39 / 40, 110, 210, 30),
    100000: ([2, 19, 100, 1000], 0.9, 150, 350, 50),
    1000: ([8, 32], 0.95, 70, 180, 500),
    200: ([2, 8, 32], 0.95, 60, 160, 2500),
    100: ([8], 0.95, 50, 120, 2500),
}


def test_incasts(tmp_path):
    output = subprocess.check_output(
        ["make", "-s", "sim", "WERROR=1", f"BUILD={tmp_path}"],
        cwd=Path(__file__).parents[2], text=True)
    print(output)
    rows = [Row(*map(float, line.split()[:len(Row._fields)]))
            for line in output.splitlines()[1:]]
    assert [(row.link, row.flows) for row in rows] == [
        (link, flows) for link in LIMITS for flows in LIMITS[link][0]]
    for row in rows:
        _, share, mean_kb, p99_kb, regain_ms = LIMITS[row.link]
        assert share < row.total / row.link <= 1.001, row
        assert row.mean_kb < mean_kb and row.p99_kb < p99_kb, row
        assert row.jain > 0.98, row
        assert row.regain_ms < regain_ms, row

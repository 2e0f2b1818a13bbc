# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""libFuzzer finds no fault in the parser, on this machine's own CPU."""

import re
import subprocess
from pathlib import Path

import pytest


@pytest.mark.parametrize("seed, runs", [
    (1, 500_000), pytest.param(2, 20_000_000, marks=pytest.mark.long)])
def test_parser(tmp_path, seed, runs):
    report = subprocess.check_output(
        ["make", "-s", "check", "WERROR=1", f"OUT={tmp_path}", f"SEED={seed}",
         f"RUNS={runs}"], cwd=Path(__file__).parent / "fuzz", text=True)
    assert re.fullmatch(r"0 opcodes missed, [1-9]\d* followers\n", report)

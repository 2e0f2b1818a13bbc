# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Each CRC engine agrees with a plain CRC, on this machine's own CPU."""

import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return subprocess.check_output(
        ["make", "-s", "check", "WERROR=1",
         f"OUT={tmp_path_factory.mktemp('crc')}"],
        cwd=Path(__file__).parent / "crc", text=True).splitlines()


@pytest.mark.parametrize("engine", ["sse", "avx", "avx2", "avx512"])
def test_engine(report, engine):
    if f"{engine} needs another CPU" in report:
        pytest.skip(f"this CPU lacks the instructions for {engine}")
    assert f"{engine} agrees" in report

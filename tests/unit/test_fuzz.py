# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""libFuzzer finds no fault in the parser, on this machine's own CPU.

The short run is guided by coverage alone. Its seed then always tries the same
inputs, so a pass holds until a source changes. The long run also learns from
comparisons, which include addresses, and so differs each time.
"""

import hashlib
import re
import subprocess
from pathlib import Path

import pytest

from lab.shell import CHECKOUT

SOURCES = ["kernel/wire", "tests/unit/fuzz", "tests/unit/include",
           "tests/unit/test_fuzz.py"]
PASSED = Path("/cache/fuzz")


def fingerprint(folder, *words):
    """Of the files in a folder, and of every installed package's version."""
    digest = hashlib.sha256(repr(words).encode())
    digest.update(subprocess.check_output(["dpkg-query", "--show"]))
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        digest.update(repr((path.relative_to(folder),
                            path.read_bytes())).encode())
    return digest.hexdigest()


@pytest.mark.parametrize("seed, runs, guidance", [
    (3, 500_000, "-use_cmp=0"),
    pytest.param(2, 20_000_000, "-use_value_profile=1",
                 marks=pytest.mark.long)], ids=["short", "long"])
def test_parser(tmp_path, seed, runs, guidance):
    # Building from a copy proves that the fingerprint covers all the sources.
    subprocess.check_call(["cp", "-r", "--parents", *SOURCES, tmp_path],
                          cwd=CHECKOUT)
    stamp = PASSED / fingerprint(tmp_path, seed, runs)
    if stamp.exists():
        return
    report = subprocess.check_output(
        ["make", "-s", "check", "WERROR=1", f"SEED={seed}", f"RUNS={runs}",
         f"GUIDANCE={guidance}"],
        cwd=tmp_path / "tests/unit/fuzz", text=True)
    assert re.fullmatch(
        r"0 opcodes missed, [1-9]\d* followers, [1-9]\d* SACKs\n", report)
    PASSED.mkdir(exist_ok=True)
    stamp.touch()

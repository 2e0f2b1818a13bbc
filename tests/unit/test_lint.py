# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Each check of lint.sh passes. These need no guest."""

import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
LINT = CHECKOUT / "tests" / "unit" / "lint.sh"


@pytest.mark.parametrize(
    "check", subprocess.check_output([LINT, "--list"], text=True).split())
def test_lint(check):
    assert subprocess.call([LINT, check], cwd=CHECKOUT) == 0

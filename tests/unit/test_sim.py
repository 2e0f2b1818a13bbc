# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The figures that "make sim" prints. The suites hold their limits."""

import pytest

from lab import kunit

LONG = pytest.mark.long


@pytest.mark.parametrize("suite, case, seeds", [
    ("sroce_goodput", "paths", 300),
    ("sroce_incast", "incasts", 1),
    pytest.param("sroce_goodput", "paths", 3000, marks=LONG),
    pytest.param("sroce_incast", "long_incasts", 1, marks=LONG)])
@pytest.mark.guests("uml")
def test_sim(guest, suite, case, seeds):
    result = kunit.run_suite(guest, suite, f"seeds={seeds}", case)[case]
    assert kunit.FIGURES.search(result.log)
    kunit.print_table(suite, result.log)
    assert result.outcome == "passed", result.log


@pytest.mark.parametrize("seeds", [300, pytest.param(3000, marks=LONG)])
@pytest.mark.guests("uml")
def test_bursts_take_alike(guest, seeds):
    result, = kunit.run_suite(guest, "sroce_incast", f"seeds={seeds}",
                              "bursts_take_alike").values()
    assert result.outcome == "passed", result.log

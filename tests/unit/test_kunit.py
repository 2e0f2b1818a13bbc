# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Each KUnit case is a test here, except the simulations of test_sim.py."""

import functools
import re
from pathlib import Path

import pytest

from lab import kunit


def suites_in_sources():
    for path in sorted(Path(__file__).with_name("kunit").glob("*_test.c")):
        source = path.read_text()
        # The suites of one file have the same cases.
        suites = re.findall(r'\.name = "(sroce_\w+)"', source)
        assert suites, path
        for suite in suites:
            if suite not in kunit.TABLES:
                yield suite, re.findall(r"KUNIT_CASE\w*\((\w+)", source)


SUITES = dict(suites_in_sources())
SEEDED = ["sroce_transport", "sroce_nic_first", "sroce_nic_second",
          "sroce_extension", "sroce_wrap", "sroce_race"]
# They take minutes under KASAN, and run no code that the others don't.
STREAMS = ["sroce_nic_streams", "sroce_path"]


def cases_of(suites):
    return pytest.mark.parametrize("suite, case", [
        (suite, case) for suite in suites for case in SUITES[suite]])


@functools.cache
def run_suite(guest, suite, seeds):
    """Loading the module takes longer than most cases, so they share it."""
    cases = kunit.run_suite(guest, suite, f"seeds={seeds}")
    assert list(cases) == SUITES[suite]
    return cases


def check(guest, suite, case, seeds):
    result = run_suite(guest, suite, seeds)[case]
    if result.outcome == "skipped":
        pytest.skip(result.log)
    if result.outcome != "passed":
        pytest.fail(result.log, pytrace=False)


@cases_of(suite for suite in SUITES if suite not in STREAMS)
@pytest.mark.guests("uml", "debug")
@pytest.mark.quick_on_debug
def test_kunit(guest, suite, case):
    check(guest, suite, case, 300 if guest.flavour == "uml" else 2)


@cases_of(STREAMS)
@pytest.mark.guests("uml")
@pytest.mark.parametrize("seeds", [
    300, pytest.param(3000, marks=pytest.mark.long)])
def test_streams(guest, suite, case, seeds):
    check(guest, suite, case, seeds)


@cases_of(SEEDED)
@pytest.mark.guests("uml", "uml-debug")
@pytest.mark.long
def test_kunit_with_more_seeds(guest, suite, case):
    check(guest, suite, case, 5000 if guest.flavour == "uml" else 50)

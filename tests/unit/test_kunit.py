# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The KUnit suites of kunit/ pass."""

import re

import pytest


@pytest.mark.parametrize("seeds", [
    pytest.param(300, marks=pytest.mark.guests("uml")),
    pytest.param(4, marks=pytest.mark.guests("debug"))])
@pytest.mark.quick_on_debug
def test_kunit(guest, seeds):
    results = guest.run(f"""
        modprobe sroce_kunit seeds={seeds}
        cat /sys/kernel/debug/kunit/sroce*/results
        rmmod sroce_kunit""", timeout=600)
    suites = re.findall(r"^\s*# Subtest: (sroce\S*)$", results, re.M)
    assert suites
    assert not re.search(r"^\s*not ok", results, re.M), results
    for suite in suites:
        assert re.search(rf"^\s*ok \d+ {suite}$", results, re.M), results

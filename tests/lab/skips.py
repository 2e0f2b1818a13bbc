# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Carries the cases that a C runner has skipped to the test that ran it.

A runner prints "skipped CASE: REASON" for each, and exits with SKIPPED if none
failed. The test goes on, and if it then passes, pytest reports it as skipped.
"""

import re
from typing import Dict, List

from .guest import Job

SKIPPED = 77

_cases_by_reason: Dict[str, List[str]] = {}


def wait_for_cases(runner: Job, timeout: float) -> str:
    """The output of a runner, none of whose cases may fail."""
    result = runner.wait(timeout, check=False)
    skips = re.findall(r"^skipped (\S+): (.*)", result.output, re.M)
    if not (skips and result.status == SKIPPED):
        runner.wait()
    for case, reason in skips:
        _cases_by_reason.setdefault(reason, []).append(case)
    return result.output


def take() -> str:
    """What was skipped since the last call, and why. Empty if nothing was."""
    text = "; ".join(f"{reason}: {', '.join(dict.fromkeys(cases))}"
                     for reason, cases in _cases_by_reason.items())
    _cases_by_reason.clear()
    return text

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs the debug guest's tests, and reports which lines of kernel/ they ran.

Its arguments go to pytest.
"""

import collections
import itertools
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Dict, Iterator, Tuple

from .flavours import COVERAGE_COUNTS, COVERED_OBJECTS, GUEST_ROOTS

LEAST_PERCENT = 90
OBJECTS = GUEST_ROOTS / "debug" / COVERED_OBJECTS

Lines = Dict[int, bool]  # whether each ran


def _lines_in(counts: Path) -> Iterator[Tuple[str, int, bool]]:
    files = list(counts.rglob("*.gcda"))
    for file in files:
        notes = file.with_suffix(".gcno")
        notes.symlink_to(OBJECTS / notes.relative_to(counts))
    reports = subprocess.check_output(
        ["gcov", "--json-format", "--stdout", *files])
    for report in map(json.loads, reports.splitlines()):
        for source in report["files"]:
            ours = re.match(r"/build/[^/]+/(kernel/.*)",
                            os.path.normpath(source["file"]))
            for line in source["lines"]:
                if ours:
                    yield ours[1], line["line_number"], bool(line["count"])


def _missed(lines: Lines) -> str:
    runs = (list(run) for ran, run in
            itertools.groupby(sorted(lines), lines.get) if not ran)
    return " ".join(f"{run[0]}-{run[-1]}" if run[1:] else f"{run[0]}"
                    for run in runs)


def main() -> int:
    status = subprocess.call([
        sys.executable, "-m", "pytest", "tests", "--guests", "debug",
        "-m", "not soak", "-k", "debug", *sys.argv[1:]])
    files: Dict[str, Lines] = collections.defaultdict(dict)
    for counts in COVERAGE_COUNTS.glob("*"):
        for name, number, ran in _lines_in(counts):
            files[name][number] = ran or files[name].get(number, False)
    if not files:
        sys.exit("no guest has counted anything")

    for name, lines in sorted(files.items()):
        print(f"{name:34} {100 * sum(lines.values()) // len(lines):3}%  "
              f"{_missed(lines)}")
    total = sum(map(len, files.values()))
    covered = sum(sum(lines.values()) for lines in files.values())
    print(f"{covered} of {total} lines ran: {100 * covered / total:.1f}%")
    return status or 100 * covered < LEAST_PERCENT * total


if __name__ == "__main__":
    sys.exit(main())

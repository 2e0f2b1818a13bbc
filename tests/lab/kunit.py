# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs KUnit suites in a guest. As a program, prints the tables of "make sim".

The cases run when their module is loaded, and KUnit's own filter chooses them.
"""

import re
import sys
from dataclasses import dataclass
from typing import Dict, List

from .guest import Guest

RESULT = re.compile(r"^ {4}(ok|not ok) \d+ (\w+)(?: # SKIP ?(.*))?$")
FIGURES = re.compile(r"figures: ([^,]+), (.*)$", re.M)

# Each column's heading, figure, the divisor for that, and decimal places.
TABLES = {
    "sroce_goodput": [
        ("Goodput, Mb/s", "goodput_kbps", 1000, 1),
        ("Slowest, Mb/s", "slowest_kbps", 1000, 1),
        ("Jain index", "jain", 1000, 3),
        ("Dropped, %", "drops", 10, 1),
        ("Mean queue, KB", "mean_queue", 1000, 1)],
    "sroce_incast": [
        ("RTT, us", "rtt_us", 1, 0),
        ("Total, Mb/s", "wire_kbps", 1000, 1),
        ("Mean queue, KB", "mean_queue", 1000, 1),
        ("99th percentile, KB", "p99_queue", 1000, 1),
        ("Jain index", "jain", 1000, 3),
        ("Regain, ms", "regain_us", 1000, 1)],
}


@dataclass
class Case:
    outcome: str  # "passed", "failed" or "skipped"
    log: str  # or why it was skipped


def run_suite(guest: Guest, suite: str, options: str,
              case: str = "*") -> Dict[str, Case]:
    """Options are the module's. Returns the cases that KUnit reports."""
    report = guest.run(f"""
        printf %s '{suite}.{case}' >/sys/module/kunit/parameters/filter_glob
        modprobe sroce_kunit {options}
        cat /sys/kernel/debug/kunit/{suite}/results
        rmmod sroce_kunit""", timeout=1200)
    # Lockdep's reports fail no case.
    guest.check_console()
    cases = {}
    log: List[str] = []
    for line in report.splitlines():
        log.append(line)
        if result := RESULT.match(line):
            status, name, skipped_for = result.groups()
            if skipped_for is not None:
                cases[name] = Case("skipped", skipped_for)
            else:
                cases[name] = Case("passed" if status == "ok" else "failed",
                                   "\n".join(log))
            log = []
    return cases


def print_table(suite: str, log: str) -> None:
    columns = TABLES[suite]
    print(f"{'':24}", *(heading for heading, *_ in columns), sep="  ")
    for name, text in FIGURES.findall(log):
        figures = dict(figure.split("=") for figure in text.split(", "))
        print(f"{name:24}", *(
            f"{int(figures[key]) / divisor:{len(heading)}.{places}f}"
            for heading, key, divisor, places in columns), sep="  ")
    print()


def main() -> int:
    status = 0
    with Guest("uml") as guest:
        for suite in TABLES:
            cases = run_suite(guest, suite, "seed=1").values()
            print_table(suite, "\n".join(case.log for case in cases))
            for case in cases:
                if case.outcome != "passed":
                    print(case.log, file=sys.stderr)
                    status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())

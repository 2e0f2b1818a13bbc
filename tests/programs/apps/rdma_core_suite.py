#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs rdma-core's tests as Debian ships them, and prints one line for each.

usage: rdma_core_suite.py DEVICE GID_INDEX PATTERN

A line is "RESULT name pass|skip|fail", for each name that PATTERN matches.
"""

import gzip
import os
import re
import signal
import sys
import tempfile
import unittest
from pathlib import Path

SHIPPED = Path("/usr/share/doc/rdma-core/tests")
OTHER_HARDWARE = ("test_mlx5", "test_efa", "test_cuda")
SECONDS_PER_TEST = 120


def unpack(package):
    package.mkdir()
    for path in SHIPPED.glob("*.py*"):
        if not path.name.startswith(OTHER_HARDWARE):
            data = path.read_bytes()
            (package / path.name.removesuffix(".gz")).write_bytes(
                gzip.decompress(data) if path.suffix == ".gz" else data)


def flatten(suite):
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from flatten(test)
        else:
            yield test


def run_alone(test):
    """In a process of its own: pyverbs crashes on earlier tests' leftovers."""
    child = os.fork()
    if not child:
        signal.alarm(SECONDS_PER_TEST)
        result = test.run()
        for _, why in result.errors + result.failures + result.skipped:
            print(why, flush=True)
        os._exit(1 if not result.wasSuccessful() else
                 2 if result.skipped else 0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status < 0:
        print(signal.strsignal(-status))
    return {0: "pass", 2: "skip"}.get(status, "fail")


def main(folder, device, gid_index, pattern):
    package = Path(folder, "tests")
    unpack(package)
    sys.path[:0] = [folder, str(package)]
    sys.argv[1:] = ["--dev", device, "--gid", gid_index]
    __import__("args_parser").parser.parse_args()
    suite = unittest.defaultTestLoader.loadTestsFromModule(__import__("tests"))
    for test in flatten(suite):
        name = test.id().removeprefix("tests.")
        if re.search(pattern, name):
            print("RESULT", name, run_alone(test), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch, *sys.argv[1:])

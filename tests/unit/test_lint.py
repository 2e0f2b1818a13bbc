# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Each check of lint.sh passes, and its cache hides no fault. No guest."""

import os
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
LINT = Path("tests/unit/lint.sh")


@pytest.mark.parametrize("check", subprocess.check_output(
    [CHECKOUT / LINT, "--list"], text=True).split())
def test_lint(check):
    assert subprocess.call([CHECKOUT / LINT, check], cwd=CHECKOUT) == 0


class Copy:
    """Some of the checkout's files, with the lab's cache behind them."""

    def __init__(self, folder, *paths):
        self.root = folder / "checkout"
        self.root.mkdir()
        subprocess.check_call(["cp", "-r", "--parents", LINT, ".clang-format",
                               ".checkpatch.conf", *paths, self.root],
                              cwd=CHECKOUT)
        self.environment = {**os.environ, "TMPDIR": str(folder)}

    def lint(self, argument):
        return subprocess.run(
            [self.root / LINT, argument], env=self.environment, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

    def append(self, path, text):
        with open(self.root / path, "a") as file:
            file.write(text)


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.long)


C_FILE, PYTHON_FILE = "kernel/wire/psn.h", "tests/lab/shell.py"
ABI = "uapi/sroce-abi.h"
# The compiler accepts this. Only sparse objects.
ZERO_AS_POINTER = "static void *const zero __attribute__((unused)) = 0;\n"


@pytest.mark.parametrize("check, paths, changed, text, complaint", [
    ("clang-format", [C_FILE], C_FILE, "int  x;\n", "clang-formatted"),
    ("clang-format", [C_FILE], "kernel/.clang-format", "UseTab: Never\n",
     "clang-formatted"),
    ("checkpatch", [C_FILE], C_FILE, "extern volatile int x;\n", "VOLATILE"),
    ("checkpatch", [C_FILE], ".checkpatch.conf", "--max-line-length=20\n",
     "LONG_LINE"),
    ("flake8", [PYTHON_FILE], PYTHON_FILE, "x=1\n", "E225"),
    ("flake8", [PYTHON_FILE], ".flake8", "[flake8]\nmax-line-length=9\n",
     "E501"),
    slow("shellcheck", [".ci"], ".ci/run", "echo $1\n", "SC2086"),
    slow("mypy", ["tests/lab", "tests/bench", "tests/unit/includes.py"],
         PYTHON_FILE, 'X: int = ""\n', "[assignment]"),
    slow("provider", ["provider", "uapi"], ABI, ZERO_AS_POINTER, "NULL"),
    slow("tools", ["Makefile", "tools", "uapi"], "uapi/sroce-netlink.h",
         ZERO_AS_POINTER, "NULL"),
    slow("module", ["Makefile", "Kbuild", "kernel", "uapi"],
         "kernel/net/tx.c", "void *sroce_zero = 0;\n", "NULL"),
])
def test_fault_after_a_pass(tmp_path, check, paths, changed, text, complaint):
    copy = Copy(tmp_path, *paths)
    done = copy.lint(check)
    assert done.returncode == 0, done.stdout
    copy.append(changed, text)
    for _ in "first", "again":
        done = copy.lint(check)
        assert done.returncode == 1 and complaint in done.stdout, done.stdout


def test_format_patch(tmp_path):
    copy = Copy(tmp_path, C_FILE, ABI)
    assert copy.lint("--format-patch").stdout == ""
    for path in C_FILE, ABI:
        copy.append(path, "int  x;\n" * 100)
    patch = copy.lint("--format-patch").stdout
    assert patch.count("-int  x;\n") == patch.count("+int x;\n") == 200

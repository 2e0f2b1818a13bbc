# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The module, the tools and the libraries show the one version."""

import re
from pathlib import Path

import pytest

HEADER = Path(__file__).parents[2] / "uapi" / "sroce-version.h"
VERSION, = re.findall(r'#define SROCE_VERSION "(.+)"', HEADER.read_text())

pytestmark = pytest.mark.guests("7.3")


def test_module_and_libraries_show_the_version(guest):
    shown = guest.run("""
        modinfo -F version sroce sroce_peermem
        pkg-config --modversion sroce-dio sroce-agg""")
    assert shown.split() == [VERSION] * 4


@pytest.mark.parametrize("tool", ["sroce", "sroce-dio", "sroce-aggd"])
def test_tool_shows_the_version(guest, tool):
    for option in "--version", "-V":
        assert guest.run(f"{tool} {option}") == f"{tool} {VERSION}\n"
    assert "--version" in guest.run(f"{tool} --help")

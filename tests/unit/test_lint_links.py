# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Each link in the manual leads to a file and a heading. No guest."""

import re
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """As GitHub derives them from the headings."""
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.M)}


def dead_links(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or anchor and anchor not in anchors(target):
            yield f"{page.name}: {link}"


def test_manual():
    pages = [CHECKOUT / "README.md", *CHECKOUT.glob("Documentation/*.md")]
    assert [link for page in pages for link in dead_links(page)] == []


def test_dead_links_are_found(tmp_path):
    (tmp_path / "b.md").write_text("## A WRITE's `bytes`\n```\n# code\n```\n")
    page = tmp_path / "a.md"
    page.write_text("# Top\n[1](#top) [2](b.md) [3](b.md#a-writes-bytes)\n"
                    "[4](https://example.org/)\n"
                    "[5](#end) [6](c.md) [7\n](b.md#top) [8](b.md#code)\n")
    assert list(dead_links(page)) == [
        f"a.md: {link}" for link in ("#end", "c.md", "b.md#top", "b.md#code")]

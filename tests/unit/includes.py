# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Checks that includes in kernel/ and provider/ point down, with no circle.

x.c and x.h are one module. Whatever x.c defines, only x.h may declare, so a
module cannot call another without including it.
"""

import graphlib
import re
import sys
from pathlib import Path
from typing import Dict, Iterator, List, Optional, Set, Tuple

# Top first. A file may include its own layer, and those below it. It belongs
# to the longest prefix that fits.
LAYERS: Dict[str, List[Tuple[str, ...]]] = {
    "kernel": [
        # peer_mem.c is the entry to a kernel module of its own.
        ("main.", "peermem/peer_mem."),
        ("ctl/",),
        ("verbs/",),
        ("transport/engine/",),
        ("transport/requester/",),
        ("transport/loopback.",),
        ("transport/responder/",),
        ("transport/datagram.",),
        ("transport/datagram_loopback.",),
        ("transport/qp/",),
        ("net/",),
        ("mem/",),
        ("loss/",),
        ("cc/",),
        ("wire/",),
        ("compat/", "peermem/", "clock.", "limits.", "trace."),
    ],
    "provider": [("",), ("abi/",)],
}
# Downwards, but loss detection and congestion control must stay independent.
FORBIDDEN = [("loss/", "cc/")]

Graph = Dict[str, Set[str]]

NOT_CODE = re.compile(
    r"""/\*.*?\*/|//[^\n]*|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'""", re.S)
# Directives, and macros that stand for whole functions.
DIRECTIVE = re.compile(r"^[ \t]*#(.*\\\n)*.*|^[A-Z_]+\(.*\)$", re.M)
INCLUDE = re.compile(r'^[ \t]*#\s*include\s*"(.+?)"', re.M)
ATTRIBUTE = re.compile(
    r"\b__(?!sroce)\w+\s*\((\([^()]*(\([^()]*\))*\)|[^()])*\)")
# As in DEFINE_PER_CPU(type, name) and DECLARE_STATIC_KEY_FALSE(name).
BY_MACRO = re.compile(r"\s*(DEFINE|DECLARE)_\w+\(.*?(\w+)\)\s*;", re.S)
BY_NAME = re.compile(r"[^(=]*?\w[\s*]+(?:\(\*)?(\w+)\s*([(\[=;,)])")


def module_of(file: str) -> str:
    return file.removesuffix(".c").removesuffix(".h")


def layer_of(tree: str, file: str) -> Optional[int]:
    fits = [(len(prefix), layer)
            for layer, prefixes in enumerate(LAYERS[tree])
            for prefix in prefixes if file.startswith(prefix)]
    return max(fits)[1] if fits else None


def included_by(root: Path, file: str) -> Iterator[str]:
    """The tree's own files. Others are the system's, uapi's or generated."""
    for name in INCLUDE.findall((root / file).read_text()):
        for folder in ((root / file).parent, root):
            path = (folder / name).resolve()
            if path.is_file() and path.is_relative_to(root):
                yield str(path.relative_to(root))
                break


def statements(text: str) -> List[str]:
    """Those at file scope, with {} for whatever stands between braces."""
    text = ATTRIBUTE.sub("", DIRECTIVE.sub("", NOT_CODE.sub(" ", text)))
    depth, outside = 0, ""
    for piece in re.split(r"([{}])", text):
        depth -= piece == "}"
        outside += "" if depth else piece
        depth += piece == "{"
    return re.findall(r".*?(?:;|\)\s*\{\})", outside, re.S)


def external_names(text: str) -> Iterator[Tuple[str, bool]]:
    """Each function or variable that is not static, and if it is defined."""
    for statement in statements(text):
        if re.search(r"\b(static|typedef)\b", statement) or re.fullmatch(
                r"\s*(struct|union|enum)\s+\w+\s*;", statement):
            continue
        if match := BY_MACRO.match(statement):
            yield match[2], match[1] == "DEFINE"
        elif match := BY_NAME.match(statement):
            if match[2] == "(":
                yield match[1], statement.endswith("{}")
                continue
            for name in match[1], *re.findall(r",[\s*]*(\w+)", statement):
                yield name, not re.search(r"\bextern\b", statement)


def misplaced_declarations(root: Path, files: List[str]) -> Iterator[str]:
    names = [(file, name, defined) for file in files
             for name, defined in external_names((root / file).read_text())]
    homes = {name: module_of(file) for file, name, defined in names if defined}
    for file, name, defined in names:
        if not defined and name in homes and module_of(file) != homes[name]:
            yield f"{file}: declares {name}, which belongs in {homes[name]}.h"


def wrong_directions(tree: str, includes: Graph) -> Iterator[str]:
    for file, headers in includes.items():
        own = layer_of(tree, file)
        if own is None:
            yield f"{file}: is in no layer: add one to {Path(__file__).name}"
            continue
        for header in sorted(headers):
            other = layer_of(tree, header)
            if other is not None and other < own:
                yield f"{file}: includes {header}, which is above it"
            elif any(file.startswith(one) and header.startswith(another)
                     for one, another in FORBIDDEN):
                yield f"{file}: includes {header}, which must stay apart"


def circles(includes: Graph) -> Iterator[str]:
    uses: Graph = {module_of(file): set() for file in includes}
    for file, headers in includes.items():
        uses[module_of(file)] |= {*map(module_of, headers)} - {module_of(file)}
    while True:
        try:
            graphlib.TopologicalSorter(uses).prepare()
            return
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            yield f"{circle[0]}: is in a circle: {' -> '.join(circle)}"
            # Open this one, to find the next.
            uses[circle[0]].remove(circle[1])


def faults(root: Path) -> List[str]:
    files = sorted(str(path.relative_to(root))
                   for path in root.rglob("*.[ch]"))
    includes = {file: set(included_by(root, file)) for file in files}
    return [f"{root.name}/{fault}" for fault in (
        *wrong_directions(root.name, includes), *circles(includes),
        *misplaced_declarations(root, files))]


def main() -> int:
    found = [fault for tree in sys.argv[1:] or LAYERS
             for fault in faults(Path(tree).resolve(strict=True))]
    for fault in found:
        print(fault)
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())

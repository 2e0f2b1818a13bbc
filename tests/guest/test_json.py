# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The tools print the fields that Documentation/json.md lists, and no others.

Each test gathers objects for every table of one tool. Between them, those
objects must show each optional field too.
"""

import json
import re
from pathlib import Path

import pytest

from lab.aggregation import Node
from lab.flows import Flows
from lab.network import Namespace
from lab.storage import initial_host
from lab.waiting import wait_for_packets

pytestmark = pytest.mark.guests("7.3")

MANUAL = Path(__file__).parents[2] / "Documentation"
TYPES = {"string": [str], "integer": [int], "number": [int, float],
         "boolean": [bool], "object": [dict], "array": [list],
         "null": [type(None)]}
PRINT_NOTHING = {"sroce provider"}


def sections(text, level):
    """The text under each heading of that level."""
    parts = re.split(rf"^{'#' * level} (.*)\n", text, flags=re.M)
    return dict(zip(parts[1::2], parts[2::2]))


def quoted(text):
    return re.findall(r"`([^`]+)`", text)


def rows(text):
    """The second cell of each row, by each of the names in its first."""
    return {name: second for first, second
            in re.findall(r"^\| (`.*?) \| (.*?) \|", text, re.M)
            for name in quoted(first)}


def page(name):
    return sections((MANUAL / name).read_text(), 2)


def tables(tool):
    return {heading: rows(text) for heading, text
            in sections(page("json.md")[tool], 3).items()}


def has_type(value, description):
    if words := quoted(description):
        return value in words
    names = description.removesuffix(", optional").split(" or ")
    return any(type(value) in TYPES[name] for name in names)


def check(documented, printed):
    """Both are by heading: the tables, and lists of objects."""
    assert printed.keys() == documented.keys()
    for heading, fields in documented.items():
        assert set().union(*printed[heading]) == set(fields), heading
        for item in printed[heading]:
            for name, description in fields.items():
                assert (has_type(item[name], description) if name in item
                        else description.endswith(", optional")), (
                    heading, name, item)


def only(items, names):
    return [{name: item[name] for name in item if name in names}
            for item in items]


def without(items, names):
    return [{name: item[name] for name in item if name not in names}
            for item in items]


def report_of(job):
    """The JSON, without the notes on standard error before it."""
    output = job.wait(check=False).output
    return json.loads(re.sub(r"\A(sroce[a-z-]*: .*\n)*", "", output))


def test_each_tool_has_a_test():
    assert {f"test_{tool.replace('-', '_')}" for tool in page("json.md")} <= (
        globals().keys())


def test_sroce(network, pair):
    def ask(words, host=pair.client):
        return report_of(host.start(f"sroce --json {words}"))

    Flows(pair)
    link = pair.client.link
    printed = {f"sroce {name}": ask(f"{name} show {link}")
               for name in ("link", "qp", "mr", "stat", "cc")}
    printed["sroce top"] = ask(f"top {link} count 1")
    printed["sroce container"] = ask(f"container {link}")
    printed["sroce env"] = ask(f"env nccl {link}") + ask(f"env ucx {link}")
    # Having no link is a problem, which comes with a fix.
    printed["sroce doctor"] = ask("doctor") + ask("doctor", Namespace(
        network.guest, network.add_namespace("empty")))
    commands = re.findall(r"^  (sroce \w+)", pair.client.run("sroce help"),
                          re.M)
    assert set(commands) - PRINT_NOTHING == printed.keys()
    cc, = without(printed["sroce cc"], ["link"])
    printed["A DCQCN parameter"] = list(cc.values())

    documented = tables("sroce")
    for heading, text in page("counters.md").items():
        if heading != "Standard port counters":  # those are only in sysfs
            documented["sroce stat"] |= dict.fromkeys(rows(text), "integer")
    documented["sroce cc"] |= dict.fromkeys(
        rows(page("congestion.md")["DCQCN"]), "object")
    check(documented, printed)


@pytest.mark.long
@pytest.mark.needs_qemu
def test_sroce_dio(network):
    with initial_host(network) as host:
        address = host.address()
        output = network.guest.run(f"""
            cd $(mktemp -d)
            truncate -s 64K drive
            echo data > file
            sroce-dio -j serve {address} drive
            trap 'sroce-dio -j unserve; rm -r $PWD' EXIT
            sroce-dio -j info {address}
            sroce-dio -j verify {address} file || [ $? = 3 ]
            sroce-dio -j write {address} file
            sroce-dio -j verify {address} file
            sroce-dio -j read {address} copy
            sroce-dio -j bench {address}
            sroce-dio -j info ./file
            sroce-dio -j read ./file copy""")
    (serve, info, differs, write, same, read, bench, file_info, file_read,
     unserve) = map(json.loads, output.splitlines())

    documented = tables("sroce-dio")
    verified, added = [differs, same], documented["sroce-dio verify"]
    assert unserve == {}
    check(documented, {
        "sroce-dio serve": [serve],
        "sroce-dio info": [info],
        "sroce-dio info, for a file": [file_info],
        "A transfer": [write, read, file_read, *bench.values(),
                       *without(verified, added)],
        "sroce-dio verify": only(verified, added),
        "sroce-dio bench": [bench]})


def test_sroce_aggd(pair):
    check(tables("sroce-aggd"),
          {"sroce-aggd --statistics": [Node(pair.server, 1100).statistics()]})


def test_sroce_interop(pair):
    def start(seconds):
        client, server = pair
        far = server.start(f"sroce-interop --device {server.link}")
        far.wait_for_output("waiting on")
        return far, client.start(
            f"sroce-interop --json --device {client.link} "
            f"--seconds {seconds} {server.address()}")

    far, near = start(0.01)
    passed = report_of(near)
    far.wait()
    far, near = start(60)
    wait_for_packets(pair.server, 600)
    far.kill()
    reports = [passed, report_of(near)]

    def gather(*names):
        return [report[name] for report in reports for name in names]

    documented = tables("sroce-interop")
    trials = sum(gather("operations", "speeds"), [])
    batches = sum(gather("batches"), [])
    outcome = documented["An outcome"]
    check(documented, {
        "The report": reports,
        "An end": gather("near", "far"),
        "A trial": without(trials, outcome),
        "A trial of batches": without(batches, outcome),
        "An outcome": only(trials + batches, outcome)})


@pytest.mark.parametrize("items", [
    [],
    [{"a": 1}],
    [{"a": 1, "b": "on", "c": 1}],
    [{"a": 1, "b": "on"}, {"b": "on"}],
    [{"a": True, "b": "on"}],
    [{"a": 1, "b": "yes"}],
], ids=["none", "never_printed", "unlisted", "missing", "type", "word"])
def test_check_finds_a_difference(items):
    documented = {"t": rows("| `a` | integer or null | |\n"
                            "| `b` | `on` or `off`, optional | |")}
    check(documented, {"t": [{"a": None}, {"a": 1, "b": "off"}]})
    with pytest.raises(AssertionError):
        check(documented, {"t": items})

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The tools' parser gives the right value, or shows a form that would work."""

import random
import re
import subprocess
from fractions import Fraction
from pathlib import Path

import pytest

MOST = 2**64 - 1
NOT_NUMBERS = ["", " ", "+", ".", "-1", "-0", "++1", "+ 1", "0x10", "1e3",
               "nan", "inf", "1 2", "1_000", "1..2", "1.2.3", "\uff11",
               "1\u00a0000", str(2**64), str(2**64 + 1), "9" * 400]


@pytest.fixture(scope="module")
def parse(tmp_path_factory):
    out = tmp_path_factory.mktemp("parse")
    subprocess.check_call(["make", "-s", f"OUT={out}"],
                          cwd=Path(__file__).parent / "parse")

    def answers(texts, *arguments):
        output = subprocess.check_output(
            [out / "sroce-parse", *map(str, arguments)],
            input="".join(f"{text}\0" for text in texts).encode())
        lines = output.decode(errors="replace").split("\0")[:-1]
        return dict(zip(texts, lines, strict=True))

    return answers


@pytest.mark.parametrize("quantity, values", [
    ("count", {"0": 0, "4420": 4420, "010": 10, "+7": 7, " 7\r\n": 7,
               str(MOST): MOST, "0" * 100 + "1": 1}),
    ("bytes", {"3000000": 3000000, "512B": 512, "4k": 4096, "4K": 4096,
               "1m": 2**20, "1MiB": 2**20, "1 MiB": 2**20, "1mib": 2**20,
               "1MIB": 2**20, "1Mi": 2**20, "1.5G": 3 << 29, ".5k": 512,
               "2t": 2**41, str(2**53 + 1): 2**53 + 1,
               "0.0009765625K": 1, "16777215T": 2**64 - 2**40}),
    ("ms", {"30": 30000, "0.05": 50, "0.29": 290, "250ms": 250, "2s": 2000,
            "2 sec": 2000, "1m": 60000, "1.5min": 90000, "1h": 3600000,
            "1499us": 1, "1500us": 2, "0." + "3" * 100: 333}),
    ("kbps", {"1kbit": 1, "200Mbit": 200000, "2.5gbit": 2500000,
              "4TBIT": 4 * 10**9, ".5mbit": 500, "5.mbit": 5000,
              "1.4kbit": 1, "1.5kbit": 2, "10 Gb/s": 10**7,
              "100Mbit/s": 10**5, "64kb/s": 64})],
    ids=["count", "bytes", "ms", "kbps"])
def test_values(parse, quantity, values):
    assert parse(values, quantity, 0, MOST) == {
        text: str(value) for text, value in values.items()}


@pytest.mark.parametrize("quantity, reasons", [
    ("count", {"4k": "", "1s": "", "1.5": "no point", "4.000": "no point",
               "4,420": "no comma"}),
    ("bytes", {"1MB": "1000 or of 1024", "4kb": "1000 or of 1024",
               "1X": "units are", "8b": "units are", "1KK": "units are",
               "K": "", "4.096": "no point", "1,5M": "no comma",
               "0.1K": "whole number of bytes", "16777216T": "",
               "1M 1K": ""}),
    ("ms", {"1M": "units are", "1k": "units are", "1m30s": "units are",
            "1:30": "units are", "0,5": "no comma", f"{2**60}h": ""}),
    ("kbps", {"200": "unit is missing", "200M": "units are",
              "200mbps": "units are", "200MB/s": "units are",
              "-1mbit": "", f"{2**60}tbit": ""})],
    ids=["count", "bytes", "ms", "kbps"])
def test_refusals(parse, quantity, reasons):
    reasons = dict.fromkeys(NOT_NUMBERS, "") | reasons
    for text, answer in parse(reasons, quantity, 0, MOST).items():
        assert answer.startswith("takes ") and reasons[text] in answer
        assert f'not "{text[:64]}"' in answer


@pytest.mark.parametrize("quantity, least, most, outside, complaint", [
    ("count", 1, 65535, "0 65536 65537", "a whole number from 1 to 65535"),
    ("bytes", 0, 2**63 - 1, f"{2**63} 8388608T",
     f"a size from 0B to {2**63 - 1}B, such as 1MiB"),
    ("bytes", 256, 4096, "255 4097", "a size from 256B to 4KiB, such as 4KiB"),
    ("ms", 10, 60000, "0 9.9ms 60.0001 1h",
     "a time from 10ms to 1min, such as 30s"),
    ("kbps", 1, 4 * 10**9, "0.9kbit 4.1tbit",
     "a rate from 1kbit to 4tbit, such as 200mbit")],
    ids=["port", "offset", "mtu", "time", "rate"])
def test_limits(parse, quantity, least, most, outside, complaint):
    """What a complaint shows can be typed back in."""
    for text, answer in parse(outside.split(), quantity, least, most).items():
        assert answer == f'takes {complaint}, not "{text}"'
    shown = re.findall(r"\d\w*", complaint)
    answers = parse(shown, quantity, least, most)
    values = [int(answers[text]) for text in shown]
    assert values[:2] == [least, most]


def test_sizes_agree_with_exact_arithmetic(parse):
    chance = random.Random(1)
    exact = {}
    for _ in range(5000):
        power = chance.randint(1, 4)
        places = chance.randint(1, 45)
        fraction = chance.choice([
            chance.randrange(10**places),
            chance.randrange(2**places) * 5**places])
        number = (f"{chance.getrandbits(chance.randint(1, 66))}."
                  f"{fraction:0{places}}")
        exact[number + " KMGT"[power]] = Fraction(number) * 1024**power
    for text, answer in parse(exact, "bytes", 0, MOST).items():
        if exact[text].denominator == 1 and exact[text] <= MOST:
            assert answer == str(exact[text]), text
        else:
            assert answer.startswith("takes "), text


def test_addresses(parse):
    addresses = {
        "node-1.example": "node-1.example 0", "node:80": "node 80",
        "[node]:80": "node 80", "192.0.2.1": "192.0.2.1 0",
        "192.0.2.1:65535": "192.0.2.1 65535", "[192.0.2.1]": "192.0.2.1 0",
        "192.0.2.001": "192.0.2.001 0", "0": "0 0",
        "010.example": "010.example 0",
        "::": ":: 0", "[::]:1": ":: 1", "2001:db8::1": "2001:db8::1 0",
        "[2001:db8::1]": "2001:db8::1 0",
        "[2001:db8::1]:4420": "2001:db8::1 4420",
        "2001:db8::1:4420": "2001:db8::1:4420 0",
        "::ffff:192.0.2.1": "::ffff:192.0.2.1 0",
        "fe80::1%eth0": "fe80::1%eth0 0",
        "[fe80::1%eth0.5]:7": "fe80::1%eth0.5 7",
        " node:80\r\n": "node 80", "n" * 255: "n" * 255 + " 0"}
    assert parse(addresses, "address", 0) == addresses


def test_wrong_addresses(parse):
    reasons = {
        **dict.fromkeys(["", " ", "[]", ":80", "[]:80"], "host is missing"),
        **dict.fromkeys(["[", "]", "[::1", "::1]", "[::1]80", "[[::1]]", "a b",
                         "a,b", "192.0.2.1/24", "rdma://node"], ""),
        **dict.fromkeys(["node:", "node:0", "node:65536", "node:4k", "node:-1",
                         "node:ssh", "[::1]:", "[::1]:1:2",
                         f"node:{2**32 + 80}"], "from 1 to 65535"),
        **dict.fromkeys(["node:1:2", "::1:65535", "[192.0.2.1:80]", "fe80::1%",
                         "1:2:3:4:5:6:7:8:80", ":" * 60], "not an IPv6"),
        **dict.fromkeys(["192.0.2.010", "010.0.0.1:80"], "leading zeros"),
        **dict.fromkeys(["n" * 256, "n" * 5000], "too long")}
    for text, answer in parse(reasons, "address", 0).items():
        assert "[2001:db8::1]:4000, not" in answer, text
        assert reasons[text] in answer, text


def test_port_given_apart(parse):
    assert parse(["node", "node:80", "node:81"], "address", 80) == {
        "node": "node 80", "node:80": "node 80",
        "node:81": "has port 81, but port 80 is given too: leave one out"}


@pytest.mark.parametrize("arguments", ["address 0", "bytes 0 99", "ms 1 99"])
def test_any_text_is_answered(parse, arguments):
    chance = random.Random(2)
    texts = {"".join(chance.choices("[]:%.019 +,KiBms\u00e9",
                                    k=chance.randrange(9)))
             for _ in range(20000)}
    assert all(parse(list(texts), *arguments.split()).values())

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The sroce command shows and changes links, and says why it is refused."""

import json
import re

import pytest

from lab.flows import Flows, rc_qps, show
from lab.programs import NOBODY

newest = pytest.mark.guests("7.3")
stock_kernels = pytest.mark.guests("7.3", "6.12")


@pytest.fixture
def host(network):
    host = network.lone_host()
    host.add_link()
    return host


def refusal(host, command, status=1):
    """The one line that a command prints as it fails."""
    result = host.start(command).wait(check=False)
    assert result.status == status, (command, result.output)
    assert re.fullmatch(r"sroce: .+\n", result.output), result.output
    return result.output


def settings(host):
    return show(host, "link") + show(host, "cc")


@stock_kernels
def test_link_show_and_set(host):
    assert show(host, "link") == [{
        "link": host.link, "netdev": host.netdev, "state": "ACTIVE",
        "mtu": 4096, "batching": "auto", "rate_limit_kbps": None,
        "same_host": "on", "extensions": "on", "multipath": "off",
        "cross_link": "off"}]
    host.run(f"sroce link set {host.link} batching off rate 2.5gbit")
    assert host.run("sroce link") == (
        f"link {host.link} netdev {host.netdev} state ACTIVE mtu 4096 "
        "batching off rate_limit 2.5gbit same_host on extensions on "
        "multipath off cross_link off\n")
    for rate, kbps in (("1kbit", 1), ("200Mbit", 200_000),
                       ("4tbit", 4_000_000_000), ("none", None)):
        host.run(f"sroce link set {host.link} rate {rate}")
        link, = show(host, "link")
        assert (link["rate_limit_kbps"], link["batching"]) == (kbps, "off")


@stock_kernels
@pytest.mark.long_on("6.12")
def test_cc_set_is_whole_or_nothing(host):
    cc, = show(host, "cc")
    assert cc["np_cnp_dscp"] == {"value": 48, "default": 48,
                                 "min": 0, "max": 63}
    command = f"sroce cc set {host.link} rp_ai_rate 7"
    causes = {"np_cnp_dscp 64": "np_cnp_dscp must be from 0 to 63",
              "rp_threshold 0": "rp_threshold must be from 1 to",
              "rp_nothing 1": "no parameter rp_nothing",
              f"{'x' * 100} 1": "no parameter xxxxxxxxxx"}
    for words, cause in causes.items():
        # Its netlink has only constant messages.
        if host.guest.flavour == "6.1":
            cause = "out of range" if "must" in cause else "no such parameter"
        assert cause in refusal(host, f"{command} {words}")
    assert show(host, "cc") == [cc]

    host.run(f"{command} np_cnp_dscp 63")
    cc["rp_ai_rate"]["value"], cc["np_cnp_dscp"]["value"] = 7, 63
    assert show(host, "cc") == [cc]
    assert re.search(r"^ +rp_ai_rate +value 7 default \d+ .* unit Mb/s$",
                     host.run("sroce cc"), re.M)


@newest
def test_usage_errors(host):
    before = settings(host)
    link = f"link set {host.link} batching off"
    cc = f"cc set {host.link} rp_enable 0 rp_ai_rate"
    causes = {
        "": "object", "lnk": "lnk", "link cut": "cut", "qp --jsn": "--jsn",
        "link add": "link", "link add a b": "netdev NETDEV",
        "link del": "link", "top count 0": "from 1", "top a b": '"b"',
        "qp show a b": '"b"', f"link show {'x' * 64}": "63",
        f"link set {host.link}": "setting", f"{link} mtu 1": "mtu",
        f"{link} batching maybe": "auto, on or off",
        f"{link} rate": "rate", f"{link} rate 200": "200mbit",
        f"{link} rate -1mbit": "-1mbit", f"{link} rate 0.1kbit": "1kbit",
        f"{link} rate 5tbit": "4tbit", cc: "rp_ai_rate needs a value",
        f"{cc} -1": "-1", f"{cc} 1x": "1x", f"{cc} {2**32 + 1}": "4294967295",
        "top interval 1k": "1k", "top count 4k": "4k", "doctor a b": '"b"',
        "doctor [::1": "[::1",
    }
    lines = host.guest.run("\n".join(
        f"sroce {words} 2>&1 || echo $?" for words in causes)).splitlines()
    for cause, line, status in zip(causes.values(), lines[::2], lines[1::2],
                                   strict=True):
        assert cause in line and status == "2", line
    assert settings(host) == before
    assert "sroce cc set LINK" in host.run("sroce --help")


@stock_kernels
@pytest.mark.long_on("6.12")
@pytest.mark.needs_qemu
def test_changes_need_net_admin(host):
    before = settings(host)
    # The last has the capability, but not over the link's namespace.
    for user in (NOBODY, "setpriv --bounding-set -net_admin", "unshare -Ur"):
        for words in (f"link set {host.link} rate 1mbit",
                      f"cc set {host.link} rp_enable 0"):
            assert "CAP_NET_ADMIN" in refusal(host, f"{user} sroce {words}")
    assert json.loads(host.run(f"{NOBODY} sroce -j link")) == before[:1]
    assert settings(host) == before


@stock_kernels
@pytest.mark.long_on("6.12")
def test_links_of_other_namespaces_are_invisible(pair):
    client, server = pair
    for what in ("link", "cc", "qp"):
        records = json.loads(client.run(f"sroce {what} --json"))
        assert {record["link"] for record in records} == {client.link}
    for words in ("link show {}", "-j cc show {}", "qp show {}",
                  "link set {} rate none", "cc set {} rp_enable 1"):
        assert "no such sroce link" in refusal(
            client, f"sroce {words.format(server.link)}")
    everywhere = json.loads(client.guest.run("sroce -j link"))
    assert {link["link"] for link in everywhere} >= {client.link, server.link}
    assert client.link not in client.guest.run(f"{NOBODY} sroce qp")


@newest
def test_odd_names_stay_valid_text(network):
    host = network.lone_host()
    name = r"""$'a"\\\e[2J\n\xc3\xa9\xff\xc2\x9b\xed\xa0\x80\xe2\x82'"""
    network.guest.run(f"""
        modprobe sroce
        {host.enter} sroce -j link > /io/none
        {host.enter} rdma link add {name} type sroce netdev {host.netdev}
        {host.enter} sroce link show {name} > /io/text
        {host.enter} sroce -j link > /io/json""")
    none, text, as_json = ((network.guest.io / file).read_bytes().decode()
                           for file in ("none", "text", "json"))
    assert json.loads(none) == []
    assert text.split()[1] == (
        r'a"\x5c\x1b[2J\x0aé\xff\xc2\x9b\xed\xa0\x80\xe2\x82')
    assert as_json.strip().isprintable()
    assert json.loads(as_json)[0]["link"] == (
        'a"\\\x1b[2J\né\ufffd\x9b' + 5 * "\ufffd")
    assert r"\x1b[2J" in refusal(host, f"sroce {name}", 2)
    host.run(f"ip link del {host.netdev}")


@pytest.mark.parametrize("family, count", [
    pytest.param(4, 1, marks=newest),
    # More than one reply holds, so the dump has to resume.
    pytest.param(6, 200, marks=pytest.mark.guests("7.3", "6.12", "debug"))])
@pytest.mark.quick_on_debug
def test_qp_show(pair, family, count):
    client, server = pair
    flows = Flows(pair, family, qps=count, size=4096)
    ours, theirs = rc_qps(client), rc_qps(server)
    assert len(ours) == len({qp["qpn"] for qp in ours}) == count
    assert ({(qp["qpn"], qp["peer_qpn"]) for qp in ours}
            == {(qp["peer_qpn"], qp["qpn"]) for qp in theirs})
    expected = {"state": "RTS", "owner": "user", "pid": flows.pid,
                "source": client.address(family), "mtu": 1024,
                "peer": server.address(family), "rate_limit_kbps": None,
                "cnps_received": 0, "cnps_sent": 0}
    for qp in ours:
        assert {name: qp[name] for name in expected} == expected
        assert qp["sent_bytes"] > 4096 and qp["window"] >= 1024
    assert any(qp["rtt_ns"] for qp in ours)

    text = client.run("sroce qp")
    assert f"link {client.link} qpn 1 type GSI state RTS owner kernel" in text
    assert text.count(f" peer {server.address(family)} ") == count
    assert re.search(r" rtt [\d.]+[mu]?s window \d+\n", text)


@stock_kernels
@pytest.mark.long_on("6.12")
def test_link_add_and_del(network):
    host = network.lone_host()
    long = "fifteen-letters"
    network.guest.run(host.ip(f"link add {long} type dummy",
                              "link add tiny mtu 343 type dummy"))
    host.run(f"sroce link add netdev {host.netdev}")
    causes = {f"again netdev {host.netdev}": "has a link already",
              f"sroce_{host.netdev} netdev {long}": "another name",
              f"rxe0 netdev {long}": "rxe's provider",
              f"s%d netdev {long}": "% or /",
              "netdev lo": "dummy", "netdev tiny": "at least 344",
              "netdev absent": "no netdev absent"}
    for words, cause in causes.items():
        assert cause in refusal(host, f"sroce link add {words}")
    for words in f"add netdev {long}", f"del netdev {host.netdev}":
        assert "sudo" in refusal(host, f"{NOBODY} sroce link {words}")
    # The same name means another netdev there.
    assert "has no link" in refusal(
        network.guest, f"sroce link del netdev {host.netdev}")

    host.run(f"sroce link add netdev {long}")
    assert {link["link"]: link["netdev"]
            for link in json.loads(host.run("sroce -j link"))} == {
        f"sroce_{host.netdev}": host.netdev, long: long}
    host.run(f"sroce link del {long}")
    host.run(f"sroce link del netdev {host.netdev}")
    assert host.run("sroce link") == ""
    assert "no such sroce link" in refusal(host, f"sroce link del {long}")


@stock_kernels
def test_mr_stat_and_top(pair):
    client = pair.client
    flows = Flows(pair, qps=2, size=1 << 20)
    regions = [mr for mr in show(client, "mr") if mr["owner"] == "user"]
    assert regions
    for mr in regions:
        assert (mr["pid"], mr["command"], mr["memory"], mr["remote"][1]) == (
            flows.pid, "sroce-load", "pinned", "w")
        assert mr["length"] >= 1 << 20 and mr["key"]
    assert " key " not in client.run(f"{NOBODY} sroce mr")
    assert show(client, "stat") == [{"link": client.link, **client.counters()}]

    before = sum(qp["sent_bytes"] for qp in rc_qps(client))
    top = client.start("sroce -j top")
    top.wait_for_output("\n")
    flows.again()
    top.wait_for_output("(.*\n){%d}" % (top.output.count("\n") + 2))
    rows = [row for line in top.output.split("\n")[:-1]
            for row in json.loads(line) if row["owner"] == "user"]
    assert {(row["command"], row["peer"]) for row in rows} == {
        ("sroce-load", pair.server.address())}
    sent = sum(qp["sent_bytes"] for qp in rc_qps(client)) - before
    assert sent == pytest.approx(sum(
        row["rate_kbps"] * row["interval_ns"] / 8e6 for row in rows), 0.01)
    assert re.search(rf"^{client.link} +\d+ {pair.server.address()} +0.0 +0.0 "
                     rf".* {flows.pid}/sroce-load$",
                     client.run("sroce top count 1"), re.M)


@newest
def test_completion(host):
    expected = {"c": "cc container", "link set ''": host.link,
                f"-j link set {host.link} batching o": "on off",
                "link add x netdev et": host.netdev, "top --j": "--json",
                "provider ''": "add del help", "doctor node1 ''": "program",
                "doctor program ''": "",
                f"cc set {host.link} rp_hai": "rp_hai_rate",
                f"cc set {host.link} rp_hai_rate ''": ""}
    script = "\n".join(
        f"COMP_WORDS=(sroce {words}); COMP_CWORD={len(words.split())}; "
        '_sroce sroce "${COMP_WORDS[-1]}"; echo "${COMPREPLY[*]}"'
        for words in expected)
    assert host.run(f"""bash <<'END'
        . /usr/local/share/bash-completion/completions/sroce
        {script}\nEND""").splitlines() == list(expected.values())


@newest
@pytest.mark.last
@pytest.mark.needs_qemu
def test_link_add_loads_the_modules(network, guest):
    host = network.lone_host()
    guest.drop_shared()
    guest.run("modprobe -r sroce rdma_ucm")
    assert "modprobe sroce" in refusal(guest, "sroce link")
    host.run(f"rdma link add {host.link} type sroce netdev {host.netdev}")
    guest.run("[ -c /dev/infiniband/rdma_cm ]")

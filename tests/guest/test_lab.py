# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The lab notices what it promises to."""

import json

import pytest

from lab.shell import LabError
from lab.waiting import wait_until


@pytest.mark.on_every_guest
@pytest.mark.quick_on_debug
def test_kernel_warning_is_noticed(guest):
    guest.run("echo '<4>WARNING: only a test' > /dev/kmsg")
    wait_until(guest, lambda: "only a test" in guest.console())
    with pytest.raises(LabError, match="only a test"):
        guest.check_console()


@pytest.mark.guests("7.3")
@pytest.mark.parametrize("work", [
    "--op write", "--op read", "--op send", "--tcp"])
def test_stream_moves_what_it_reports(guest, pair, work):
    client, server = pair
    receiver = client if "read" in work else server
    before = receiver.received_bytes(receiver.netdev)
    report = json.loads(guest.run(
        f"sroce-stream {work} --size 10001 --list 8 --lists 20 "
        f"{server.address()} /run/netns/{server.namespace} "
        f"/run/netns/{client.namespace}"))
    assert report["payload"] == 10001 * 8 * 20
    assert report["began_us"] < report["ended_us"]
    crossed = receiver.received_bytes(receiver.netdev) - before
    assert crossed > report["payload"]
    assert not pair.counters()["icrc_errors"]

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""An unlisted libibverbs is used if its private ABI is known, and only then.

The lab's own library stands in for it, under another name.
"""

import re
from pathlib import Path

import pytest

from lab.programs import run_verbs

pytestmark = pytest.mark.guests("7.3", "debian12")

LAYOUT = Path(__file__).parents[2] / "provider" / "abi" / "layout.h"
LIBRARY = "/usr/lib/x86_64-linux-gnu/libibverbs.so.1"
PROVIDER = "/usr/lib/x86_64-linux-gnu/libibverbs/libsroce-provider.so"
CHANGED_ABI = "/usr/local/lib/sroce-changed-abi.so"
NEWER = "libibverbs.so.1.20.99.0"
REMEDY = "use one of those releases, or a newer sroce"
# The provider must tell release 44's QPs from those of later ones.
both_layouts = pytest.mark.on_every_guest


def use_copy(guest, name, edit=""):
    """The prefix of a command that is to load such a copy of the library."""
    folder = guest.run(f"""
        cd $(mktemp -d)
        LC_ALL=C sed '{edit}' {LIBRARY} > {name}
        [ -e libibverbs.so.1 ] || ln -s {name} libibverbs.so.1
        pwd""").strip()
    return f"env LD_LIBRARY_PATH={folder}"


def refusal(host, prefix):
    """What the provider says, once it has been seen to offer no device."""
    output = host.run(f"{prefix} ibv_devices 2>&1")
    assert not re.search(rf"^\s+{host.link}\s", output, re.M)
    message, = re.findall(r"^sroce: (.*)", output, re.M)
    return message


@both_layouts
@pytest.mark.parametrize("name", [NEWER, "libibverbs.so.1"])
def test_known_abi_is_accepted(guest, pair, name):
    prefix = use_copy(guest, name)
    assert f"=> {prefix.partition('=')[2]}/libibverbs" in guest.run(
        f"{prefix} ldd /usr/local/bin/sroce-verbs-test")
    assert "sroce:" not in pair.client.run(f"{prefix} ibv_devices 2>&1")
    run_verbs(pair, "fresh wr.rc wr.xrc", prefix=prefix)


def test_old_release_is_refused(guest, pair):
    message = refusal(pair.client, use_copy(guest, "libibverbs.so.1.14.38.0"))
    assert message.endswith("/libibverbs.so.1.14.38.0 is too old: "
                            "the provider needs rdma-core 39 or later")


def test_new_abi_number_is_refused(guest, pair):
    message = refusal(pair.client, use_copy(
        guest, NEWER, "s/verbs_register_driver_34/verbs_register_driver_99/"))
    assert f"/{NEWER} differs from rdma-core 39 to " in message
    assert message.endswith(f"in the number of its private ABI: {REMEDY}")


def test_inserted_slot_is_refused(pair):
    message = refusal(pair.client,
                      f"env LD_PRELOAD={CHANGED_ABI} INSERTED_SLOT=69")
    assert message.endswith(f"in the slot of req_notify_cq: {REMEDY}")


def test_longer_qp_is_refused(pair, flavour):
    # With one more function, release 44's QP would be that of release 45.
    gained = 2 if flavour == "debian12" else 1
    message = refusal(pair.client,
                      f"env LD_PRELOAD={CHANGED_ABI} LONGER_QP={gained}")
    assert message.endswith(f"in the layout of a QP: {REMEDY}")


def test_every_slot_is_checked(guest):
    """The library's table is alphabetical, and so is what we find missing."""
    output = guest.run(f"""for slot in {{0..75}}; do
        LD_PRELOAD={CHANGED_ABI}:{PROVIDER} MOVED_SLOT=$slot /bin/true 2>&1
        done""")
    verbs = sorted(re.findall(r"\(\*(\w+)\)\(", LAYOUT.read_text()))
    assert re.findall(r"in the slot of (\w+):", output) == verbs
    assert len(output.splitlines()) == len(verbs)

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The lab notices what it promises to."""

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

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""An ordinary user types the README's commands, on two hosts without sroce.

The commands are read from the README. Those that install are run in the hosts'
root before they boot, since a compiler is too slow under emulation.
"""

import contextlib
import re
import shlex

import pytest

from lab import virtio
from lab.flavours import GUEST_ROOTS, kernel_version
from lab.guest import KEEP_TSC, Guest
from lab.programs import NOBODY_LISTENS, check_pings, perftest_row
from lab.shell import CHECKOUT, chroot, run

pytestmark = pytest.mark.guests("admin")

ROOT = GUEST_ROOTS / "admin"
USER = "newcomer"
SECTION = re.search(r"^## Use it\n(.*?)^## ",
                    (CHECKOUT / "README.md").read_text(), re.M | re.S)[1]
DEFAULT_MEMLOCK = 8 << 20


def command_with(words):
    """The README's only command that has them."""
    text = SECTION.replace("\\\n", "")
    commands = [*re.findall(r"^ {4,}(\S.*)", text, re.M),
                *re.findall(r"`(sudo .*?)`", text)]
    command, = (each for each in commands if words in each)
    return command


def as_user(command):
    """With a login's PATH and limits."""
    return (f"prlimit --memlock={DEFAULT_MEMLOCK} "
            f"runuser --login {USER} --command {shlex.quote(command)}")


def in_checkout(command):
    return run(*chroot(ROOT, as_user(f"cd sroce && {command}")))


@pytest.fixture(scope="module")
def installed():
    run(*chroot(ROOT, f"""
        useradd --create-home --shell /bin/bash {USER}
        echo '{USER} ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/{USER}
        echo 'export MAKEFLAGS=-j$(nproc)' >> ~{USER}/.profile
        # There is no network, and the root has the packages already.
        echo 'APT::Get::upgrade false;' > /etc/apt/apt.conf.d/offline
        mkdir ~{USER}/sroce
        tar -C /src --exclude .git --exclude ./build -c . |
            tar -C ~{USER}/sroce -x
        chown -R {USER}: ~{USER}/sroce"""))
    # The root's kernel is not the running one.
    uname = ROOT / "usr/local/bin/uname"
    with contextlib.ExitStack() as stack:
        stack.callback(in_checkout, "sudo make uninstall "
                       f"KVER={kernel_version(ROOT, 'admin')}")
        uname.write_text(f"""#!/bin/sh
            [ "$1" = -r ] || exec /usr/bin/uname "$@"
            echo {kernel_version(ROOT, "admin")}""")
        uname.chmod(0o755)
        try:
            in_checkout(command_with("apt install"))
            in_checkout(command_with("make install"))
        finally:
            uname.unlink()
        yield


@pytest.fixture(scope="module")
def hosts(installed):
    with contextlib.ExitStack() as stack:
        guests = []
        for number, tap in enumerate(
                stack.enter_context(virtio.bridged_taps(2)), 1):
            guest = stack.enter_context(Guest(
                "admin", memory="1G",
                boot_options=["lab.systemd", "net.ifnames=0", KEEP_TSC],
                qemu_options=["-smp", "1", "-netdev", f"{tap},id=nic",
                              "-device", "virtio-net-pci,netdev=nic,romfile=,"
                              f"mac=02:00:00:00:00:0{number}"]))
            guest.run(f"""
                until ip link set eth0 up; do sleep 0.2; done
                ip address add 192.0.2.{number}/24 dev eth0
                {as_user(command_with("rdma link add"))}
                udevadm settle""")
            guests.append(guest)
        yield guests
        for guest in guests:
            guest.check_console()


def between(hosts, server_command, client_command):
    first, second = hosts
    for _ in range(4):
        server = first.start(as_user(server_command))
        first.run("until [[ $(rdma resource show cm_id) = *LISTEN* ]]; do "
                  "sleep 0.2; done")
        client = second.start(as_user(client_command)).wait(900, check=False)
        first.run(f"pkill -KILL -u {USER} || true")
        server.wait(check=False)
        if NOBODY_LISTENS not in client.output:
            break
    assert client.status == 0, client.output + server.output
    return client.output


def test_rping(hosts, flavour):
    check_pings(between(hosts, command_with("rping -s"),
                        command_with("rping -c")), 3)


def test_ib_write_bw(hosts, flavour):
    output = between(hosts, command_with("ib_write_bw -R  "),
                     command_with("ib_write_bw -R 192"))
    size, _, _, average, *_ = perftest_row(output)
    assert size == 65536 and average > 0


def test_doctor_and_the_links_name(hosts, flavour):
    second = hosts[1]
    second.run(as_user(command_with("sroce doctor")))
    assert "sroce0" in second.run(as_user(command_with("sroce link")))


def test_locked_memory(hosts, flavour):
    first = hosts[0]
    assert first.run(as_user("ulimit -l")) == f"{DEFAULT_MEMLOCK >> 10}\n"
    first.run(as_user(command_with("memlock")))
    assert first.run(as_user("ulimit -l")) == "unlimited\n"


def test_user_can_build_again_after_root_has_installed(installed, flavour):
    in_checkout("make clean && make provider")

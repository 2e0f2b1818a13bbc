# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""sroce provider and sroce doctor, for a libibverbs that is not the system's.

The short tests make such libraries from the system's, by changing strings in a
copy as conda and Python's wheels do. The monitors guest has conda-forge's own.
"""

import json

import pytest

from lab.layers import CONDA_ENVIRONMENT
from lab.programs import NOBODY, Session, check_pings, rping

newest = pytest.mark.guests("7.3")

SYSTEM = "/usr/lib/x86_64-linux-gnu"
# As long as /etc, which it replaces in the library.
PREFIX = "/srv"
LIBRARY = f"{PREFIX}/lib/libibverbs.so.1"
DRIVER_FILE = f"{PREFIX}/libibverbs.d/sroce-system.driver"
WHEEL = f"{PREFIX}/lib/python3.13/site-packages/some.libs"


@pytest.fixture
def host(network):
    """It has an empty PREFIX."""
    host = network.lone_host()
    host.add_link()
    network.guest.run(f"mount -t tmpfs -o mode=755 tmpfs {PREFIX}")
    yield host
    network.guest.run(f"umount {PREFIX}")


@pytest.fixture
def bundled(host):
    """With a copy of libibverbs there, which reads its own libibverbs.d."""
    host.guest.run(f"""
        mkdir {PREFIX}/lib {PREFIX}/libibverbs.d
        sed 's,/etc/libibverbs.d,{PREFIX}/libibverbs.d,' \
            {SYSTEM}/libibverbs.so.1 > {LIBRARY}.14.56.0
        ln -s {LIBRARY}.14.56.0 {LIBRARY}""")
    return host


def verdicts(host, words="", environment=""):
    """What doctor finds about libraries, as "status finding -> fix"."""
    result = host.start(f"env {environment} sroce -j doctor {words}").wait(
        check=False)
    return [f"{found['status']} {found['finding']} -> {found.get('fix')}"
            for found in json.loads(result.output)
            if found["check"] == "library"]


def failure(host, command, status=1):
    result = host.start(command).wait(check=False)
    assert result.status == status, result.output
    return result.output


@newest
def test_add_and_del(bundled):
    host, loads_it = bundled, f"LD_LIBRARY_PATH={PREFIX}/lib"
    ways_to_ask = [(f"program {PREFIX}", ""), (f"program {LIBRARY}", ""),
                   ("", f"CONDA_PREFIX={PREFIX}")]

    assert host.link not in host.run(f"env {loads_it} ibv_devices")
    for words, environment in *ways_to_ask, ("", loads_it):
        found, = verdicts(host, words, environment)
        assert found.startswith(f"problem {LIBRARY}"), found
        assert f"-> sroce provider add {LIBRARY}" in found

    for _ in range(2):
        assert not host.run(f"env CONDA_PREFIX={PREFIX} sroce provider add")
    assert host.link in host.run(f"{NOBODY} env {loads_it} ibv_devices")
    for words, environment in *ways_to_ask, ("program rping", loads_it):
        found, = verdicts(host, words, environment)
        assert found.startswith(f"ok {LIBRARY}"), found

    for _ in range(2):
        host.run(f"sroce provider del {PREFIX}")
    assert not host.run(f"ls {PREFIX}/libibverbs.d")
    assert host.link not in host.run(f"env {loads_it} ibv_devices")


@newest
@pytest.mark.long
def test_program_that_calls_dlopen(bundled):
    """It links no libibverbs, but has a search path, as conda's Python has."""
    host = bundled
    host.guest.run(f"""
        cd {PREFIX}
        echo 'int main(void) {{ return 0; }}' > empty.c
        gcc -o "odd name's" -Wl,-rpath,'$ORIGIN/lib' empty.c
        ln -s "odd name's" interpreter
        echo '#!/usr/bin/env -S A=b interpreter' > launcher""")
    for program in f'"{PREFIX}/odd name\'s"', "interpreter", "launcher":
        found, = verdicts(host, f"program {program}", f"PATH=$PATH:{PREFIX}")
        assert found.startswith(f"problem {LIBRARY}"), found
    found, = verdicts(host, "program true")
    assert found.startswith(f"ok {SYSTEM}/libibverbs.so.1"), found


@newest
def test_renamed_library_of_a_wheel(host):
    renamed = "libibverbs-x.so"
    host.guest.run(f"""
        mkdir -p {WHEEL}
        for name in libibverbs librdmacm; do
            sed 's/libibverbs.so.1/{renamed}/g' {SYSTEM}/$name.so.1 \
                > {WHEEL}/$name-x.so
        done""")

    def module_finds_a_device(environment):
        return "True" in host.run(
            f"env LD_LIBRARY_PATH={WHEEL} {environment} python3 -Sc 'import "
            f'ctypes; module = ctypes.CDLL("{WHEEL}/librdmacm-x.so"); '
            "print(bool(module.rdma_get_devices(None)))'")

    assert not module_finds_a_device("")
    found, = verdicts(host, "", f"VIRTUAL_ENV={PREFIX}")
    assert found.startswith(f"warning {WHEEL}/{renamed}"), found
    remedy = found.partition("-> export ")[2]
    assert remedy in failure(host, f"sroce provider add {PREFIX}")
    assert module_finds_a_device(remedy)
    found, = verdicts(host, f"program {PREFIX}", remedy)
    assert found.startswith("ok"), found


@newest
def test_refusals(bundled):
    host, add = bundled, "sroce provider add"
    assert "needs a command" in failure(host, "sroce provider", 2)
    assert "no conda environment" in failure(host, add, 2)
    assert "is missing" in failure(host, "sroce doctor program", 2)
    assert "cannot find absent" in failure(host, f"{add} absent")
    for path in "/etc/passwd", "/dev/null":
        assert "not a dynamically linked" in failure(
            host, f"sroce doctor program {path}")
    assert "sudo" in failure(host, f"{NOBODY} {add} {PREFIX}")
    for path in "rping", "/tmp":
        assert "nothing to add" in host.run(f"{add} {path}")
    host.run("test ! -e /etc/libibverbs.d/sroce-system.driver")

    host.run(f"ln -s {PREFIX}/precious {DRIVER_FILE}")
    host.run(f"{add} {PREFIX}")
    host.run(f"test ! -e {PREFIX}/precious")

    # A release whose private ABI has a number that the provider lacks.
    host.run(f"sed -i s/rdmav34/rdmav99/g {LIBRARY}.14.56.0")
    assert "libsroce-rdmav99.so" in failure(host, f"{add} {PREFIX}")
    found, = verdicts(host, f"program {PREFIX}")
    assert found.startswith("problem") and "libsroce-rdmav99.so" in found

    host.run(f"rm -r {PREFIX}/libibverbs.d")
    assert "RDMAV_DRIVERS=" in failure(host, f"{add} {PREFIX}")
    host.run(f"truncate -s 100 {LIBRARY}")
    assert "no libibverbs.d" in failure(host, f"{add} {PREFIX}")
    found, = verdicts(host, f"program {PREFIX}")
    assert found.startswith(f"problem {LIBRARY}"), found


@pytest.mark.guests("monitors")
@pytest.mark.long
def test_conda(pair):
    host, programs = pair.client, f"{CONDA_ENVIRONMENT}/bin"
    active = f"CONDA_PREFIX={CONDA_ENVIRONMENT} PATH={programs}:$PATH"

    def expect(status):
        for words in "", "program rping", "program ibv_devices":
            found, = verdicts(host, words, active)
            assert found.startswith(f"{status} {CONDA_ENVIRONMENT}/lib/")
        listed = host.run(f"{programs}/ibv_devices")
        assert (host.link in listed) == (status == "ok")

    expect("problem")
    host.run(f"env {active} sroce provider add")
    expect("ok")
    session = rping(pair, 4, 3, 1000)
    check_pings(Session(pair, f"{programs}/{session.server_command}",
                        f"{programs}/{session.client_command}", True).run(), 3)
    host.run(f"env {active} sroce provider del")
    expect("problem")

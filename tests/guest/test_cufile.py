# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""libcufile, and libsroce-dio with CUDA pointers, over a mock libcuda.

The programs are compiled against NVIDIA's headers, and compare every byte.
One guest, with one NFS mount, serves all of these tests.
"""

import itertools
import re

import pytest

from lab.flavours import GUEST_ROOTS
from lab.layers import CUDA_HEADERS
from lab.network import Network
from lab.peer import PeerGuest
from lab.shell import CHECKOUT, run
from lab.storage import (NFS_EXPORT, NFS_MOUNT, NQN, NVME_BACKING,
                         initial_host, nfs_mount, nvme_target)

pytestmark = [pytest.mark.guests("7.3"), pytest.mark.needs_qemu]

OURS = CHECKOUT / "tools/cufile"
CUFILE = "/usr/local/lib/sroce/cufile"
MOCK_CUDA = "/usr/local/lib/sroce-mock-cuda"
NO_EXPORT = "MOCK_CUDA_NO_DMABUF=1"
FILE_SIZE = 2 << 20

file_numbers = itertools.count()


@pytest.fixture
def headers(flavour):
    """The folder of NVIDIA's headers."""
    folder = GUEST_ROOTS / flavour / CUDA_HEADERS[1:]
    if flavour != "7.3":
        pytest.skip("only the 7.3 guest has NVIDIA's headers")
    assert folder.exists(), "NVIDIA's headers need micromamba on the host"
    return folder


def output_of(headers, folder, source):
    (folder / "main.c").write_text(source)
    run("gcc", "-D_GNU_SOURCE", "-Werror", "-isystem", headers, "-iquote",
        CHECKOUT / "tools", "-o", folder / "main", folder / "main.c")
    return run(folder / "main")


def values_of(headers, folder, include, expressions):
    lines = "".join(f'printf("%ld\\n", (long)({expression}));\n'
                    for expression in expressions)
    output = output_of(headers, folder, f"""#include {include}
        #include <stddef.h>
        #include <stdio.h>
        int main(void) {{ {lines} }}""")
    return dict(zip(expressions, output.split(), strict=True))


def constants(header):
    return re.findall(r"^\t(\w+) = \w+,$", header.read_text(), re.M)


def fields(body):
    """Of a structure, with those of the structures inside it."""
    prefixes = [""]
    for line in reversed(body.splitlines()):
        if line.endswith("{"):
            prefixes.pop()
            continue
        name = prefixes[-1] + re.search(r"(\w+);$", line)[1]
        yield name
        if "}" in line:
            prefixes.append(f"{name}.")


def layouts(header):
    for name, body in re.findall(r"^(struct \w+) {\n(.*?)^};",
                                 header.read_text(), re.M | re.S):
        yield f"sizeof({name})"
        for field in fields(body):
            yield f"offsetof({name}, {field})"
            yield f"sizeof((({name} *)0)->{field})"


def test_types_are_nvidias(headers, tmp_path):
    facts = [*constants(OURS / "types.h"), *layouts(OURS / "types.h")]
    assert {"CUFILE_FAILED", "offsetof(struct CUfileIOParams, u.batch.size)"
            } < set(facts)
    assert (values_of(headers, tmp_path, '"cufile/types.h"', facts)
            == values_of(headers, tmp_path, "<cufile.h>", facts))


def test_calls_are_nvidias(headers, tmp_path, flavour):
    """The compiler refuses a prototype that differs from an earlier one."""
    output_of(headers, tmp_path, """#include <cufile.h>
        #undef cuFileDriverClose
        #include "cufile/calls.h"
        int main(void) {}""")
    declared = re.findall(r"^\w+ (cuFile\w+) ?\(",
                          (headers / "cufile.h").read_text(), re.M)
    exported = run("nm", "--dynamic", "--defined-only", "--just-symbols",
                   f"{GUEST_ROOTS}/{flavour}{CUFILE}/libcufile.so.0")
    assert set(exported.split()) == {*declared, "cuFileDriverClose_v2"}


def test_cuda_constants_are_nvidias(headers, tmp_path):
    ours = constants(CHECKOUT / "tools/common/gpu/cuda.h")
    differences = [f"(int){name} - (int){name.removeprefix('SROCE_')}"
                   for name in ours]
    assert ours and values_of(
        headers, tmp_path, '<cuda.h>\n#include "common/gpu/cuda.h"',
        differences) == dict.fromkeys(differences, "0")


@pytest.fixture(scope="module")
def machine():
    with PeerGuest("7.3") as guest:
        guest.run("modprobe sroce_mock_gpu")
        network = Network(guest)
        pair = network.veth_pair().add_links()
        with nfs_mount(pair):
            yield network, pair.client


@pytest.fixture
def network(headers, request):
    """It asks for the machine only now, so that a skipped test boots none."""
    network, _ = request.getfixturevalue("machine")
    yield network
    network.guest.check_console()
    assert network.guest.touched_chunks() == []


@pytest.fixture
def client(network, request):
    return request.getfixturevalue("machine")[1]


def new_file(place):
    """Its path, and the path by which its server knows it."""
    name = f"cuda{next(file_numbers)}"
    return (f"{NFS_MOUNT}/{name} {NFS_EXPORT}/{name}" if place == "nfs"
            else f"/tmp/{name} /tmp/{name}")


def run_program(host, command, setting=""):
    """Returns its output, and the bytes that sroce moved in GPU memory."""
    before = host.counters()
    output = host.run(f"env LD_LIBRARY_PATH={CUFILE}:{MOCK_CUDA} "
                      f"SROCE_CUFILE_LOG=1 {setting} {command}")
    print(output)
    counted = host.counters() - before
    return output, counted["io_bytes_written"] + counted["io_bytes_read"]


def number(output, pattern):
    """The sum of the numbers that stand in place of the pattern's #."""
    found = re.findall(pattern.replace("#", r"(\d+)"), output)
    assert found, pattern
    return sum(map(int, found))


def check_dio(host, arguments, setting, direct):
    output, in_gpu = run_program(host, f"sroce-dio-cuda-test {arguments}",
                                 setting)
    moved = number(output, "moved #")
    if direct:
        assert number(output, "staged #") == 0
        assert in_gpu >= number(output, "direct #") > 0.9 * moved
    else:
        assert number(output, "staged #") == moved > FILE_SIZE
        assert number(output, "direct #") == 0
    if setting == NO_EXPORT:
        assert in_gpu == 0


CUDA_MEMORY = [("device", "", True), ("pool", "", True),
               ("device", NO_EXPORT, False), ("pool", NO_EXPORT, False),
               ("managed", "", False)]


@pytest.mark.parametrize("kind, setting, direct", CUDA_MEMORY)
def test_dio_on_nfs(client, kind, setting, direct):
    check_dio(client, f"{kind} {new_file('nfs')}", setting, direct)


@pytest.mark.parametrize("kind, setting", [("device", ""), ("pool", ""),
                                           ("pool", NO_EXPORT)])
def test_dio_on_a_local_file(client, kind, setting):
    check_dio(client, f"{kind} {new_file('local')}", setting, False)


def test_dio_on_nvme(network):
    with initial_host(network) as host, nvme_target(host, FILE_SIZE):
        for kind, setting, direct in CUDA_MEMORY:
            check_dio(host, f"{kind} {NVME_BACKING} {NVME_BACKING} "
                      f"{host.address()} {NQN}", setting, direct)


@pytest.mark.parametrize("kind, place, setting, direct", [
    ("malloc", "nfs", "", True), ("pinned", "nfs", "", True),
    ("device", "nfs", "", True), ("pool", "nfs", NO_EXPORT, False),
    ("malloc", "local", "", False), ("device", "local", "", False)])
def test_cufile(client, kind, place, setting, direct):
    output, in_gpu = run_program(
        client, f"sroce-cufile-test {kind} {new_file(place)}", setting)
    moved = number(output, "moved #")
    assert ("is staged: " in output) == (place == "local")
    staged = number(output, "# staged")
    assert staged + number(output, "# bytes were direct") == moved
    if direct:
        assert staged == 0
        assert (in_gpu > 0.9 * moved) == (kind == "device")
    else:
        # One case reads a page of host memory, whatever the kind.
        assert staged > 0.99 * moved


@pytest.mark.parametrize("setting", [
    "", f"LD_LIBRARY_PATH={MOCK_CUDA} LD_PRELOAD={CUFILE}/libcufile.so.0"],
    ids=["path", "preload"])
def test_cufile_as_kvikio_loads_it(client, setting):
    output, in_gpu = run_program(
        client, f"sroce-cufile-dlopen device {new_file('nfs')}", setting)
    assert in_gpu > 0.9 * number(output, "moved #") > FILE_SIZE


def test_cufile_shadows_nothing(guest):
    output = guest.run(f"""
        ! LD_LIBRARY_PATH={MOCK_CUDA} sroce-cufile-dlopen malloc none none
        ! sroce-dio-cuda-test""")
    assert "libcufile.so.0: cannot open shared object file" in output
    assert "libcuda.so.1: cannot open shared object file" in output

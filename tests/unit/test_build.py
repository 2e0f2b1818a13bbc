# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""make's targets do what the README says. These need no guest."""

import re
import subprocess
from pathlib import Path

import pytest

from lab.flavours import kernel_version

CHECKOUT = Path(__file__).parents[2]
NVCC = Path("/usr/local/cuda/bin/nvcc")


def make(*arguments):
    return subprocess.run(["make", *arguments], cwd=CHECKOUT, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def headers(series):
    return Path("/lib/modules", kernel_version(Path("/"), series), "build")


@pytest.mark.long
def test_install_and_uninstall(tmp_path):
    root = tmp_path / "root"
    kver = kernel_version(Path("/"), "7.3")

    def files_after(target):
        done = make("-j2", target, f"DESTDIR={root}", f"KVER={kver}",
                    f"BUILD={tmp_path}/build")
        assert done.returncode == 0, done.stdout
        return [path for path in root.rglob("*") if not path.is_dir()
                and re.search("sroce|cufile", path.name)]

    installed = files_after("install")
    for pattern in (f"modules/{kver}/*/sroce.ko*", "libsroce-rdmav*.so",
                    "etc/libibverbs.d/sroce.driver", "usr/local/sbin/sroce",
                    "man8/sroce.8", "systemd/system/sroce@.service",
                    "bin/sroce-dio", "include/sroce-dio.h",
                    "lib/libsroce-dio.so.1", "lib/pkgconfig/sroce-dio.pc",
                    "lib/sroce/cufile/libcufile.so.0",
                    "lib/libsroce-agg-mpi.so", "lib/libsroce-agg-mpich.so",
                    "lib/libsroce-agg-openmpi.so"):
        assert any(path.match(pattern) for path in installed), installed
    assert files_after("uninstall") == []


@pytest.mark.skipif(not NVCC.exists(), reason=f"the host has no {NVCC}")
def test_cuda_example_compiles(tmp_path):
    done = make("-sC", "Documentation/examples", f"OUT={tmp_path}",
                f"NVCC={NVCC}")
    assert (done.returncode, done.stdout) == (0, "")
    assert (tmp_path / "cuda-dmabuf").exists()


def test_help():
    done = make("help")
    assert done.returncode == 0, done.stdout
    for word in ("install", "uninstall", "demo", "test", "bench", "KVER"):
        assert re.search(rf"\b{word}\b", done.stdout)


def test_missing_headers_name_their_package(tmp_path):
    done = make("KVER=6.12.0-absent", f"BUILD={tmp_path}")
    assert done.returncode
    ours = [line for line in done.stdout.splitlines()
            if not re.match(r"make(\[\d+\])?: \*\*\* \[", line)]
    assert len(ours) == 1, done.stdout
    assert "linux-headers-6.12.0-absent" in ours[0]


def test_kernel_is_not_judged_by_its_number(tmp_path):
    done = make("check-kernel", "KVER=5.14.0-570.el9.x86_64",
                f"KDIR={headers('6.12')}", f"BUILD={tmp_path}")
    assert done.returncode == 0, done.stdout


@pytest.mark.long
def test_refusal_names_the_missing_interfaces(tmp_path):
    """The build sees headers in which two interfaces have other names."""
    real = headers("6.12").with_name("source") / "include/rdma/ib_verbs.h"
    edited = tmp_path / real.name
    edited.write_text(re.sub(r"\b(kernel_cap_flags|rdma_get_udp_sport)\b",
                             r"other_\1", real.read_text()))
    script = f"""mount --bind {edited} {real}
        make module KDIR={headers("6.12")} BUILD={tmp_path} 2>&1"""
    done = subprocess.run(["unshare", "--mount", "--propagation=unchanged",
                           "sh", "-ec", script],
                          cwd=CHECKOUT, text=True, stdout=subprocess.PIPE)
    assert done.returncode
    assert re.search(r"^sroce: Linux 6\.12\S+ lacks: rdma_get_udp_sport "
                     r"kernel_cap_flags$", done.stdout, re.M), done.stdout
    assert "error:" not in done.stdout


def test_missing_compiler_is_named(tmp_path):
    """Ubuntu 22.04's HWE kernels need a newer one than its default."""
    done = make("check-kernel", "CC=gcc-absent", f"KDIR={headers('6.12')}",
                f"BUILD={tmp_path}")
    assert done.returncode
    assert re.search(r"^sroce: gcc-absent cannot .* built it: \S*gcc-\d+ ",
                     done.stdout, re.M), done.stdout
    assert "lacks" not in done.stdout


def test_missing_libnl_names_its_package(tmp_path):
    done = make("tools", f"BUILD={tmp_path}", "PKG_CONFIG=false")
    assert done.returncode
    assert "install libnl-genl-3-dev" in done.stdout.splitlines()[0]


def test_missing_librdmacm_names_its_package(tmp_path):
    done = make("-sC", "tools/dio", f"OUT={tmp_path}", "PKG_CONFIG=false")
    assert done.returncode
    assert "install librdmacm-dev" in done.stdout.splitlines()[0]


def test_missing_openssl_names_its_package(tmp_path):
    finder = tmp_path / "pkg-config"
    finder.write_text('[ "$2" != libcrypto ] && pkg-config "$@"')
    done = make("-sC", "tools/agg", f"OUT={tmp_path}",
                f"PKG_CONFIG=sh {finder}")
    assert done.returncode
    assert "install libssl-dev" in done.stdout.splitlines()[0]


@pytest.mark.parametrize("options, preloads", [
    ((), {"openmpi": "mpi", "mpich": "mpich", "mpi": "mpi"}),
    (("MPI=mpich",), {"openmpi": "mpi", "mpich": "mpich", "mpi": "mpich"}),
    (("OPENMPI=",), {"mpich": "mpich", "mpi": "mpi"}),
    (("MPI=",), {})])
def test_each_preload_links_with_its_mpi(tmp_path, options, preloads):
    done = make("-nC", "tools/agg", f"OUT={tmp_path}", *options)
    assert done.returncode == 0, done.stdout
    assert dict(re.findall(r"-o \S+/libsroce-agg-(\w+)\.so .* -l(mpi|mpich) ",
                           done.stdout)) == preloads

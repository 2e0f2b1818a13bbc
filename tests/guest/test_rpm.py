# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The RPMs, as far as Debian's rpm and DKMS can show. Tests follow in order.

rpm knows nothing of Debian's packages, so it cannot resolve dependencies.
"""

import re

import pytest

from lab.flavours import GUEST_ROOTS, kernel_version
from lab.guest import Guest
from lab.network import Network
from lab.programs import run_rping
from lab.shell import chroot, run

pytestmark = pytest.mark.guests("rpm")

ROOT = GUEST_ROOTS / "rpm"
PACKAGES = ("sroce-agg sroce-agg-mpich sroce-agg-openmpi sroce-dkms "
            "sroce-provider sroce-tools")
# Debian's folder for libraries, and RHEL's checks of the code.
RPMFLAGS = ("--nodeps --define '_libdir /usr/lib/x86_64-linux-gnu' "
            "--define 'optflags -O2 -D_FORTIFY_SOURCE=2 "
            "-Werror=format-security'")


def in_root(script):
    output = run(*chroot(ROOT, script))
    print(output[-3000:])
    return output


@pytest.fixture(scope="module")
def built():
    """The MPIs are found only where RHEL has them."""
    in_root(f"""
        cd /usr/lib/x86_64-linux-gnu/pkgconfig
        install -D -t /usr/lib64/openmpi/lib/pkgconfig ompi-c.pc
        install -D -t /usr/lib64/mpich/lib/pkgconfig mpich.pc
        rm ompi-c.pc mpich.pc mpi-c.pc
        make -C /src rpm BUILD=/root VERSION=9 RPMFLAGS="{RPMFLAGS}" """)


@pytest.fixture(scope="module")
def installed(built):
    """Installed, and then upgraded within its version.

    The old package's removal must take neither the module nor the units along.
    A kernel comes only in between, so that DKMS builds once.
    """
    in_root("""
        mv /lib/modules/* /root
        rpm --install --nodeps /root/rpm/*.rpm
        [ "$(dkms status)" = "sroce/9: added" ]
        systemctl enable sroce@eth9
        mv /root/6.12.* /lib/modules
        rpm --reinstall --nodeps /root/rpm/*.rpm
        systemctl is-enabled sroce@eth9""")


def test_rpmlint(built, flavour):
    assert "6 packages and 0 specfiles checked; 0 errors, 0 warnings" in (
        in_root("rpmlint --strict -r /src/tools/rpm/rpmlintrc /root/rpm"))


def test_any_newer_libibverbs_will_do(built, flavour):
    needs = in_root("rpm -qp --requires /root/rpm/sroce-provider-*")
    assert sorted(re.findall(r"^libibverbs.*", needs, re.M)) == [
        "libibverbs(x86-64) >= 39", "libibverbs.so.1()(64bit)"]


def test_nvidias_libcufile_is_not_provided(built, flavour):
    query = "rpm -qp /root/rpm/sroce-tools-*"
    assert "/sroce/cufile/libcufile.so.0\n" in in_root(f"{query} --list")
    assert "cufile" not in in_root(f"{query} --provides")


@pytest.mark.parametrize("mpi, library", [("openmpi", "libmpi.so"),
                                          ("mpich", "libmpich.so")])
def test_preload_has_a_package_of_its_own(installed, mpi, library, flavour):
    needs = in_root(f"rpm -q --requires sroce-agg-{mpi}")
    assert re.findall(r".*mpi.*", needs) == [f"{mpi}(x86-64)"]
    assert "mpi" not in in_root("rpm -q --requires sroce-agg")
    assert f"/{library}" in in_root(
        f"LD_PRELOAD=libsroce-agg-{mpi}.so cat /proc/self/maps")


def test_installed_rpms_work(installed, flavour):
    kver = kernel_version(ROOT, flavour)
    assert in_root("dkms status") == f"sroce/9, {kver}, x86_64: installed\n"
    with Guest(flavour) as guest:
        run_rping(Network(guest).veth_pair().add_links())
        assert guest.run("cat /sys/module/sroce/version") == "9\n"
        for tool in "sroce", "sroce-dio", "sroce-interop", "sroce-aggd":
            assert guest.run(f"{tool} --version") == f"{tool} 9\n"
        guest.check_console()


def test_erase(installed, flavour):
    in_root(f"""systemctl enable sroce-aggd
        rpm --erase --nodeps {PACKAGES}""")
    assert in_root("find /etc /usr /var/lib -name '*sroce*' "
                   "-o -name ofa_kernel") == ""
